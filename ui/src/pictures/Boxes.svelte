<!-- Labelled boxes, over the picture that fills its parent. -->
<script lang="ts">
  import type { Mark } from '../api';
  import { placeOf } from './area';
  import { colourOf } from './boxes';

  /** `lit` is an index. The others then fade. */
  const { marks, lit }: { marks: Mark[]; lit?: number } = $props();

  /** Above a box that is nearer to the top, its label would be cut off. */
  const ROOM_FOR_A_LABEL = 0.07;
</script>

{#each marks as mark, index (index)}
  <div
    class={['box', { lit: lit === index, faded: lit !== undefined && lit !== index }]}
    style="{placeOf(mark.area)}; --colour: {colourOf(mark, marks)}"
    aria-hidden="true"
  >
    {#if mark.label}
      <span class={['clipped', { inside: mark.area[1] < ROOM_FOR_A_LABEL, right: mark.area[0] > 0.6 }]}>
        {mark.label}
      </span>
    {/if}
  </div>
{/each}

<style>
  .box {
    position: absolute;
    outline: 2px solid var(--colour);
    outline-offset: -1px;
    pointer-events: none;
  }

  .lit {
    z-index: 1;
    box-shadow: 0 0 0 200vmax rgb(0 0 0 / 35%);
  }

  .faded span {
    display: none;
  }

  span {
    position: absolute;
    bottom: 100%;
    left: -1px;
    max-width: 180px;
    padding: 0 5px;
    background: var(--colour);
    color: #fff;
    font-size: var(--size-small);
  }

  .inside {
    top: 0;
    bottom: auto;
  }

  .right {
    right: -1px;
    left: auto;
  }
</style>
