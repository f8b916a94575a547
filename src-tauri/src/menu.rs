//! The native menu bar: the app's menus, and those that each platform expects.

use bezel_core::MENUS;
use tauri::menu::{AboutMetadata, Menu, MenuItem, SubmenuBuilder};
use tauri::{AppHandle, Manager, Result, Wry};

use crate::pages::{MAIN, Pages, QUICK};

const MACOS: bool = cfg!(target_os = "macos");
pub const QUIT: &str = "Quit";

pub fn bar(shell: &AppHandle) -> Result<Menu<Wry>> {
    let about = AboutMetadata {
        name: Some("Bezel".into()),
        version: Some(env!("CARGO_PKG_VERSION").into()),
        comments: Some(env!("CARGO_PKG_DESCRIPTION").into()),
        icon: shell.default_window_icon().cloned(),
        ..AboutMetadata::default()
    };
    let bar = Menu::new(shell)?;
    for menu in MENUS {
        let mut submenu = SubmenuBuilder::new(shell, menu.title);
        for (index, group) in menu.groups.iter().enumerate() {
            if index > 0 {
                submenu = submenu.separator();
            }
            for item in *group {
                submenu =
                    submenu.item(&MenuItem::with_id(shell, item.label, item.label, true, item.shortcut)?);
            }
        }
        submenu = match menu.title {
            "File" if MACOS => submenu.separator().close_window(),
            // GTK has no ready-made Quit.
            "File" => submenu.separator().item(&MenuItem::with_id(shell, QUIT, QUIT, true, Some("Ctrl+Q"))?),
            "View" if MACOS => submenu.separator().fullscreen(),
            "Help" if !MACOS => submenu.about_with_text("About Bezel", Some(about.clone())),
            _ => submenu,
        };
        bar.append(&submenu.build()?)?;
    }
    // On macOS the editing shortcuts work only through a menu. Elsewhere the webview has them built in.
    if MACOS {
        let edit =
            SubmenuBuilder::new(shell, "Edit").undo().redo().separator().cut().copy().paste().select_all();
        bar.insert(&edit.build()?, 1)?;
        let window = SubmenuBuilder::new(shell, "Window").minimize().maximize();
        bar.insert(&window.build()?, MENUS.len())?;
        let bezel = SubmenuBuilder::new(shell, "Bezel").about(Some(about)).separator().services().separator();
        bar.prepend(&bezel.hide().hide_others().show_all().separator().quit().build()?)?;
    }
    shell.on_menu_event(|shell, event| match event.id().as_ref() {
        QUIT => shell.exit(0),
        label => {
            let is_quick = shell.get_webview_window(QUICK).is_some_and(|it| it.is_focused().unwrap_or(false));
            shell
                .state::<Pages>()
                .of(if MACOS && is_quick { QUICK } else { MAIN })
                .app
                .choose_menu_item(label);
        }
    });
    Ok(bar)
}
