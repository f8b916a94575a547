// Written by `cargo test --workspace --lib bindings`. Do not edit.

export type Action = "newChat" | "newTemporaryChat" | "newProject" | "attach" | "askFolder" | "fillTable" | "snip" | "exportChat" | "exportArchive" | "importArchive" | "settings" | "search" | "find" | "largerText" | "smallerText" | "usualText" | "toggleSidebar" | "models" | "previousChat" | "nextChat" | "stop" | "regenerate" | "copyAnswer" | "toggleThinking" | "renameChat" | "pinChat" | "deleteChat" | "shortcuts";

export type Answer = { model: string,
/**
 * `None` while it is being written.
 */
ending: Ending | null, error: string | null, errorCode: ErrorCode | null, tokens: number,
/**
 * In tokens a second.
 */
speed: number | null, thoughtMs: number,
/**
 * The thought of its parts. Saving ignores it.
 */
thought: string, };

export type AppEvent = { "type": "menu", action: Action, } | { "type": "failed", failure: Failure, } | { "type": "model", model: CurrentModel | null, } | { "type": "drag", over: boolean, } | { "type": "attaching", chat: number, ticket: number, name: string, } | { "type": "attached", chat: number, ticket: number, refusal: Failure | null, } | { "type": "queueChanged", chat: number, } | { "type": "answersBegan", chat: number, messages: Array<Message>, } | { "type": "answerWaits", message: number, wait: Wait, percent: number,
/**
 * Once this machine's speed is known.
 */
secondsLeft: number | null, } | { "type": "answerGrew", message: number, parts: Parts, thought: string, text: string, thoughtMs: number,
/**
 * Those that the results among `parts` have added to the answer.
 */
files: Array<Attached>, } | { "type": "answerEnded", message: Message, } | { "type": "tableTimeLeft", chat: number, seconds: number, } | { "type": "recording", seconds: number, level: number, silent: boolean, } | { "type": "toolsChanged" } | { "type": "foldersChanged" } | { "type": "foldersDropped", chat: number, names: Array<string>, files: number, } | { "type": "manyFiles", chat: number, files: number, } | { "type": "showChat", chat: number, } | { "type": "quickAsk", isEmpty: boolean, } | { "type": "settingsChanged", settings: Settings, } | { "type": "chatsChanged" } | { "type": "transferBegan" } | { "type": "filesLeftOut", names: Array<string>, };

export type Arriving = { ticket: number, name: string, };

export type Asks = { "type": "approval", tool: string, arguments: Array<[string, string]>,
/**
 * The host that they would be sent to.
 */
host: string | null, } | { "type": "form", message: string, schema: unknown, };

export type Attached = { id: number, name: string, file: StoredFile,
/**
 * A picture's budget in tokens, where `None` is the model's own. With one, a PDF's pages are all pictures.
 * With 0, a web page is read as markup.
 */
detail: number | null,
/**
 * Of reading a long file. In a draft, `None` leaves the choice to Bezel.
 */
way: Way | null, };

export type Bookmark = {
/**
 * The first message in view.
 */
message: number,
/**
 * Of that message, in pixels below the top of the view.
 */
top: number, };

export type CardFit = "whole" | "part";

export type CatalogueEntry = {
/**
 * The short name that `--model` and `pull` take.
 */
id: string, title: string, summary: string, repo: string, licence: string, downloadBytes: number, memoryBytes: number, fit: Fit,
/**
 * `None` on a machine with no graphics card.
 */
cardFit: CardFit | null, sees: boolean, hears: boolean,
/**
 * True of exactly one entry.
 */
recommended: boolean, drafter: Drafter | null, };

export type Cell = {
/**
 * A date is `YYYY-MM-DD`.
 */
value: string | number | boolean | null, unsure: boolean,
/**
 * The user has corrected or confirmed it.
 */
checked: boolean, };

export type CellValue = string | number | boolean | null;

export type Chat = { id: number,
/**
 * `None` until the first message.
 */
title: string | null, pinned: boolean, updated: number,
/**
 * It is only in memory.
 */
temporary: boolean, };

