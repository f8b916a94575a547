// What can be done to a project.

import { type Chat, type Project, call } from '../api';
import { toasts } from '../components/toasts.svelte';
import { chats } from './chats.svelte';
import { presets } from './presets.svelte';
import { view } from './view.svelte';

class Projects {
  /** The one whose dialog is open. */
  editing = $state.raw<{ project: Project; isNew?: boolean }>();

  async add(members: Chat[] = []): Promise<void> {
    const project = await call('add_project', { name: 'New project' });
    await chats.move(members, project.id);
    this.editing = { project, isNew: true };
  }

  async rename({ id }: Project, name: string): Promise<void> {
    await call('rename_project', { project: id, name });
    await refresh();
  }

  async newChat({ id }: Project): Promise<void> {
    await view.open({ chat: await call('new_chat_in', { project: id }) });
  }

  /** Its chats stay, in no project. */
  async delete({ id: project, name }: Project): Promise<void> {
    const ids = await call('delete_project', { project });
    const undo = async () => {
      await call('restore_chat', { chat: project });
      await call('move_chats', { ids, project });
      await refresh();
    };
    toasts.show({
      text: `Deleted the project “${name}”. Its chats stay.`,
      action: { label: 'Undo', run: undo },
      onexpire: () => call('purge_chat', { chat: project }),
    });
    chats.unfolded.delete(project);
    await refresh();
  }
}

const refresh = () => Promise.all([chats.refresh(), presets.refresh()]);

export const projects = new Projects();
