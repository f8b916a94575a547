<script lang="ts">
  import CircleAlert from '@lucide/svelte/icons/circle-alert';
  import X from '@lucide/svelte/icons/x';
  import { onMount } from 'svelte';
  import { nextSteps } from '../nextSteps';
  import IconButton from './IconButton.svelte';
  import MoreMessages from './MoreMessages.svelte';
  import StepButtons from './StepButtons.svelte';
  import { type Toast, toasts } from './toasts.svelte';

  const LIFETIME_MS = 10_000;
  const outlet = $props.id();

  onMount(() => {
    toasts.outlets.push(outlet);
    return () => (toasts.outlets = toasts.outlets.filter((other) => other !== outlet));
  });

  /** A toast stays while the pointer or the focus is on it. */
  const expires = (toast: Toast) => (element: HTMLElement) => {
    const timer = setInterval(() => {
      if (!toast.lasting && !element.matches(':hover, :focus-within')) toasts.dismiss(toast);
    }, LIFETIME_MS);
    return () => clearInterval(timer);
  };
</script>

<div class="toasts" aria-live="polite">
  {#each toasts.outlets.at(-1) === outlet ? toasts.shown : [] as toast (toast)}
    {const steps = $derived(nextSteps(toast.code))}
    <div class="toast" role={toast.error ? 'alert' : 'status'} {@attach expires(toast)}>
      {#if toast.error}<CircleAlert size={16} color="var(--danger)" aria-hidden="true" />{/if}
      <div>
        <p class="selectable">{toast.text}<MoreMessages messages={toast.more ?? []} /></p>
        {#if steps.length > 0}
          <div class="steps"><StepButtons {steps} onchoose={() => toasts.dismiss(toast)} /></div>
        {/if}
      </div>
      {#if toast.action}
        <button class="button" onclick={() => toasts.act(toast)}>{toast.action.label}</button>
      {/if}
      <IconButton icon={X} label="Dismiss" small onclick={() => toasts.dismiss(toast)} />
    </div>
  {/each}
</div>

<style>
  .toasts {
    position: fixed;
    z-index: 3;
    top: 56px;
    right: 16px;
    display: grid;
    justify-items: end;
    gap: 8px;
    max-width: min(440px, 100vw - 32px);
  }

  .toast {
    display: flex;
    align-items: center;
    gap: 8px;
    padding: 8px 8px 8px 14px;
    border: 1px solid var(--line);
    border-radius: 12px;
    background: var(--ground-raised);
    box-shadow: var(--shadow);
  }

  .steps {
    display: flex;
    flex-wrap: wrap;
    gap: 6px;
    margin-block: 8px 4px;
  }

  p {
    overflow-wrap: anywhere;
  }
</style>