export type Check = { "type": "citation",
/**
 * Such as "[1, 3]".
 */
written: string, numbers: Array<number>,
/**
 * Those that no source has.
 */
missing: Array<number>, } | { "type": "quotation",
/**
 * Without its quotation marks.
 */
written: string,
/**
 * The sources that the answer gives for it.
 */
cited: Array<number>,
/**
 * A source that has it, and a cited one if any does.
 */
foundIn: number | null,
/**
 * Failing that, the name of an attached file that has it.
 */
foundInFile: string | null, };

export type Choice = {
/**
 * What to download it by.
 */
name: string, label: string, downloadBytes: number, memoryBytes: number, fit: Fit,
/**
 * `None` on a machine with no graphics card.
 */
cardFit: CardFit | null,
/**
 * A GGUF file with no projector.
 */
textOnly: boolean,
/**
 * The one that was named, or that is taken when none is.
 */
preferred: boolean, };

export type Column = { name: string, kind: ColumnKind,
/**
 * Of [`ColumnKind::Choice`].
 */
choices: Array<string>, };

export type ColumnKind = "text" | "number" | "date" | "yesNo" | "choice";

export type ColumnSet = { name: string, columns: Array<Column>, };

export type Condition = "ready" | "damaged" | "unavailable" | "unreadable";

export type Connection = { mirror: string | null,
/**
 * `HF_ENDPOINT` is set, and wins.
 */
mirrorIsOverridden: boolean, proxy: string | null,
/**
 * `HTTPS_PROXY` or its like is set, and wins.
 */
proxyIsOverridden: boolean, };

export type Copied = { "type": "files", names: Array<string>, } | { "type": "picture" } | { "type": "text", excerpt: string, };

export type CurrentModel = { name: string,
/**
 * Unknown until the model has been found.
 */
path: string | null, state: ModelState, };

export type DetailCost = {
/**
 * As in [`Attached::detail`].
 */
detail: number | null,
/**
 * What this file then takes of the context.
 */
tokens: number, };

export type Device = { choice: DeviceChoice, reason: string, };

export type DeviceChoice = { backend: string, name: string, };

export type Download = { name: string, title: string, doneBytes: number, totalBytes: number, state: DownloadState,
/**
 * It checks and mends a model that was whole once.
 */
repairing: boolean, };

export type DownloadState = { "kind": "paused" } | { "kind": "queued" } | { "kind": "fetching", file: string, bytesPerSecond: number, secondsLeft: number | null, } | { "kind": "verifying", file: string, } | { "kind": "moving", file: string, } | { "kind": "waiting", problem: LibraryError, secondsLeft: number, } | { "kind": "elsewhere" } | { "kind": "failed", problem: LibraryError, };

export type Draft = { text: string, attachments: Array<Attached>, };

export type Drafter = { id: string, title: string, repo: string, downloadBytes: number, };

export type EditorChange = "open" | "close" | "discard" | "restore";

export type EmbedderEntry = {
/**
 * The short name that `--embedder` and `pull` take.
 */
id: string, title: string, summary: string, licence: string, repo: string, downloadBytes: number, };

export type Ending = "finished" | "length" | "stopped" | "failed" | "interrupted" | "edited";

export type ErrorCode = "archive" | "attachment" | "busy" | "cancelled" | "contextFull" | "database" | "databaseDamaged" | "databaseNewer" | "diskFull" | "file" | "fileDamaged" | "invalid" | "model" | "network" | "noModel" | "notFound" | "outOfMemory" | "readOnly" | "refused";

export type Failure = { code: ErrorCode, message: string, };

export type FileRef = { name: string, hash: string, detail: number | null, };

export type FileState = "same" | "changed" | "gone";

export type Fit = "fits" | "tight" | "tooLarge";

export type FolderInfo = { id: number, name: string, path: string,
/**
 * It is that of the chat's project.
 */
isInherited: boolean, status: IndexStatus,
/**
 * It has never been looked through.
 */
isNew: boolean, isPaused: boolean,
/**
 * Whether its passages are found by their meaning too.
 */
hasEmbedder: boolean,
/**
 * Of the work in hand: reading its files, embedding them, or having the model read them.
 */
secondsLeft: number | null,
/**
 * Why it cannot be kept up to date.
 */
failure: string | null, };

export type FolderUse = "search" | "attach";

export type Form = { "type": "boxes" } | { "type": "cells", columns: Array<Column>, };

