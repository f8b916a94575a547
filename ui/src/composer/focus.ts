export function focusComposer(): void {
  document.querySelector<HTMLElement>('#composer')?.focus({ preventScroll: true });
}
