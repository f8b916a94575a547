<script lang="ts">
  import X from '@lucide/svelte/icons/x';
  import { type Attached, addressOf } from '../api';
  import IconButton from '../components/IconButton.svelte';
  import { modal } from '../components/modal';

  const { attached, onclose }: { attached: Attached; onclose: () => void } = $props();

  const { name, file } = $derived(attached);

  /** The thumbnail stands in while the large picture is made. */
  let sharp = $state(false);
</script>

<dialog class="lightbox" aria-label={name} {onclose} onclick={onclose} {@attach modal}>
  <div class="caption">
    <bdi class="clipped">{name}</bdi>
    <span class="soft">{file.width} × {file.height}</span>
    <IconButton icon={X} label="Close" />
  </div>
  <div class="frame" style:max-width={file.width ? `${Math.max(480, file.width)}px` : undefined}>
    {#if !sharp}<img src={addressOf(file, 'small')} alt="" />{/if}
    <img src={addressOf(file, 'large')} alt={name} draggable="false" onload={() => (sharp = true)} />
  </div>
</dialog>

<style>
  dialog {
    --text: #fff;
    --text-soft: #c5cccc;
    --hover: rgb(255 255 255 / 14%);
    width: 100vw;
    max-width: none;
    height: 100vh;
    max-height: none;
    padding: 0 16px 24px;
    border: 0;
    background: #101213;
    color: var(--text);
    cursor: zoom-out;
  }

  .caption {
    display: flex;
    align-items: center;
    gap: 12px;
    height: 50px;
  }

  span {
    flex: 1 0 auto;
  }

  .frame {
    position: relative;
    height: calc(100% - 50px);
    margin: auto;
  }

  img {
    position: absolute;
    width: 100%;
    height: 100%;
    object-fit: contain;
  }
</style>