export type Hit = { chat: Chat,
/**
 * `None` when the title matched.
 */
message: number | null,
/**
 * Plain and matching text in turn, plain first.
 */
excerpt: Array<string>, };

export type Imported = { added: number, updated: number, unchanged: number,
/**
 * The names of attachments of which neither the archive nor the store has a sound copy.
 */
missingFiles: Array<string>,
/**
 * The titles of another service's chats that could not be read.
 */
unreadable: Array<string>, };

export type IndexStatus = { files: number, waitingFiles: number,
/**
 * Those that could not be read.
 */
problems: number, passages: number,
/**
 * Those with no vector of the embedder in use.
 */
waitingPassages: number,
/**
 * Pictures and scanned pages that the model has not read.
 */
pictures: number,
/**
 * Likewise, sounds and videos.
 */
recordings: number,
/**
 * The files with those that it has been asked to read.
 */
wantedFiles: number, };

export type Inventory = { models: Array<Model>, catalogue: Array<CatalogueEntry>, embedders: Array<Model>, embedder: EmbedderEntry, storage: Storage, connection: Connection,
/**
 * What was wrong with `models.json`. It is told once.
 */
notice: string | null, };

export type KeyState = "none" | "keychain" | "memory" | "lost";

export type LibraryError = { reason: Reason, message: string, };

export type Loaded = { sees: boolean, hears: boolean, thinks: boolean, callsTools: boolean, context: number, sampling: Sampling, device: Device,
/**
 * What went where, as a phrase, if the GPU and the CPU share the model.
 */
split: string | null, notices: Array<string>, };

export type LongFile = { attachment: number, way: Way, choices: Array<WayCost>, };

export type Mark = { view: number, area: [number, number, number, number], label: string, };

export type MarkedPicture = { address: string, width: number, height: number,
/**
 * The left, top, right and bottom of each line, from 0 to 1.
 */
marks: Array<[number, number, number, number]>, };

export type Matches = {
/**
 * The message's index on the branch.
 */
place: number, count: number,
/**
 * Each way in which a match is written there, for the page to mark.
 */
spellings: Array<string>, };

export type MediaCost = { pictures: number, recordings: number, recordedSeconds: number,
/**
 * Once this machine's speed is known.
 */
seconds: number | null, };

export type Menu = { title: string,
/**
 * With a line between them.
 */
groups: Array<Array<MenuItem>>, };

export type MenuItem = {
/**
 * Unique among all items.
 */
label: string, shortcut: string | null, action: Action, };

export type Message = { id: number, chat: number, created: number,
/**
 * For an answer, the text of its parts.
 */
text: string,
/**
 * Empty for the user's messages.
 */
parts: Parts, attachments: Array<Attached>,
/**
 * `None` for the user's messages.
 */
answer: Answer | null,
/**
 * Whether it is one row of an "Ask each".
 */
each: boolean, form: Form | null,
/**
 * This message and its alternatives, oldest first.
 */
versions: Array<number>, };

export type Model = {
/**
 * What `--model` takes: its name on the hub or in another app if that is known, or else its path.
 */
name: string,
/**
 * No two models in one list have the same.
 */
title: string, path: string, source: Source, quantization: string, fileBytes: number, memoryBytes: number, fit: Fit,
/**
 * `None` on a machine with no graphics card.
 */
cardFit: CardFit | null, sees: boolean, hears: boolean,
/**
 * It only speeds another model up, and cannot be chatted with.
 */
drafter: boolean,
/**
 * Why it cannot be used. Of the figures above, at most `file_bytes` is then known.
 */
problem: string | null, condition: Condition, };

export type ModelState = { "kind": "downloading", percent: number, } | { "kind": "loading", percent: number, } | { "kind": "ready" } & Loaded | { "kind": "unloaded" } | { "kind": "failed", code: ErrorCode, message: string, };

export type NamedPreset = { name: string, systemPrompt: string,
/**
 * By its name in the library. `None` is whichever is in use.
 */
model: string | null, sampling: Sampling | null, think: boolean, answerLimit: number | null,
/**
 * The names of the MCP servers whose tools the model may call in the window, and perhaps the calculator's.
 */
tools?: Array<string>, };

