import { call, upload } from '../api';

/** Attaches pasted files and pictures. Text is left to the text box. */
export async function paste(event: ClipboardEvent, chat: number): Promise<void> {
  const data = event.clipboardData;
  const text = data?.getData('text/plain') ?? '';
  const files = [...(data?.files ?? [])];
  const namesFiles = data?.types.includes('text/uri-list') || files.some(({ name }) => text.includes(name));
  // A spreadsheet copies a picture of its cells too, but it is the text that is meant.
  if (text && !namesFiles) return;

  event.preventDefault();
  if (await call('paste', { chat })) return;
  for (const file of files) await upload(file);
  // The only way to insert text that Undo can take back.
  if (files.length === 0 && text) document.execCommand('insertText', false, text);
}
