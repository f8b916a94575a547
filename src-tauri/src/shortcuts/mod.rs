//! The two shortcuts that work in every program.

#[cfg(target_os = "linux")]
mod keysyms;
#[cfg(not(target_os = "linux"))]
mod other;
#[cfg(target_os = "linux")]
mod portal;
#[cfg(target_os = "linux")]
mod x11;

use std::cell::RefCell;

use bezel_core::{MENUS, QuickAskSettings};
use global_hotkey::hotkey::HotKey;
use tauri::AppHandle;

#[cfg(not(target_os = "linux"))]
use self::other::Manager;
#[cfg(target_os = "linux")]
use self::x11::Manager;
use crate::main_thread::on_main_thread;
use crate::quick_window;

const TAKEN: &str = "another program has it";
const WAY_AROUND: &str =
    "In the desktop's keyboard settings, give shortcuts to `bezel --quick` and `bezel --snip`.";

#[derive(Clone, Copy)]
struct Purpose {
    name: &'static str,
    run: fn(&AppHandle),
}

const PURPOSES: [Purpose; 2] = [
    Purpose { name: "Quick ask", run: quick_window::ask },
    Purpose { name: "Snip and ask", run: quick_window::snip_and_ask },
];

thread_local! {
    /// The main thread's, where Windows and macOS want them.
    static MANAGER: RefCell<Option<Manager>> = const { RefCell::new(None) };
    static REGISTERED: RefCell<Vec<(HotKey, Purpose)>> = const { RefCell::new(Vec::new()) };
}

/// In place of the earlier ones. It gives a sentence for each that does not work.
pub fn register(shell: &AppHandle, settings: &QuickAskSettings) -> Vec<String> {
    let chosen = [&settings.ask_shortcut, &settings.snip_shortcut].into_iter().zip(PURPOSES);
    let wanted: Vec<_> = chosen.filter_map(|(keys, purpose)| Some((keys.clone()?, purpose))).collect();
    #[cfg(target_os = "linux")]
    if crate::window::is_wayland() {
        return portal::bind_shortcuts(shell, &wanted);
    }
    let handle = shell.clone();
    on_main_thread(shell, move || MANAGER.with_borrow_mut(|manager| replace(&handle, manager, &wanted)))
        .unwrap_or_default()
}

fn replace(shell: &AppHandle, manager: &mut Option<Manager>, wanted: &[(String, Purpose)]) -> Vec<String> {
    let manager = match manager {
        Some(manager) => manager,
        None if wanted.is_empty() => return Vec::new(),
        None => match start(shell.clone()) {
            Ok(started) => manager.insert(started),
            Err(cause) => return vec![format!("Shortcuts do not work here: {cause}. {WAY_AROUND}")],
        },
    };
    for (hotkey, _) in REGISTERED.take() {
        manager.unregister(hotkey);
    }
    let mut problems = Vec::new();
    for (keys, purpose) in wanted {
        match take(manager, keys) {
            Ok(hotkey) => REGISTERED.with_borrow_mut(|registered| registered.push((hotkey, *purpose))),
            Err(cause) => {
                problems.push(format!("{} cannot have {keys}: {cause}. Choose other keys.", purpose.name))
            }
        }
    }
    problems
}

fn start(shell: AppHandle) -> Result<Manager, String> {
    Manager::new(move |id| {
        let handle = shell.clone();
        let run = move || {
            let pressed = REGISTERED.with_borrow(|all| all.iter().find(|(key, _)| key.id() == id).copied());
            if let Some((_, purpose)) = pressed {
                (purpose.run)(&handle);
            }
        };
        shell.run_on_main_thread(run).ok();
    })
}

fn take(manager: &Manager, keys: &str) -> Result<HotKey, String> {
    let hotkey: HotKey = keys.parse().map_err(|_| "not all of those keys can be used")?;
    let mut items = MENUS.iter().flat_map(|menu| menu.groups).flat_map(|group| *group);
    let item = items.find(|item| item.shortcut.and_then(|keys| keys.parse().ok()) == Some(hotkey));
    let other =
        REGISTERED.with_borrow(|all| all.iter().find(|(key, _)| *key == hotkey).map(|(_, it)| it.name));
    if let Some(name) = item.map(|item| item.label).or(other) {
        return Err(format!("it is the shortcut of “{name}”"));
    }
    manager.register(hotkey)?;
    Ok(hotkey)
}