export type Note = {
/**
 * Stands for all that the model was given for it.
 */
key: string,
/**
 * Such as "report.pdf, Page 1 to Page 8".
 */
place: string, text: string,
/**
 * It reached the limit on a note's length.
 */
isCut: boolean, };

export type Offer = { repo: string,
/**
 * Why the preferred choice will not run.
 */
caution: string | null,
/**
 * Smallest first.
 */
choices: Array<Choice>, };

export type OpenChat = { chat: Chat, draft: Draft, page: Page,
/**
 * Where the reader was, unless at the end.
 */
bookmark: Bookmark | null,
/**
 * The last message of the branch that `page` is from, if that is not the chat's visible one.
 */
detour: number | null, };

export type OpenPassage = { state: FileState, before: string, marked: string, after: string, picture: MarkedPicture | null,
/**
 * Its address, for [`App::attachment`](crate::App::attachment).
 */
recording: string | null, };

export type Origin = "file" | "transcript" | "note";

export type Page = { messages: Array<Message>,
/**
 * How many of the branch's messages come before these.
 */
start: number, total: number, };

export type Part = { "type": "thought", text: string, } | { "type": "text", text: string, } | { "type": "toolCall",
/**
 * Unique within the answer.
 */
id: string, name: string,
/**
 * `None` for a built-in tool.
 */
server: string | null,
/**
 * JSON as the model wrote it, which may be cut short.
 */
arguments: string, } | { "type": "toolResult",
/**
 * The `id` of its call.
 */
call: string, text: string,
/**
 * The call failed or was refused, and `text` says why.
 */
isError: boolean,
/**
 * The hashes of those of the answer's attachments that the tool returned.
 */
files: Array<string>, } | { "type": "sources", sources: Array<Passage>, } | { "type": "notice", text: string, } | { "type": "note", note: Note, } | { "type": "checks", checks: Array<Check>, } | { "type": "cells", cells: Array<Cell>, };

export type Parts = Array<Part>;

export type Passage = {
/**
 * What the answer cites it by.
 */
number: number,
/**
 * The file's name, after those of its subfolders.
 */
name: string,
/**
 * Where the file was. `None` for an attachment.
 */
path: string | null,
/**
 * The file's SHA-256 when it was read, which tells whether it has changed since.
 */
hash: string | null,
/**
 * Which of the file's pages, slides or sheets it is from, counted from 0.
 */
section: number,
/**
 * Such as "Page 3", "Slide 2" or a sheet's name.
 */
label: string | null,
/**
 * Those that it stands under, the outermost first.
 */
heading: string | null,
/**
 * Or slide, from 1.
 */
page: number | null,
/**
 * Where the passage begins in a recording.
 */
seconds: number | null,
/**
 * A recording's media type.
 */
mime: string | null, origin: Origin, text: string, };

export type Permission = "ask" | "always" | "never";

export type Place = "new" | "latest" | { "chat": number } | { "message": number } | { "glance": number };

export type Pointing = { segments: Array<ShownSegment>, views: Array<ShownView>,
/**
 * The pictures that the model was shown, if a box does not say which of them it is on.
 */
choices: Array<string>, };

export type Project = { id: number, name: string, };

export type Prompt = {
/**
 * Never used twice, so that a second click cannot answer the next prompt.
 */
id: number, chat: number, server: string, asks: Asks, };

export type Queued = { id: number, text: string, files: UnsentFiles,
/**
 * Whether it is to be asked of each file.
 */
each: boolean,
/**
 * Why it will not go by itself, as a sentence.
 */
held: string | null, };

export type QuickAskSettings = {
/**
 * Such as `Ctrl+Alt+Space`.
 */
askShortcut: string | null, snipShortcut: string | null,
/**
 * Closing the window leaves Bezel running, with an icon in the tray.
 */
staysInTray: boolean, startsAtLogin: boolean, };

export type ReadFile = { sections: Array<ReadSection>, notes: Array<string>, };

export type ReadPart = { "type": "text", text: string, } | { "type": "picture",
/**
 * For [`App::attachment`](crate::App::attachment).
 */
address: string, width: number, height: number, } | { "type": "recording", name: string, seconds: number, };

export type ReadSection = { label: string | null, parts: Array<ReadPart>, };

