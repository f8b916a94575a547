<!-- A shortcut, which is changed by pressing another. -->
<script lang="ts">
  import X from '@lucide/svelte/icons/x';
  import IconButton from '../components/IconButton.svelte';
  import { globalShortcutOf } from '../shortcuts';

  interface Props {
    name: string;
    keys: string | null;
    onchange: (keys: string | null) => void;
  }

  const { name, keys, onchange }: Props = $props();

  let isListening = $state(false);

  function onkeydown(event: KeyboardEvent) {
    if (!isListening || event.key === 'Tab') return;
    event.preventDefault();
    event.stopPropagation();
    const pressed = globalShortcutOf(event);
    if (pressed) onchange(pressed);
    if (pressed || event.key === 'Escape') isListening = false;
  }

  function onclick({ currentTarget }: { currentTarget: HTMLElement }) {
    // On a Mac, a click gives a button no focus.
    currentTarget.focus();
    isListening = true;
  }
</script>

<button
  class="button"
  title="Change the shortcut of {name}"
  {onclick}
  {onkeydown}
  onblur={() => (isListening = false)}
>
  {isListening ? 'Press the keys…' : (keys ?? 'Choose keys…')}
</button>
<IconButton icon={X} label="No shortcut for {name}" small disabled={!keys} onclick={() => onchange(null)} />
