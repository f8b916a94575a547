//! Everything that the page can ask for, and who answers it.

use std::path::PathBuf;

use super::App;
use super::dispatch::names_a_temporary_chat;
use super::folders::FolderUse;
use super::quick_ask::Copied;
use super::services::Services;
use super::session::Start;
use super::tables::{CellValue, TableFiles};
use crate::answers::{Row, Table, TableRow};
use crate::api::KeyState;
use crate::boxes::{Area, Mark};
use crate::chats::archive::Imported;
use crate::chats::{
    Attached, Bookmark, Chat, ChatId, Draft, EditorChange, FolderId, Hit, Matches, MessageId, OpenChat, Page,
    Place, Project, ProjectId, Setup, Unsent, UnsentId,
};
use crate::citations::{FileState, OpenPassage};
use crate::context::Usage;
use crate::drafts::DetailCost;
use crate::error::{Error, ErrorCode, Result};
use crate::events::record_failure;
use crate::folders::{FolderInfo, MediaCost};
use crate::library::{Download, Goal, Offer, Repo, Update};
use crate::log;
use crate::model_manager::Inventory;
use crate::models::Device;
use crate::pictures::{Pointing, ShownView, ViewRef};
use crate::presets::NamedPreset;
use crate::quick_ask::QuickAskSettings;
use crate::readings::{FileRef, ReadFile};
use crate::settings::Settings;
use crate::sources::Way;
use crate::tables::{Column, ColumnSet, Format};
use crate::tool_servers::{Permission, ServerForm, read_pasted};
use crate::tools::{Reply, ToolsOverview};

