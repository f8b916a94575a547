// The presets that can be chosen, and the one that the visible chat is answered with.

import { type NamedPreset, type Setup, call, isUnwritable, on } from '../api';
import { report, toasts } from '../components/toasts.svelte';
import { inTurn } from './inTurn';
import { session } from './session.svelte';
import { view } from './view.svelte';

class Presets {
  list = $state.raw<NamedPreset[]>([]);
  /** Of the visible chat. */
  setup = $state.raw<Setup>();

  /** The one that the settings make. */
  readonly default = $derived.by((): NamedPreset => {
    const { systemPrompt, sampling, think, answerLimit } = session.settings;
    return { name: 'Default', model: null, systemPrompt, sampling, think, answerLimit };
  });
  /** The visible chat's own, or else its project's. */
  readonly chosen = $derived(this.setup?.preset ?? this.setup?.projectPreset);
  readonly inUse = $derived(this.chosen ?? this.default);

  #inTurn = inTurn();
  #switching = inTurn();

  refresh(): Promise<void> {
    return this.#inTurn(async () => {
      const chat = view.conversation?.chat.id;
      // A chat that is being deleted has none.
      const setup = chat === undefined ? undefined : call('setup', { chat }).catch(() => undefined);
      [this.list, this.setup] = await Promise.all([call('presets'), setup]);
    });
  }

  /** Gives a chat or a project its own copy. With `null` it follows its project, or else the settings. */
  async give(chat: number, preset: NamedPreset | null): Promise<void> {
    await call('set_preset', { chat, preset });
    await this.refresh();
  }

  async toggleThinking(): Promise<void> {
    const chat = view.conversation?.chat.id;
    const think = !this.inUse.think;
    if (this.chosen && chat !== undefined) await this.give(chat, { ...this.chosen, think });
    else await session.change({ think });
  }

  /** For the visible chat alone. One that then differs in nothing from what it would follow does so again. */
  switchTool(name: string, isOn: boolean): Promise<void> {
    return this.#switching(async () => {
      const chat = view.conversation?.chat.id;
      if (chat === undefined) return;
      const followed = this.setup?.projectPreset ?? { ...this.default, name: 'Custom' };
      const preset = withTool(this.setup?.preset ?? followed, name, isOn);
      await this.give(chat, isSame(preset, followed) ? null : preset);
    });
  }

  async save(preset: NamedPreset, replaces: string | null): Promise<void> {
    await call('save_preset', { preset, replaces }).catch(heldUntilItCanBeSaved);
    await this.refresh();
  }

  async delete(preset: NamedPreset): Promise<void> {
    await call('delete_preset', { name: preset.name }).catch(heldUntilItCanBeSaved);
    const undo = { label: 'Undo', run: () => this.save(preset, null) };
    toasts.show({ text: `Deleted the preset “${preset.name}”`, action: undo });
    await this.refresh();
  }

  freeName(): string {
    const isTaken = (name: string) => this.list.some((it) => it.name.toLowerCase() === name.toLowerCase());
    let name = 'New preset';
    for (let number = 2; isTaken(name); number++) name = `New preset ${number}`;
    return name;
  }

  /** Whether the list has just this one. */
  isListed(preset: NamedPreset): boolean {
    return this.list.some((listed) => isSame(listed, preset));
  }
}

export function withTool(preset: NamedPreset, name: string, isOn: boolean): NamedPreset {
  const tools = [...(preset.tools ?? []).filter((other) => other !== name), ...(isOn ? [name] : [])];
  return { ...preset, tools: tools.length > 0 ? tools : undefined };
}

/** Whatever the order of their keys. */
function isSame(one: NamedPreset, other: NamedPreset): boolean {
  const keys = [one, other].flatMap((preset) => Object.keys({ ...preset, ...preset.sampling }));
  return JSON.stringify(one, keys) === JSON.stringify(other, keys);
}

function heldUntilItCanBeSaved(error: unknown): void {
  if (!isUnwritable(error)) throw error;
  report(error);
}

export const presets = new Presets();

on('chatsChanged', () => presets.refresh());
