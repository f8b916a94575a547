// Written by `cargo test -p bezel-core bindings`. Do not edit.

export type Action = "newChat" | "attach" | "exportChat" | "exportArchive" | "importArchive" | "settings" | "search" | "toggleSidebar" | "models" | "previousChat" | "nextChat" | "stop" | "regenerate" | "copyAnswer" | "toggleThinking" | "renameChat" | "pinChat" | "deleteChat" | "shortcuts";

export type AppEvent = { "type": "menu", action: Action, };

export type DeviceChoice = { backend: string, name: string, };

export type ErrorCode = "archive" | "attachment" | "busy" | "cancelled" | "contextFull" | "database" | "databaseDamaged" | "databaseNewer" | "file" | "invalid" | "model" | "noModel" | "notFound";

export type Failure = { code: ErrorCode, message: string, };

export type Sampling = { temperature: number, topK: number, topP: number, };

export type Settings = { systemPrompt: string, think: boolean, sampling: Sampling | null, answerLimit: number | null, context: number | null, device: DeviceChoice | null, theme: Theme | null, };

export type Theme = "light" | "dark";

export interface Commands {
  open_link: { takes: [{ url: string }]; gives: null };
  save_settings: { takes: [{ settings: Settings }]; gives: null };
}