export type Reason = "cancelled" | "unreachable" | "interrupted" | "hubBusy" | "certificate" | "refused" | "notFound" | "corrupt" | "diskFull" | "storage" | "unavailable" | "invalid";

export type Reply = "once" | "always" | "decline" | "never" | { "filled": Record<string, unknown> };

export type Repo = {
/**
 * `owner/name`.
 */
name: string,
/**
 * In the last month.
 */
downloads: number,
/**
 * Its terms must be accepted on the hub first.
 */
gated: boolean, };

export type Row = { question: Message, answer: Message, };

export type Sampling = { temperature: number, topK: number, topP: number, minP?: number, presencePenalty?: number, frequencyPenalty?: number, repetitionPenalty?: number, };

export type ServerForm = { name: string, transport: Transport,
/**
 * When a server is changed, an empty value keeps the old one.
 */
secrets: Record<string, string>, };

export type ServerInfo = { name: string, transport: Transport, secretNames: Array<string>,
/**
 * The keychain did not take them, so they are lost when Bezel quits.
 */
secretsAreUnsaved: boolean, state: ServerState, tools: Array<ToolInfo>, errorOutput: string, };

export type ServerState = { "kind": "idle", cause: string | null, } | { "kind": "starting" } | { "kind": "running" } | { "kind": "failed", cause: string, };

export type Settings = { systemPrompt: string, think: boolean, sampling: Sampling | null, answerLimit: number | null, context: number | null, device: DeviceChoice | null, speculation: Speculation, theme: Theme | null,
/**
 * Of the messages and the composer, in percent.
 */
textSize: number | null,
/**
 * Where the local API listens. Without a port it is off.
 */
apiPort: number | null,
/**
 * The pages and browser extensions that may call it, besides those of localhost.
 */
apiOrigins: Array<string>,
/**
 * The names that it may be called by, besides localhost.
 */
apiHosts: Array<string>,
/**
 * Whether a request may load the model that it names.
 */
apiLoadsModels: boolean, };

export type Setup = {
/**
 * The chat's own.
 */
preset: NamedPreset | null, project: Project | null, projectPreset: NamedPreset | null, projectFiles: Array<Attached>, };

export type ShownSegment = { source: string,
/**
 * Without any it is prose.
 */
marks: Array<Mark>, rest: string, };

export type ShownView = { of: ViewRef, label: string | null, width: number, height: number,
/**
 * For [`App::attachment`](crate::App::attachment), with `-fitting` or `-sharp` after it.
 */
address: string, };

export type Source = "bezel" | "huggingFace" | "lmStudio" | "folder" | "jan" | "ollama";

export type Speculation = "auto" | "lookup" | "off";

export type Start = { settings: Settings, model: CurrentModel | null, place: Place,
/**
 * Whether the sidebar is shown, if the user has said.
 */
sidebar: boolean | null, menus: Array<Menu>, dataFolder: string,
/**
 * What was wrong with `settings.json`. It is told once.
 */
notice: string | null, };

export type Storage = { downloadFolder: string,
/**
 * False once the user has chosen another than the Hugging Face cache.
 */
isDefault: boolean,
/**
 * False while the download folder is gone, as when its drive is unplugged.
 */
isAvailable: boolean, addedFolders: Array<string>, freeBytes: number | null, token: TokenSource | null, };

export type StoredFile = {
/**
 * The SHA-256 of its bytes, in hexadecimal.
 */
hash: string, mime: string, width: number | null, height: number | null, seconds: number | null,
/**
 * How many a sound is heard in, or a long picture seen in.
 */
pieces: number | null, pages: number | null,
/**
 * What was left out in reading it, whatever the model.
 */
notes: Array<string>, };

export type Table = { rows: Array<TableRow>,
/**
 * A row's question from this table and from each of its alternatives, oldest first.
 */
versions: Array<number>, };

export type TableFiles = "draft" | "dropped" | { "table": number };

export type TableFormat = "csv" | "json" | "xlsx";

export type TableRow = { question: number, name: string,
/**
 * `None` until it has been read.
 */
file: Attached | null, answer: Message, };

export type Theme = "light" | "dark";

export type TokenSource = "environment" | "memory" | "keychain" | "login";

export type ToolInfo = { name: string, description: string, permission: Permission, };

