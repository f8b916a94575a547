/** Shows a dialog as a modal that a click outside closes, and gives the focus back afterwards. */
export function modal(dialog: HTMLDialogElement): () => void {
  const opener = document.activeElement;
  dialog.showModal();
  dialog.addEventListener('mousedown', (event) => {
    if (event.target === dialog) dialog.close();
  });
  return () => {
    const focusIsLost = document.activeElement === document.body;
    if (focusIsLost && opener instanceof HTMLElement) opener.focus();
  };
}
