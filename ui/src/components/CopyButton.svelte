<script lang="ts">
  import Check from '@lucide/svelte/icons/check';
  import Copy from '@lucide/svelte/icons/copy';
  import IconButton from './IconButton.svelte';

  const { text, label }: { text: string; label: string } = $props();

  let copied = $state(false);

  async function onclick() {
    await navigator.clipboard.writeText(text);
    copied = true;
    setTimeout(() => (copied = false), 1500);
  }
</script>

<IconButton icon={copied ? Check : Copy} label={copied ? 'Copied' : label} small {onclick} />
