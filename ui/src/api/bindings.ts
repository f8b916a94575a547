// Written by `cargo test -p bezel-core bindings`. Do not edit.

export type Action = "newChat" | "attach" | "exportChat" | "exportArchive" | "importArchive" | "settings" | "search" | "toggleSidebar" | "models" | "previousChat" | "nextChat" | "stop" | "regenerate" | "copyAnswer" | "toggleThinking" | "renameChat" | "pinChat" | "deleteChat" | "shortcuts";

export type AppEvent = { "type": "menu", action: Action, };

export type CatalogueEntry = {
/**
 * The short name that `--model` and `pull` take.
 */
id: string, title: string, summary: string, repo: string, licence: string, downloadBytes: number, memoryBytes: number, fit: Fit, sees: boolean, hears: boolean,
/**
 * True of exactly one entry.
 */
recommended: boolean, };

export type Choice = {
/**
 * What to download it by.
 */
name: string, label: string, downloadBytes: number, memoryBytes: number, fit: Fit,
/**
 * A GGUF file with no projector.
 */
textOnly: boolean,
/**
 * The one that was named, or that is taken when none is.
 */
preferred: boolean, };

export type DeviceChoice = { backend: string, name: string, };

export type Download = { name: string, title: string, doneBytes: number, totalBytes: number, state: DownloadState, };

export type DownloadState = { "kind": "paused" } | { "kind": "queued" } | { "kind": "fetching", file: string, bytesPerSecond: number, secondsLeft: number | null, } | { "kind": "verifying", file: string, } | { "kind": "waiting", problem: LibraryError, secondsLeft: number, } | { "kind": "elsewhere" } | { "kind": "failed", problem: LibraryError, };

export type ErrorCode = "archive" | "attachment" | "busy" | "cancelled" | "contextFull" | "database" | "databaseDamaged" | "databaseNewer" | "file" | "invalid" | "model" | "network" | "noModel" | "notFound" | "refused";

export type Failure = { code: ErrorCode, message: string, };

export type Fit = "fits" | "tight" | "tooLarge";

export type LibraryError = { reason: Reason, message: string, };

export type Model = {
/**
 * What `--model` takes: its name on the hub if that is known, or else its path.
 */
name: string, title: string, path: string, source: Source, quantization: string, fileBytes: number, memoryBytes: number, fit: Fit, sees: boolean, hears: boolean,
/**
 * Why it cannot be used. The figures above are then unknown.
 */
problem: string | null, };

export type Offer = { repo: string, title: string,
/**
 * Why it will probably not run.
 */
caution: string | null,
/**
 * Smallest first.
 */
choices: Array<Choice>, };

export type Reason = "cancelled" | "unreachable" | "interrupted" | "hubBusy" | "certificate" | "refused" | "notFound" | "corrupt" | "diskFull" | "storage" | "invalid";

export type Sampling = { temperature: number, topK: number, topP: number, };

export type Settings = { systemPrompt: string, think: boolean, sampling: Sampling | null, answerLimit: number | null, context: number | null, device: DeviceChoice | null, theme: Theme | null, };

export type Shelf = { models: Array<Model>, catalogue: Array<CatalogueEntry>, storage: Storage, };

export type Source = "bezel" | "huggingFace" | "lmStudio" | "folder";

export type Storage = { downloadFolder: string,
/**
 * False once the user has chosen another than the Hugging Face cache.
 */
isDefault: boolean, addedFolders: Array<string>, freeBytes: number | null, memoryBytes: number, token: TokenSource | null, };

export type Theme = "light" | "dark";

export type TokenSource = "environment" | "memory" | "keychain" | "login";

export interface Commands {
  open_link: { takes: [{ url: string }]; gives: null };
  list_models: { takes: []; gives: Shelf };
  list_downloads: { takes: []; gives: Array<Download> };
  look_up_model: { takes: [{ name: string }]; gives: Offer };
  stop_look_up: { takes: [{ name: string }]; gives: null };
  download_model: { takes: [{ name: string }]; gives: string };
  pause_download: { takes: [{ name: string }]; gives: null };
  remove_model: { takes: [{ name: string }]; gives: null };
  add_model_folder: { takes: []; gives: Array<string> };
  add_model_file: { takes: []; gives: Array<string> };
  forget_model_folder: { takes: [{ folder: string }]; gives: null };
  choose_download_folder: { takes: []; gives: null };
  reset_download_folder: { takes: []; gives: null };
  set_hub_token: { takes: [{ token: string | null }]; gives: null };
  save_settings: { takes: [{ settings: Settings }]; gives: null };
}