export type ToolsOverview = { servers: Array<ServerInfo>, prompts: Array<Prompt>, };

export type Transport = { "type": "stdio", command: string, args: Array<string>, cwd: string | null, } | { "type": "http", url: string, };

export type Unsent = { draft: UnsentFiles,
/**
 * In the order in which they go.
 */
queue: Array<Queued>, edits: Array<UnsentEdit>, };

export type UnsentEdit = { message: number, text: string, files: UnsentFiles,
/**
 * Whether its editor is showing.
 */
open: boolean, };

export type UnsentFiles = { attachments: Array<Attached>, arriving: Array<Arriving>, };

export type Update = { name: string,
/**
 * Of the files that have changed.
 */
downloadBytes: number, };

export type Usage = { tokens: number, context: number,
/**
 * How many of the branch's first messages are left out.
 */
unseen: number,
/**
 * Earlier files that are lost, or that this model cannot take. It is told only their names.
 */
skipped: Array<string>,
/**
 * Sounds that are too long for the context, of which the model reads transcripts.
 */
transcribed: Array<string>,
/**
 * Those of the message that are too long or too slow to be read whole without a choice.
 */
longFiles: Array<LongFile>,
/**
 * Why the message cannot be sent.
 */
refusal: string | null, refusalCode: ErrorCode | null,
/**
 * The message is too long, but would fit with one of its files at a time.
 */
fitsEach: boolean, };

export type ViewRef = { file: FileRef, number: number, };

export type Wait = "loading" | "transcribing" | "encoding" | "reading" | "startingTools" | "approval" | "runningTool" | "searching" | "noting" | "combining";

export type Way = "whole" | "passages" | "parts";

export type WayCost = { way: Way,
/**
 * Until the answer begins, once this machine's speed is known.
 */
seconds: number | null, };

