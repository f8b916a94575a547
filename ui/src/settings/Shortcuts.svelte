<script lang="ts">
  import Dialog from '../components/Dialog.svelte';
  import { session } from '../state/session.svelte';
  import { isMac } from '../system';

  const { onclose }: { onclose: () => void } = $props();

  const WRITING = [
    { label: 'Send', shortcut: 'Enter' },
    { label: 'New Line', shortcut: 'Shift+Enter' },
    { label: 'Edit Last Message', shortcut: '↑' },
    { label: 'Undo a Deletion', shortcut: 'CmdOrCtrl+Z' },
    { label: 'Next Unsure Cell', shortcut: 'F8' },
    { label: 'Stop or Close', shortcut: 'Esc' },
  ];

  const LIST = [
    { label: 'Select a Chat', shortcut: 'Space' },
    { label: 'Select the Next Too', shortcut: 'Shift+↓' },
    { label: 'Delete', shortcut: 'Delete' },
  ];

  const sections = [
    { title: 'Writing', items: WRITING },
    { title: 'In the list of chats', items: LIST },
    ...session.menus.map(({ title, groups }) => ({
      title,
      items: groups.flat().filter((item) => item.shortcut),
    })),
  ];

  const command = isMac() ? '⌘' : 'Ctrl';
</script>

<Dialog title="Keyboard shortcuts" width={700} {onclose}>
  <div class="sections">
    {#each sections as { title, items } (title)}
      <section>
        <h3 class="soft small">{title}</h3>
        <dl>
          {#each items as { label, shortcut } (label)}
            <div>
              <dt>{label.replace('…', '')}</dt>
              <dd>
                {#each shortcut?.replace('CmdOrCtrl', command).split('+') ?? [] as key (key)}<kbd>
                    {key}
                  </kbd>{/each}
              </dd>
            </div>
          {/each}
        </dl>
      </section>
    {/each}
  </div>
</Dialog>

<style>
  .sections {
    columns: 280px;
    column-gap: 36px;
  }

  section {
    padding-bottom: 14px;
    break-inside: avoid;
  }

  dl,
  dd {
    margin: 0;
  }

  dl div {
    display: flex;
    align-items: center;
    justify-content: space-between;
    height: 28px;
  }

  kbd {
    display: inline-block;
    min-width: 22px;
    margin-inline-start: 3px;
    padding: 0 6px;
    border: 1px solid var(--line);
    border-radius: 5px;
    background: var(--ground-sunken);
    font: var(--size-small) / 20px var(--font);
    text-align: center;
  }
</style>
