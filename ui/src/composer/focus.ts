let editor: HTMLElement | null = null;

/** The text box of an editor stands in for the composer's while the user works in it. */
export function writeIn(box: HTMLElement | null): void {
  editor = box;
}

export function focusComposer(): void {
  const box = editor?.isConnected ? editor : document.querySelector<HTMLElement>('#composer');
  box?.focus({ preventScroll: true });
}
