//! Being at hand while no window is: the shortcuts, the tray, and starting at login.

use std::error::Error;
use std::sync::{Mutex, PoisonError};

use auto_launch::AutoLaunchBuilder;
use bezel_core::QuickAskSettings;
use tauri::menu::MenuBuilder;
use tauri::tray::TrayIconBuilder;
use tauri::{AppHandle, Manager};

use crate::lifetime::Lifetime;
use crate::{main_window, menu, quick_window, shortcuts};

const TRAY: &str = "tray";
const OPEN: &str = "Open Bezel";
const ASK: &str = "Quick Ask";
const SNIP: &str = "Snip and Ask";

/// Locked while settings are put into effect.
static STARTS_AT_LOGIN: Mutex<bool> = Mutex::new(false);

/// Gives a sentence for each setting that could not be put into effect.
pub fn set_up(shell: &AppHandle, settings: &QuickAskSettings) -> Vec<String> {
    let lifetime = shell.state::<Lifetime>();
    let mut starts_at_login = STARTS_AT_LOGIN.lock().unwrap_or_else(PoisonError::into_inner);
    lifetime.set_has_tray(settings.stays_in_tray);
    let mut problems = shortcuts::register(shell, settings);
    if let Err(cause) = set_tray(shell, settings.stays_in_tray) {
        problems.push(format!(
            "This desktop shows no tray ({cause}). To get the window back, start Bezel again."
        ));
    }
    if *starts_at_login != settings.starts_at_login {
        match set_start_at_login(settings.starts_at_login) {
            Ok(()) => *starts_at_login = settings.starts_at_login,
            Err(cause) => problems.push(format!("Could not change whether Bezel starts at login: {cause}")),
        }
    }
    // A webview takes a second to start, which a shortcut must not.
    if settings.ask_shortcut.is_some() || settings.snip_shortcut.is_some() || lifetime.runs_without_a_window()
    {
        quick_window::prepare(shell).ok();
    }
    problems
}

fn set_tray(shell: &AppHandle, is_wanted: bool) -> tauri::Result<()> {
    if !is_wanted {
        let handle = shell.clone();
        shell.run_on_main_thread(move || drop(handle.remove_tray_by_id(TRAY)))?;
    } else if shell.tray_by_id(TRAY).is_none() {
        let items = [OPEN, ASK, SNIP, menu::QUIT].into_iter();
        let menu = items.fold(MenuBuilder::new(shell), |menu, label| menu.text(label, label)).build()?;
        let mut tray = TrayIconBuilder::with_id(TRAY).tooltip("Bezel").menu(&menu);
        if let Some(icon) = shell.default_window_icon() {
            tray = tray.icon(icon.clone());
        }
        tray.build(shell)?;
    }
    Ok(())
}

/// Does nothing for a label that is not the tray's.
pub fn choose_tray_item(shell: &AppHandle, label: &str) {
    match label {
        OPEN => main_window::raise(shell),
        ASK => quick_window::ask(shell),
        SNIP => quick_window::snip_and_ask(shell),
        _ => {}
    }
}

fn set_start_at_login(is_wanted: bool) -> Result<(), Box<dyn Error>> {
    let program = std::env::current_exe()?.display().to_string();
    // Except on a Mac, the library puts it in a command line as it is.
    let program = if cfg!(target_os = "macos") { program } else { format!("\"{program}\"") };
    let entry = AutoLaunchBuilder::new()
        .set_app_name("Bezel")
        .set_app_path(&program)
        .set_args(&["--background"])
        .build()?;
    Ok(if is_wanted { entry.enable() } else { entry.disable() }?)
}
