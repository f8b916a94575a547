<!-- The shortcuts that work in every program, and keeping Bezel at hand for them. -->
<script lang="ts">
  import { onMount } from 'svelte';
  import { type QuickAskSettings, call } from '../api';
  import Notice from '../components/Notice.svelte';
  import SettingRow from '../components/SettingRow.svelte';
  import { inTurn } from '../state/inTurn';
  import ShortcutField from './ShortcutField.svelte';

  const SWITCHES = [
    [
      'staysInTray',
      'Stay in the tray',
      'Closing the window leaves Bezel running. Starting it again opens the window.',
    ],
    ['startsAtLogin', 'Start at login', 'With no window, until you press a shortcut.'],
  ] as const;
  const next = inTurn();

  let settings = $state.raw<QuickAskSettings>();
  let problems = $state.raw<string[]>([]);

  function change(changes: Partial<QuickAskSettings>) {
    if (!settings) return;
    const changed = (settings = { ...settings, ...changes });
    void next(async () => (problems = await call('set_up_quick_ask', { settings: changed })));
  }

  onMount(async () => (settings = await call('quick_ask_settings')));
</script>

{#if settings}
  <SettingRow name="Snip and ask" hint="Drag a region of any program, and ask about it. Also: bezel --snip">
    <ShortcutField
      name="Snip and ask"
      keys={settings.snipShortcut}
      onchange={(snipShortcut) => change({ snipShortcut })}
    />
  </SettingRow>
  <SettingRow name="Quick ask" hint="A small window over any program. Also: bezel --quick">
    <ShortcutField
      name="Quick ask"
      keys={settings.askShortcut}
      onchange={(askShortcut) => change({ askShortcut })}
    />
  </SettingRow>
  {#each SWITCHES as [key, name, hint] (key)}
    <SettingRow {name} {hint}>
      <input
        type="checkbox"
        role="switch"
        aria-label={name}
        checked={settings[key]}
        onchange={({ currentTarget }) => change({ [key]: currentTarget.checked })}
      />
    </SettingRow>
  {/each}
  {#each problems as problem (problem)}<Notice kind="warning">{problem}</Notice>{/each}
{/if}
