//! Everything that the page can ask for. Each line names a method of [`App`].

use std::path::PathBuf;

use super::library::Shelf;
use super::*;
use crate::library::{Download, Offer};

commands! {
    // The window
    open_link(url: String) -> ();

    // Models
    list_models() -> Shelf;
    list_downloads() -> Vec<Download>;
    look_up_model(name: String) -> Offer;
    stop_look_up(name: String) -> ();
    download_model(name: String) -> String;
    pause_download(name: String) -> ();
    remove_model(name: String) -> ();
    add_model_folder() -> Vec<PathBuf>;
    add_model_file() -> Vec<PathBuf>;
    forget_model_folder(folder: PathBuf) -> ();
    choose_download_folder() -> ();
    reset_download_folder() -> ();
    set_hub_token(token: Option<String>) -> ();

    // Settings
    save_settings(settings: Settings) -> ();
}