commands! {
    using(session, services, Services { answers, api, chats, drafts, folders, home, library, manager, models, pictures, queue, .. });

    // The window
    start() -> Start => session.start();
    open_link(url: String) -> () => session.open_link(&url)?;
    save_settings(settings: Settings) -> () => session.save_settings(settings)?;

    // The local API
    api_url() -> Option<String> => api.url()?;
    api_key_state() -> KeyState => api.key_state();
    set_api_key(key: Option<String>) -> () => api.set_key(key.as_deref())?;

    // Chats
    chats(limit: u32) -> Vec<Chat> => chats.store()?.chats(limit)?;
    search(query: String) -> Vec<Hit> => chats.store()?.search(&query)?;
    find_in_chat(chat: ChatId, leaf: Option<MessageId>, query: String) -> Vec<Matches> => chats.find(chat, leaf, &query)?;
    open_chat(place: Place) -> OpenChat => session.open_chat(place)?;
    messages(chat: ChatId, start: usize, end: usize) -> Page => chats.messages(chat, start, end)?;
    show_version(message: MessageId) -> () => chats.show_version(message)?;
    rename_chat(chat: ChatId, title: String) -> Chat => session.announce(chats.rename(chat, &title))?;
    pin_chat(chat: ChatId, pinned: bool) -> Chat => session.announce(chats.pin(chat, pinned))?;
    delete_chat(chat: ChatId) -> () => session.announce(services.delete_chat(chat))?;
    restore_chat(chat: ChatId) -> () => session.announce(chats.restore(chat))?;
    purge_chat(chat: ChatId) -> () => services.purge_chat(chat)?;

    // Temporary chats
    temporary_chats() -> Vec<Chat> => chats.temporary()?;
    new_temporary_chat() -> ChatId => session.new_temporary_chat()?;
    keep_chat(chat: ChatId) -> ChatId => session.announce(services.keep_chat(chat))?;

    // Presets
    presets() -> Vec<NamedPreset> => services.settings.get().presets.to_vec();
    save_preset(preset: NamedPreset, replaces: Option<String>) -> () => services.save_preset(preset, replaces.as_deref())?;
    delete_preset(name: String) -> () => services.settings.update(|saved| saved.presets.remove(&name))?;
    setup(chat: ChatId) -> Setup => chats.setup(chat)?;
    set_preset(chat: ChatId, preset: Option<NamedPreset>) -> () => chats.set_preset(chat, preset.as_ref())?;

    // Projects. For its preset and its files, and to restore or purge it, a project's id stands for a chat's.
    projects() -> Vec<Project> => chats.store()?.projects()?;
    add_project(name: String) -> Project => session.announce(chats.store()?.add_project(&name))?;
    rename_project(project: ProjectId, name: String) -> () => session.announce(chats.store()?.rename_project(project, &name))?;
    delete_project(project: ProjectId) -> Vec<ChatId> => session.announce(services.delete_project(project))?;
    show_project(project: Option<ProjectId>) -> () => session.window.show_project(project);
    chats_in(project: Option<ProjectId>, limit: u32) -> Vec<Chat> => chats.store()?.chats_in(project, limit)?;
    new_chat_in(project: ProjectId) -> ChatId => session.new_chat_in(project)?;
    move_chats(ids: Vec<ChatId>, project: Option<ProjectId>) -> () => session.announce(chats.store()?.move_chats(&ids, project))?;

    // Drafts
    draft(chat: ChatId) -> Draft => chats.draft(chat)?;
    save_draft(chat: ChatId, text: String) -> () => chats.save_draft(chat, &text)?;
    pick_attachments(chat: ChatId) -> () => session.pick_attachments(chat)?;
    attach_sample(chat: ChatId) -> () => session.attach_sample(chat)?;
    paste(chat: ChatId) -> bool => session.paste(chat)?;
    stop_attaching(ticket: u32) -> () => drafts.stop_attaching(ticket);
    detach(attachment: i64) -> () => drafts.detach(&session.window, attachment)?;
    set_detail(attachment: i64, detail: Option<u32>) -> () => drafts.set_detail(&session.window, attachment, detail)?;
    set_way(attachment: i64, way: Way) -> () => drafts.set_way(&session.window, attachment, way)?;
    detail_costs(chat: ChatId, attachment: i64) -> Vec<DetailCost> => drafts.detail_costs(chat, attachment)?;
    reading_time(chat: ChatId, attachment: i64) -> Option<u32> => drafts.reading_time(chat, attachment)?;
    record(chat: ChatId) -> () => session.recorder.record(&session.window, drafts, chat)?;
    end_recording(keep: bool) -> () => session.recorder.end(keep);
    measure(chat: ChatId, text: String) -> Usage => drafts.measure(chat, text)?;

    // What is kept until it is sent
    unsent(chat: ChatId) -> Unsent => drafts.unsent(chat)?;
    submit(chat: ChatId, text: String, each: bool) -> () => session.announce(session.submit(chat, text, each))?;
    send_queued(chat: ChatId, queued: UnsentId) -> () => queue.release(chat, queued)?;
    take_back(chat: ChatId, queued: UnsentId) -> Option<String> => chats.store_of(chat)?.take_back(chat, queued)?;
    change_editor(message: MessageId, change: EditorChange) -> () => chats.store_of(message)?.change_editor(message, change)?;
    save_edit(message: MessageId, text: String) -> () => chats.save_edit(message, &text)?;
    attach_to(chat: ChatId, edited: Option<MessageId>) -> () => session.window.attach_to(chat, edited);
    attach_again(chat: ChatId, attachment: i64) -> () => drafts.attach_again(&session.window, chat, attachment)?;
    attach_text(chat: ChatId, text: String) -> () => drafts.attach_text(&session.window, chat, text)?;
    pasted_text(chat: ChatId, attachment: i64) -> String => drafts.pasted_text(chat, attachment)?;
    restore_recording() -> () => session.recorder.restore(&session.window, drafts)?;
    purge_recording() -> () => session.recorder.purge(drafts)?;

    // Where the user left off
    keep_place(chat: ChatId, bookmark: Option<Bookmark>) -> () => chats.store_of(chat)?.keep_place(chat, bookmark)?;
    keep_sidebar(shown: Option<bool>) -> () => services.settings.update(|saved| saved.sidebar = shown)?;
    messages_to(leaf: MessageId, start: usize, end: usize) -> Page => chats.messages_to(leaf, start, end)?;

    // What the model is given of a file
    read_file(file: FileRef) -> ReadFile => session.read_file(&file)?;
    file_notes(file: FileRef) -> Vec<String> => services.readings.notes(&file)?;

    // Folders, of a chat or a project
    folders(chat: ChatId) -> Vec<FolderInfo> => folders.list(chat)?;
    pick_folder(chat: ChatId) -> () => session.pick_folder(chat)?;
    ask_about_dropped_folders() -> () => session.ask_about_dropped_folders();
    take_dropped_folders(chat: ChatId, choice: FolderUse) -> () => session.take_dropped_folders(chat, choice)?;
    remove_folder(folder: FolderId) -> () => folders.remove(folder)?;
    pause_folder(folder: FolderId, paused: bool) -> () => folders.pause(folder, paused)?;
    folder_problems(folder: FolderId) -> Vec<String> => folders.problems(folder)?;
    media_cost(folder: FolderId) -> MediaCost => folders.media_cost(folder)?;
    read_media(folder: FolderId, pictures: bool, recordings: bool) -> () => folders.read_media(folder, pictures, recordings)?;

    // An answer's sources
    source_states(message: MessageId) -> Vec<FileState> => services.citations.states(message)?;
    open_source(message: MessageId, number: u32) -> OpenPassage => services.citations.open(message, number)?;

    // Answers
    send(chat: ChatId, text: String) -> () => session.announce(answers.send(chat, text))?;
    edit(message: MessageId, text: String) -> () => session.announce(answers.edit(message, text))?;
    regenerate(message: MessageId) -> () => session.announce(answers.regenerate(message))?;
    resume(message: MessageId) -> () => answers.resume(message)?;
    stop(chat: ChatId) -> () => queue.stop(chat)?;

    // Tools
    tools() -> ToolsOverview => services.tools.overview();
    read_servers(json: String) -> Vec<ServerForm> => read_pasted(&json)?;
    add_servers(servers: Vec<ServerForm>) -> () => services.tools.add_servers(servers)?;
    change_server(server: ServerForm) -> () => services.tools.change_server(server)?;
    remove_server(name: String) -> () => services.tools.remove_server(&name)?;
    restart_server(name: String) -> () => services.tools.restart_server(&name)?;
    set_permission(server: String, tool: String, permission: Permission) -> () => services.tools.set_permission(&server, &tool, permission)?;
    reply(prompt: u32, reply: Reply) -> () => services.tools.reply(prompt, reply);

    // Ask each
    ask_each(chat: ChatId, text: String) -> () => session.announce(session.fill_table(chat, text, Vec::new(), TableFiles::Draft))?;
    rows(question: MessageId) -> Vec<Row> => answers.rows(question)?;
    resume_each(question: MessageId) -> () => answers.resume_each(question)?;
    export_rows(question: MessageId) -> Option<PathBuf> => session.export_rows(question)?;

    // Tables. A row is known by its question.
    pick_table_folder() -> Option<usize> => session.pick_table_folder()?;
    propose_columns(chat: ChatId, text: String, files: TableFiles) -> Vec<Column> => session.propose_columns(chat, &text, files)?;
    column_sets() -> Vec<ColumnSet> => services.settings.get().column_sets;
    save_column_set(set: ColumnSet) -> () => services.save_column_set(set)?;
    fill_table(chat: ChatId, text: String, columns: Vec<Column>, files: TableFiles) -> () => session.announce(session.fill_table(chat, text, columns, files))?;
    resume_tables() -> () => answers.resume_tables()?;
    table(question: MessageId) -> Table => answers.table(question)?;
    table_row(question: MessageId) -> TableRow => answers.table_row(question)?;
    show_row_answer(answer: MessageId) -> () => answers.show_row_answer(answer)?;
    correct_cell(answer: MessageId, column: usize, value: CellValue) -> () => answers.correct_cell(answer, column, value.0)?;
    table_text(questions: Vec<MessageId>) -> String => answers.table_text(&questions)?;
    export_table(questions: Vec<MessageId>, format: Format) -> Option<PathBuf> => session.export_table(&questions, format)?;

    // Pictures
    pictures(chat: ChatId) -> Vec<Attached> => pictures.of_chat(chat)?;
    views(file: FileRef) -> Vec<ShownView> => pictures.views(&file)?;
    attach_region(chat: ChatId, view: ViewRef, area: Area) -> () => session.attach_region(chat, &view, area)?;
    find_in_picture(chat: ChatId, view: ViewRef, what: String) -> () => session.announce(answers.find(chat, &view, &what, pictures))?;
    pointing(answer: MessageId, text: String, guess: usize) -> Pointing => pictures.pointing(answer, &text, guess)?;
    copy_marked(view: ViewRef, marks: Vec<Mark>) -> () => session.copy_marked(&view, &marks)?;
    save_marked(view: ViewRef, marks: Vec<Mark>) -> Option<PathBuf> => session.save_marked(&view, &marks)?;

    // Quick ask
    quick_ask_settings() -> QuickAskSettings => services.settings.get().quick_ask.unwrap_or_default();
    set_up_quick_ask(settings: Option<QuickAskSettings>) -> Vec<String> => session.set_up_quick_ask(settings)?;
    new_quick_chat() -> ChatId => chats.fresh_temporary()?;
    copied() -> Option<Copied> => session.copied();
    copied_text() -> Option<String> => session.window.host.clipboard_text();
    submit_saved(chat: ChatId, text: String, each: bool) -> ChatId => session.announce(session.submit_saved(chat, text, each))?;
    hand_over(chat: ChatId, saves: bool) -> () => session.hand_over(chat, saves)?;

    // Data
    export_chat(chat: ChatId) -> Option<PathBuf> => session.export_chat(chat)?;
    export_archive() -> Option<PathBuf> => session.export_archive()?;
    export_chats(ids: Vec<ChatId>) -> Option<PathBuf> => session.export_chats(&ids)?;
    import_archive() -> Option<Imported> => session.announce(session.import_archive())?;
    save_code(text: String, caption: String) -> Option<PathBuf> => session.save_code(&text, &caption)?;
    stop_transfer() -> () => session.stop_transfer();
    show_data_folder() -> () => session.open_path(home.data())?;
    open_log() -> () => session.open_path(&log::path(home))?;
    set_database_aside() -> String => chats.set_aside()?;

    // Models
    list_models() -> Inventory => manager.inventory()?;
    list_downloads() -> Vec<Download> => library.downloads()?;
    look_up_model(name: String) -> Offer => manager.look_up(&name)?;
    search_models(words: String) -> Vec<Repo> => manager.search(&words)?;
    check_for_update(name: String) -> Option<Update> => manager.check_for_update(&name)?;
    stop_look_up(name: String) -> () => manager.stop_look_up(&name);
    download_model(name: String) -> String => manager.download(&name, Goal::Have)?;
    download_update(name: String) -> String => manager.download(&name, Goal::Update)?;
    repair_model(name: String) -> String => manager.repair(&name)?;
    cancel_download(name: String) -> () => library.cancel(&name)?;
    pause_download(name: String) -> () => manager.pause(&name);
    remove_model(name: String) -> () => manager.remove(&name)?;
    add_model_folder() -> Vec<PathBuf> => session.add_model_folder()?;
    add_model_file() -> Vec<PathBuf> => session.add_model_file()?;
    forget_model_folder(folder: PathBuf) -> () => library.forget_folder(&folder)?;
    choose_download_folder() -> () => session.choose_download_folder()?;
    reset_download_folder() -> () => library.set_download_folder(None)?;
    set_mirror(address: Option<String>) -> () => library.set_mirror(address.as_deref())?;
    set_proxy(address: Option<String>) -> () => library.set_proxy(address.as_deref())?;
    set_hub_token(token: Option<String>) -> () => library.set_token(token.as_deref())?;

    // The model in use
    choose_model(name: String) -> () => session.choose_model(name)?;
    load_model() -> () => models.load_chosen();
    unload_model() -> () => services.unload_model();
    devices() -> Vec<Device> => models.devices();
}
