import { call, upload } from '../api';

/** More than a text box shows well. */
const LONG_TEXT = 4000;

export const isLongText = (text: string): boolean => text.length > LONG_TEXT;

/** Attaches pasted files and pictures. Text is left to the text box, unless it is long and there is `onlong`. */
export async function paste(
  event: ClipboardEvent,
  chat: number,
  onlong?: (text: string) => unknown,
): Promise<void> {
  const data = event.clipboardData;
  const text = data?.getData('text/plain') ?? '';
  const files = [...(data?.files ?? [])];
  const namesFiles = data?.types.includes('text/uri-list') || files.some(({ name }) => text.includes(name));
  // A spreadsheet copies a picture of its cells too, but it is the text that is meant.
  const isText = text !== '' && !namesFiles;
  const isLong = onlong !== undefined && isLongText(text);
  if (isText && !isLong) return;

  event.preventDefault();
  if (isText) return void (await onlong?.(text));
  if (await call('paste', { chat })) return;
  for (const file of files) await upload(file);
  // The only way to insert text that Undo can take back.
  if (files.length === 0 && text) document.execCommand('insertText', false, text);
}
