//! Everything that the page can ask for. Each line names a method of [`App`].

use super::*;

commands! {
    // The window
    open_link(url: String) -> ();

    // Settings
    save_settings(settings: Settings) -> ();
}
