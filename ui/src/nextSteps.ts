// What the user can do about each kind of failure.

import { actions } from './actions';
import { type ErrorCode, call } from './api';
import { session } from './state/session.svelte';

export interface NextStep {
  label: string;
  run: () => unknown;
}

/** What failed, where that is known. */
export type Subject = 'model' | 'attachment';

const openModels = () => (session.dialog = 'models');
const openSettings = () => (session.dialog = 'settings');

export function nextSteps(code: ErrorCode | null | undefined, subject?: Subject): NextStep[] {
  const exportChats = { label: 'Export chats…', run: () => actions.exportArchive() };
  if (code === 'diskFull') return [{ label: 'Free up space…', run: openModels }, exportChats];
  if (code === 'readOnly')
    return [{ label: 'Show folder', run: () => call('show_data_folder') }, exportChats];
  // No other model or setting helps a file that cannot be read.
  if (subject === 'attachment') return [];
  switch (code) {
    case 'outOfMemory':
      return [
        { label: 'Choose a smaller model…', run: openModels },
        { label: 'Shorten the context…', run: openSettings },
      ];
    case 'contextFull':
      return [
        { label: 'Lengthen the context…', run: openSettings },
        { label: 'Choose another model…', run: openModels },
      ];
    case 'fileDamaged': {
      const repair = { label: 'Repair the model…', run: openModels };
      const restore = { label: 'Restore from an archive…', run: () => actions.importArchive() };
      return subject === 'model' ? [repair] : [repair, restore];
    }
    default:
      return [];
  }
}
