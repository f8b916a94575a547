import { type ErrorCode, failureOf } from '../api';

export interface Toast {
  text: string;
  /** Later failures of the same kind, which would otherwise fill the window. */
  more?: string[];
  error?: boolean;
  /** The kind of error, for which the next steps are offered. */
  code?: ErrorCode;
  /** It stays until it is dismissed. */
  lasting?: boolean;
  action?: { label: string; run: () => void };
  /** Called when the toast leaves without its action having been taken. */
  onexpire?: () => void;
}

class Toasts {
  shown = $state.raw<Toast[]>([]);
  /** Where toasts can appear, the topmost last: a modal dialog covers and disables the rest. */
  outlets = $state<string[]>([]);

  show(toast: Toast): void {
    // A mere confirmation makes way for the next.
    this.shown = [...this.shown.filter(({ error, lasting, action }) => error || lasting || action), toast];
  }

  dismiss(toast: Toast): void {
    this.#remove(toast);
    toast.onexpire?.();
  }

  act(toast: Toast): void {
    this.#remove(toast);
    toast.action?.run();
  }

  /** Takes the latest offer to undo, and says whether there was one. */
  undo(): boolean {
    const toast = this.shown.findLast(({ action }) => action?.label === 'Undo');
    if (toast) this.act(toast);
    return toast !== undefined;
  }

  #remove(toast: Toast): void {
    this.shown = this.shown.filter((other) => other !== toast);
  }
}

export const toasts = new Toasts();

/** Tells the user of a failure. A rejected promise that nothing handles ends here too. */
export function report(error: unknown): void {
  const { message: text, code } = failureOf(error);
  if (toasts.shown.some((toast) => toast.text === text || toast.more?.includes(text))) return;
  const alike = code && toasts.shown.find((toast) => toast.more && kindOf(toast.code) === kindOf(code));
  if (alike) toasts.dismiss(alike);
  toasts.show(
    alike ? { ...alike, more: [...(alike.more ?? []), text] } : { text, code, error: true, more: [] },
  );
}

/** A file is refused for its content, for its disk, or by the model. */
function kindOf(code?: ErrorCode): ErrorCode | undefined {
  return code === 'file' || code === 'model' ? 'attachment' : code;
}