export interface Commands {
  start: { takes: []; gives: Start };
  open_link: { takes: [{ url: string }]; gives: null };
  save_settings: { takes: [{ settings: Settings }]; gives: null };
  api_url: { takes: []; gives: string | null };
  api_key_state: { takes: []; gives: KeyState };
  set_api_key: { takes: [{ key: string | null }]; gives: null };
  chats: { takes: [{ limit: number }]; gives: Array<Chat> };
  search: { takes: [{ query: string }]; gives: Array<Hit> };
  find_in_chat: { takes: [{ chat: number; leaf: number | null; query: string }]; gives: Array<Matches> };
  open_chat: { takes: [{ place: Place }]; gives: OpenChat };
  messages: { takes: [{ chat: number; start: number; end: number }]; gives: Page };
  show_version: { takes: [{ message: number }]; gives: null };
  rename_chat: { takes: [{ chat: number; title: string }]; gives: Chat };
  pin_chat: { takes: [{ chat: number; pinned: boolean }]; gives: Chat };
  delete_chat: { takes: [{ chat: number }]; gives: null };
  restore_chat: { takes: [{ chat: number }]; gives: null };
  purge_chat: { takes: [{ chat: number }]; gives: null };
  temporary_chats: { takes: []; gives: Array<Chat> };
  new_temporary_chat: { takes: []; gives: number };
  keep_chat: { takes: [{ chat: number }]; gives: number };
  presets: { takes: []; gives: Array<NamedPreset> };
  save_preset: { takes: [{ preset: NamedPreset; replaces: string | null }]; gives: null };
  delete_preset: { takes: [{ name: string }]; gives: null };
  setup: { takes: [{ chat: number }]; gives: Setup };
  set_preset: { takes: [{ chat: number; preset: NamedPreset | null }]; gives: null };
  projects: { takes: []; gives: Array<Project> };
  add_project: { takes: [{ name: string }]; gives: Project };
  rename_project: { takes: [{ project: number; name: string }]; gives: null };
  delete_project: { takes: [{ project: number }]; gives: Array<number> };
  show_project: { takes: [{ project: number | null }]; gives: null };
  chats_in: { takes: [{ project: number | null; limit: number }]; gives: Array<Chat> };
  new_chat_in: { takes: [{ project: number }]; gives: number };
  move_chats: { takes: [{ ids: Array<number>; project: number | null }]; gives: null };
  draft: { takes: [{ chat: number }]; gives: Draft };
  save_draft: { takes: [{ chat: number; text: string }]; gives: null };
  pick_attachments: { takes: [{ chat: number }]; gives: null };
  attach_sample: { takes: [{ chat: number }]; gives: null };
  paste: { takes: [{ chat: number }]; gives: boolean };
  stop_attaching: { takes: [{ ticket: number }]; gives: null };
  detach: { takes: [{ attachment: number }]; gives: null };
  set_detail: { takes: [{ attachment: number; detail: number | null }]; gives: null };
  set_way: { takes: [{ attachment: number; way: Way }]; gives: null };
  detail_costs: { takes: [{ chat: number; attachment: number }]; gives: Array<DetailCost> };
  reading_time: { takes: [{ chat: number; attachment: number }]; gives: number | null };
  record: { takes: [{ chat: number }]; gives: null };
  end_recording: { takes: [{ keep: boolean }]; gives: null };
  measure: { takes: [{ chat: number; text: string }]; gives: Usage };
  unsent: { takes: [{ chat: number }]; gives: Unsent };
  submit: { takes: [{ chat: number; text: string; each: boolean }]; gives: null };
  send_queued: { takes: [{ chat: number; queued: number }]; gives: null };
  take_back: { takes: [{ chat: number; queued: number }]; gives: string | null };
  change_editor: { takes: [{ message: number; change: EditorChange }]; gives: null };
  save_edit: { takes: [{ message: number; text: string }]; gives: null };
  attach_to: { takes: [{ chat: number; edited: number | null }]; gives: null };
  attach_again: { takes: [{ chat: number; attachment: number }]; gives: null };
  attach_text: { takes: [{ chat: number; text: string }]; gives: null };
  pasted_text: { takes: [{ chat: number; attachment: number }]; gives: string };
  restore_recording: { takes: []; gives: null };
  purge_recording: { takes: []; gives: null };
  keep_place: { takes: [{ chat: number; bookmark: Bookmark | null }]; gives: null };
  keep_sidebar: { takes: [{ shown: boolean | null }]; gives: null };
  messages_to: { takes: [{ leaf: number; start: number; end: number }]; gives: Page };
  read_file: { takes: [{ file: FileRef }]; gives: ReadFile };
  file_notes: { takes: [{ file: FileRef }]; gives: Array<string> };
  folders: { takes: [{ chat: number }]; gives: Array<FolderInfo> };
  pick_folder: { takes: [{ chat: number }]; gives: null };
  ask_about_dropped_folders: { takes: []; gives: null };
  take_dropped_folders: { takes: [{ chat: number; choice: FolderUse }]; gives: null };
  remove_folder: { takes: [{ folder: number }]; gives: null };
  pause_folder: { takes: [{ folder: number; paused: boolean }]; gives: null };
  folder_problems: { takes: [{ folder: number }]; gives: Array<string> };
  media_cost: { takes: [{ folder: number }]; gives: MediaCost };
  read_media: { takes: [{ folder: number; pictures: boolean; recordings: boolean }]; gives: null };
  source_states: { takes: [{ message: number }]; gives: Array<FileState> };
  open_source: { takes: [{ message: number; number: number }]; gives: OpenPassage };
  send: { takes: [{ chat: number; text: string }]; gives: null };
  edit: { takes: [{ message: number; text: string }]; gives: null };
  regenerate: { takes: [{ message: number }]; gives: null };
  resume: { takes: [{ message: number }]; gives: null };
  stop: { takes: [{ chat: number }]; gives: null };
  tools: { takes: []; gives: ToolsOverview };
  read_servers: { takes: [{ json: string }]; gives: Array<ServerForm> };
  add_servers: { takes: [{ servers: Array<ServerForm> }]; gives: null };
  change_server: { takes: [{ server: ServerForm }]; gives: null };
  remove_server: { takes: [{ name: string }]; gives: null };
  restart_server: { takes: [{ name: string }]; gives: null };
  set_permission: { takes: [{ server: string; tool: string; permission: Permission }]; gives: null };
  reply: { takes: [{ prompt: number; reply: Reply }]; gives: null };
  ask_each: { takes: [{ chat: number; text: string }]; gives: null };
  rows: { takes: [{ question: number }]; gives: Array<Row> };
  resume_each: { takes: [{ question: number }]; gives: null };
  export_rows: { takes: [{ question: number }]; gives: string | null };
  pick_table_folder: { takes: []; gives: number | null };
  propose_columns: { takes: [{ chat: number; text: string; files: TableFiles }]; gives: Array<Column> };
  column_sets: { takes: []; gives: Array<ColumnSet> };
  save_column_set: { takes: [{ set: ColumnSet }]; gives: null };
  fill_table: { takes: [{ chat: number; text: string; columns: Array<Column>; files: TableFiles }]; gives: null };
  resume_tables: { takes: []; gives: null };
  table: { takes: [{ question: number }]; gives: Table };
  table_row: { takes: [{ question: number }]; gives: TableRow };
  show_row_answer: { takes: [{ answer: number }]; gives: null };
  correct_cell: { takes: [{ answer: number; column: number; value: CellValue }]; gives: null };
  table_text: { takes: [{ questions: Array<number> }]; gives: string };
  export_table: { takes: [{ questions: Array<number>; format: TableFormat }]; gives: string | null };
  pictures: { takes: [{ chat: number }]; gives: Array<Attached> };
  views: { takes: [{ file: FileRef }]; gives: Array<ShownView> };
  attach_region: { takes: [{ chat: number; view: ViewRef; area: [number, number, number, number] }]; gives: null };
  find_in_picture: { takes: [{ chat: number; view: ViewRef; what: string }]; gives: null };
  pointing: { takes: [{ answer: number; text: string; guess: number }]; gives: Pointing };
  copy_marked: { takes: [{ view: ViewRef; marks: Array<Mark> }]; gives: null };
  save_marked: { takes: [{ view: ViewRef; marks: Array<Mark> }]; gives: string | null };
  quick_ask_settings: { takes: []; gives: QuickAskSettings };
  set_up_quick_ask: { takes: [{ settings: QuickAskSettings | null }]; gives: Array<string> };
  new_quick_chat: { takes: []; gives: number };
  copied: { takes: []; gives: Copied | null };
  copied_text: { takes: []; gives: string | null };
  submit_saved: { takes: [{ chat: number; text: string; each: boolean }]; gives: number };
  hand_over: { takes: [{ chat: number; saves: boolean }]; gives: null };
  export_chat: { takes: [{ chat: number }]; gives: string | null };
  export_archive: { takes: []; gives: string | null };
  export_chats: { takes: [{ ids: Array<number> }]; gives: string | null };
  import_archive: { takes: []; gives: Imported | null };
  save_code: { takes: [{ text: string; caption: string }]; gives: string | null };
  stop_transfer: { takes: []; gives: null };
  show_data_folder: { takes: []; gives: null };
  open_log: { takes: []; gives: null };
  set_database_aside: { takes: []; gives: string };
  list_models: { takes: []; gives: Inventory };
  list_downloads: { takes: []; gives: Array<Download> };
  look_up_model: { takes: [{ name: string }]; gives: Offer };
  search_models: { takes: [{ words: string }]; gives: Array<Repo> };
  check_for_update: { takes: [{ name: string }]; gives: Update | null };
  stop_look_up: { takes: [{ name: string }]; gives: null };
  download_model: { takes: [{ name: string }]; gives: string };
  download_update: { takes: [{ name: string }]; gives: string };
  repair_model: { takes: [{ name: string }]; gives: string };
  cancel_download: { takes: [{ name: string }]; gives: null };
  pause_download: { takes: [{ name: string }]; gives: null };
  remove_model: { takes: [{ name: string }]; gives: null };
  add_model_folder: { takes: []; gives: Array<string> };
  add_model_file: { takes: []; gives: Array<string> };
  forget_model_folder: { takes: [{ folder: string }]; gives: null };
  choose_download_folder: { takes: []; gives: null };
  reset_download_folder: { takes: []; gives: null };
  set_mirror: { takes: [{ address: string | null }]; gives: null };
  set_proxy: { takes: [{ address: string | null }]; gives: null };
  set_hub_token: { takes: [{ token: string | null }]; gives: null };
  choose_model: { takes: [{ name: string }]; gives: null };
  load_model: { takes: []; gives: null };
  unload_model: { takes: []; gives: null };
  devices: { takes: []; gives: Array<Device> };
}
