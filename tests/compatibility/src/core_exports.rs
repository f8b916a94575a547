//! What `bezel-core` exported. `host.rs` implements its trait.

use std::fmt::{Debug, Display};
use std::io;
use std::net::SocketAddr;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bezel_core::api::{DEFAULT_PORT, Listener, Server};
use bezel_core::library::{
    CatalogueEntry, Choice, Download, DownloadState, Drafter, Fit, Library, LibraryError, Model, Offer,
    Reason, Source, Storage, TokenSource, spell_size,
};
use bezel_core::{
    App, Error, ErrorCode, Home, Host, Incoming, MENUS, Menu, MenuItem, OnSamples, Theme, WindowSize, csv,
    start_log,
};
use bezel_engine::{Cancel, Engine, MediaError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

implement!(App, Incoming, Library, Listener, Menu, MenuItem, Server: [Send + Sync + 'static]);
implement!(Library: [Clone]);
implement!(Incoming, Menu, MenuItem: [Debug]);
implement!(Menu, MenuItem: [Serialize]);
implement!(Home: [Clone + Debug + Send + Sync + 'static]);
implement!(
    CatalogueEntry, Choice, Download, DownloadState, Drafter, Error, ErrorCode, Fit, LibraryError, Model, Offer,
    Reason, Source, Storage, Theme, TokenSource, WindowSize: [Clone + Debug + Serialize + Send + Sync + 'static]
);
implement!(ErrorCode, Fit, Reason, Source, Theme, TokenSource: [Copy + Eq]);
implement!(DownloadState, Error, LibraryError, WindowSize: [PartialEq]);
implement!(Theme, WindowSize: [Copy + DeserializeOwned]);
implement!(Error, LibraryError: [std::error::Error]);
implement!(Error: [From<bezel_engine::Error> + From<MediaError> + From<LibraryError>]);

fields!(CatalogueEntry {
    id: String,
    title: String,
    summary: String,
    repo: String,
    licence: String,
    download_bytes: u64,
    memory_bytes: u64,
    fit: Fit,
    sees: bool,
    hears: bool,
    recommended: bool,
    drafter: Option<Drafter>,
});
fields!(Choice {
    name: String,
    label: String,
    download_bytes: u64,
    memory_bytes: u64,
    fit: Fit,
    text_only: bool,
    preferred: bool,
});
fields!(Download { name: String, title: String, done_bytes: u64, total_bytes: u64, state: DownloadState });
fields!(Drafter { id: String, title: String, repo: String, download_bytes: u64 });
fields!(Error { code: ErrorCode, message: String });
fields!(LibraryError { reason: Reason, message: String });
fields!(Menu { title: &'static str, groups: &'static [&'static [MenuItem]] });
fields!(MenuItem { label: &'static str, shortcut: Option<&'static str> });
fields!(Model {
    name: String,
    title: String,
    path: PathBuf,
    source: Source,
    quantization: String,
    file_bytes: u64,
    memory_bytes: u64,
    fit: Fit,
    sees: bool,
    hears: bool,
    drafter: bool,
    problem: Option<String>,
});
fields!(Offer { repo: String, caution: Option<String>, choices: Vec<Choice> });
fields!(Storage {
    download_folder: PathBuf,
    is_default: bool,
    added_folders: Vec<PathBuf>,
    free_bytes: Option<u64>,
    token: Option<TokenSource>,
});

const PORT: u16 = DEFAULT_PORT;
const ALL_MENUS: &[Menu] = MENUS;

fn literals(width: f64, height: f64, maximized: bool) -> WindowSize {
    WindowSize { width, height, maximized }
}

fn exhaustive_match(fit: Fit, theme: Theme) {
    let (Fit::Fits | Fit::Tight | Fit::TooLarge) = fit;
    let (Theme::Light | Theme::Dark) = theme;
}

fn variants() {
    let _ = [Source::Bezel, Source::HuggingFace, Source::LmStudio, Source::Folder];
    let _ = [TokenSource::Environment, TokenSource::Memory, TokenSource::Keychain, TokenSource::Login];
    let _ = [
        ErrorCode::Archive,
        ErrorCode::Attachment,
        ErrorCode::Busy,
        ErrorCode::Cancelled,
        ErrorCode::ContextFull,
        ErrorCode::Database,
        ErrorCode::DatabaseDamaged,
        ErrorCode::DatabaseNewer,
        ErrorCode::File,
        ErrorCode::Invalid,
        ErrorCode::Model,
        ErrorCode::Network,
        ErrorCode::NoModel,
        ErrorCode::NotFound,
        ErrorCode::Refused,
    ];
    let _ = [
        Reason::Cancelled,
        Reason::Unreachable,
        Reason::Interrupted,
        Reason::HubBusy,
        Reason::Certificate,
        Reason::Refused,
        Reason::NotFound,
        Reason::Corrupt,
        Reason::DiskFull,
        Reason::Storage,
        Reason::Invalid,
    ];
    let _: fn(PathBuf) -> Incoming = Incoming::Path;
    let _ = |name: String, bytes: Vec<u8>| Incoming::Bytes { name, bytes };

    let _ = [DownloadState::Paused, DownloadState::Queued, DownloadState::Elsewhere];
    let _ = |file: String, bytes_per_second: f64, seconds_left: Option<u32>| DownloadState::Fetching {
        file,
        bytes_per_second,
        seconds_left,
    };
    let _ = |file: String| DownloadState::Verifying { file };
    let _ = |problem: LibraryError, seconds_left: u32| DownloadState::Waiting { problem, seconds_left };
    let _ = |problem: LibraryError| DownloadState::Failed { problem };
}

fn functions() {
    let _: fn(&Home) = start_log;
    let _: fn() -> String = csv::header;
    let _: fn([&str; 4]) -> String = csv::line;
    let _: fn(u64) -> String = spell_size;

    let _: fn() -> io::Result<Home> = Home::from_env;
    let _: [fn(&Home) -> &Path; 2] = [Home::data, Home::cache];

    let _: fn(Home, Arc<dyn Host>, Option<&str>) -> Arc<App> = App::open;
    let _: fn(&Arc<App>, &str, Value) -> Result<Value, Error> = App::call;
    let _: fn(&Arc<App>, &str) = App::start_chat_with;
    let _: fn(&Arc<App>, Vec<Incoming>) = App::receive;
    let _: fn(&App, bool) = App::drag;
    let _: fn(&App, &str) -> Result<Vec<u8>, Error> = App::attachment;
    let _: fn(&App, &str) = App::choose_menu_item;
    let _: fn(&App) = App::keep_recording;
    let _: fn(&App) -> Option<Theme> = App::theme;
    let _: fn(&App) -> Option<WindowSize> = App::window_size;
    let _: fn(&App, WindowSize) -> Result<(), Error> = App::remember_window_size;

    let _: fn(SocketAddr, Option<&str>) -> Result<Listener, Error> = Listener::bind;
    let _: fn(Listener, &str, Engine) -> Result<Server, Error> = Listener::serve;
    let _: fn(&Server) -> String = Server::url;

    let _: fn(&Home) -> Library = Library::open;
    let _: fn(&Library) -> Vec<CatalogueEntry> = Library::catalogue;
    let _: fn(&Library) -> Result<Vec<Model>, LibraryError> = Library::models;
    let _: fn(&Library) -> Result<Vec<Download>, LibraryError> = Library::downloads;
    let _: fn(&Library) -> Result<Storage, LibraryError> = Library::storage;
    let _: fn(&Library, &str, &Cancel) -> Result<Offer, LibraryError> = Library::look_up;
    let _: fn(&Library, &str) -> Result<String, LibraryError> = Library::remove;
    let _: fn(&Library, Option<&Path>) -> Result<(), LibraryError> = Library::set_download_folder;
    let _: fn(&Library, &Path) -> Result<Vec<PathBuf>, LibraryError> = Library::add_folder;
    let _: fn(&Library, &Path) -> Result<(), LibraryError> = Library::forget_folder;
}

fn generic_functions(
    library: &Library,
    message: impl Display,
    mut on_progress: impl FnMut(&Download),
    mut on_samples: impl FnMut(&[f32], u32) -> ControlFlow<()>,
) {
    let _: Error = Error::new(ErrorCode::Invalid, message);
    let _: Result<PathBuf, LibraryError> = library.pull("model", &Cancel::new(), &mut on_progress);
    let _: Result<PathBuf, LibraryError> = library.locate("model", &Cancel::new(), &mut on_progress);
    let _: &mut OnSamples<'_> = &mut on_samples;
}
