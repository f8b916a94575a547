<!-- The frame of the forms that add servers: fields, the reason for a refusal, and two buttons. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { isUnwritable, messageOf } from '../api';
  import Notice from '../components/Notice.svelte';
  import { report } from '../components/toasts.svelte';

  interface Props {
    action: string;
    disabled?: boolean;
    save: () => Promise<unknown>;
    ondone: () => void;
    children: Snippet;
  }

  const { action, disabled, save, ondone, children }: Props = $props();

  let problem = $state('');
  let saving = $state(false);

  async function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    saving = true;
    try {
      // The app holds what the disk refuses.
      await save().catch((error) => (isUnwritable(error) ? report(error) : Promise.reject(error)));
      ondone();
    } catch (error) {
      [problem, saving] = [messageOf(error), false];
    }
  }
</script>

<form
  {onsubmit}
  oninput={() => (problem = '')}
  {@attach (form) => form.querySelector<HTMLElement>('.field')?.focus()}
>
  {@render children()}
  {#if problem}<Notice kind="error">{problem}</Notice>{/if}
  <div class="buttons">
    <button type="button" class="button" onclick={ondone}>Cancel</button>
    <button class="button primary" disabled={disabled || saving}>{action}</button>
  </div>
</form>

<style>
  form {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 12px;
  }

  form :global(label) {
    display: grid;
    gap: 4px;
  }

  form :global(textarea) {
    resize: none;
  }

  form :global(.code) {
    font-family: var(--font-code);
    font-size: var(--size-small);
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }

  .buttons {
    display: flex;
    justify-content: end;
    gap: 8px;
  }
</style>
