//! Everything that the page can ask for. Each line names a method of [`App`].

use std::path::PathBuf;

use super::App;
use super::chats::{OpenChat, Place};
use super::context::Usage;
use super::desktop::Start;
use super::detail::DetailCost;
use super::each::Row;
use super::library::Inventory;
use super::model::Device;
use crate::chats::archive::Imported;
use crate::chats::{Chat, ChatId, Draft, Hit, MessageId, Page};
use crate::library::{Download, Offer, Repo, Update};
use crate::settings::Settings;

commands! {
    // The window
    start() -> Start;
    open_link(url: String) -> ();
    save_settings(settings: Settings) -> ();

    // The local API
    api_url() -> Option<String>;

    // Chats
    chats(limit: u32) -> Vec<Chat>;
    search(query: String) -> Vec<Hit>;
    open_chat(place: Place) -> OpenChat;
    messages(chat: ChatId, start: usize, end: usize) -> Page;
    show_version(message: MessageId) -> ();
    rename_chat(chat: ChatId, title: String) -> Chat;
    pin_chat(chat: ChatId, pinned: bool) -> Chat;
    delete_chat(chat: ChatId) -> ();
    restore_chat(chat: ChatId) -> ();
    purge_chat(chat: ChatId) -> ();

    // Drafts
    draft(chat: ChatId) -> Draft;
    save_draft(chat: ChatId, text: String) -> ();
    pick_attachments(chat: ChatId) -> ();
    attach_sample(chat: ChatId) -> ();
    paste(chat: ChatId) -> bool;
    detach(attachment: i64) -> ();
    set_detail(attachment: i64, detail: Option<u32>) -> ();
    detail_costs(chat: ChatId, attachment: i64) -> Vec<DetailCost>;
    record(chat: ChatId) -> ();
    end_recording(keep: bool) -> ();
    measure(chat: ChatId, text: String) -> Usage;

    // Answers
    send(chat: ChatId, text: String) -> ();
    edit(message: MessageId, text: String) -> ();
    regenerate(message: MessageId) -> ();
    resume(message: MessageId) -> ();
    stop(chat: ChatId) -> ();

    // Ask each
    ask_each(chat: ChatId, text: String) -> ();
    rows(question: MessageId) -> Vec<Row>;
    resume_each(question: MessageId) -> ();
    export_rows(question: MessageId) -> Option<PathBuf>;

    // Data
    export_chat(chat: ChatId) -> Option<PathBuf>;
    export_archive() -> Option<PathBuf>;
    import_archive() -> Option<Imported>;
    stop_transfer() -> ();
    show_data_folder() -> ();
    open_log() -> ();
    set_database_aside() -> String;

    // Models
    list_models() -> Inventory;
    list_downloads() -> Vec<Download>;
    look_up_model(name: String) -> Offer;
    search_models(words: String) -> Vec<Repo>;
    check_for_update(name: String) -> Option<Update>;
    stop_look_up(name: String) -> ();
    download_model(name: String) -> String;
    download_update(name: String) -> String;
    repair_model(name: String) -> String;
    cancel_download(name: String) -> ();
    pause_download(name: String) -> ();
    remove_model(name: String) -> ();
    add_model_folder() -> Vec<PathBuf>;
    add_model_file() -> Vec<PathBuf>;
    forget_model_folder(folder: PathBuf) -> ();
    choose_download_folder() -> ();
    reset_download_folder() -> ();
    set_mirror(address: Option<String>) -> ();
    set_proxy(address: Option<String>) -> ();
    set_hub_token(token: Option<String>) -> ();

    // The model in use
    choose_model(name: String) -> ();
    load_model() -> ();
    unload_model() -> ();
    devices() -> Vec<Device>;
}
