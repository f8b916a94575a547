//! Shortcuts on Windows and macOS.

use global_hotkey::hotkey::HotKey;
use global_hotkey::{Error, GlobalHotKeyEvent, GlobalHotKeyManager, HotKeyState};

use super::TAKEN;

pub(super) struct Manager(GlobalHotKeyManager);

impl Manager {
    /// `on_press` is given a shortcut's id.
    pub fn new(on_press: impl Fn(u32) + Send + Sync + 'static) -> Result<Self, String> {
        GlobalHotKeyEvent::set_event_handler(Some(move |event: GlobalHotKeyEvent| {
            if event.state == HotKeyState::Pressed {
                on_press(event.id);
            }
        }));
        GlobalHotKeyManager::new().map(Self).map_err(|error| error.to_string())
    }

    pub fn register(&self, hotkey: HotKey) -> Result<(), String> {
        self.0.register(hotkey).map_err(|error| match error {
            Error::AlreadyRegistered(_) => TAKEN.into(),
            other => other.to_string(),
        })
    }

    pub fn unregister(&self, hotkey: HotKey) {
        self.0.unregister(hotkey).ok();
    }
}
