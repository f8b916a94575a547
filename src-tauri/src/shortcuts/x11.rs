//! Shortcuts on X11. `global-hotkey` would poll for them twenty times a second, and this sleeps until one is pressed.

use std::sync::{Arc, Mutex};
use std::thread;

use global_hotkey::hotkey::{HotKey, Modifiers};
use gtk::gdk::keys::Key;
use gtk::gdk::keys::constants::VoidSymbol;
use gtk::gdk::{Display, Keymap};
use x11rb::connection::Connection;
use x11rb::errors::ReplyError;
use x11rb::protocol::xproto::{ConnectionExt, GrabMode, Keycode, ModMask, Window};
use x11rb::protocol::{ErrorKind, Event};
use x11rb::rust_connection::RustConnection;

use super::TAKEN;
use super::keysyms::keysym_name;

const MODIFIERS: [(Modifiers, ModMask); 4] = [
    (Modifiers::SHIFT, ModMask::SHIFT),
    (Modifiers::CONTROL, ModMask::CONTROL),
    (Modifiers::ALT, ModMask::M1),
    (Modifiers::META, ModMask::M4),
];

pub(super) struct Manager {
    connection: Arc<RustConnection>,
    root: Window,
    grabs: Arc<Mutex<Vec<(HotKey, Keycode)>>>,
}

impl Manager {
    /// `on_press` is given a shortcut's id, on another thread.
    pub fn new(on_press: impl Fn(u32) + Send + Sync + 'static) -> Result<Self, String> {
        let (connection, screen) = RustConnection::connect(None).map_err(|error| error.to_string())?;
        let root = connection.setup().roots[screen].root;
        let manager = Self { connection: Arc::new(connection), root, grabs: Arc::default() };
        let (connection, grabs) = (manager.connection.clone(), manager.grabs.clone());
        thread::spawn(move || listen(&connection, &grabs, on_press));
        Ok(manager)
    }

    pub fn register(&self, hotkey: HotKey) -> Result<(), String> {
        let keycode = keycode_of(hotkey).ok_or("this keyboard has no such key")?;
        self.grabs.lock().unwrap().push((hotkey, keycode));
        let grabbed = masks_of(hotkey).into_iter().try_for_each(|mask| {
            self.connection
                .grab_key(false, self.root, mask, keycode, GrabMode::ASYNC, GrabMode::ASYNC)?
                .check()
        });
        grabbed.map_err(|error| {
            self.unregister(hotkey);
            match error {
                ReplyError::X11Error(error) if error.error_kind == ErrorKind::Access => TAKEN.into(),
                other => other.to_string(),
            }
        })
    }

    pub fn unregister(&self, hotkey: HotKey) {
        for (_, keycode) in self.grabs.lock().unwrap().extract_if(.., |(grabbed, _)| *grabbed == hotkey) {
            for mask in masks_of(hotkey) {
                self.connection.ungrab_key(keycode, self.root, mask).ok();
            }
        }
        self.connection.flush().ok();
    }
}

fn listen(connection: &RustConnection, grabs: &Mutex<Vec<(HotKey, Keycode)>>, on_press: impl Fn(u32)) {
    let mut last_release = None;
    while let Ok(event) = connection.wait_for_event() {
        match event {
            Event::KeyRelease(key) => last_release = Some((key.detail, key.time)),
            // A key that is held repeats as a release and a press at one time.
            Event::KeyPress(key) if last_release != Some((key.detail, key.time)) => {
                // The state also has the locks, the pointer's buttons, and a modifier for a second layout.
                let held = ModMask::from(key.state.bits()) & mask_of(Modifiers::all());
                for &(hotkey, keycode) in grabs.lock().unwrap().iter() {
                    if keycode == key.detail && held == mask_of(hotkey.mods) {
                        on_press(hotkey.id());
                    }
                }
            }
            _ => {}
        }
    }
}

/// In any of the keyboard's layouts.
fn keycode_of(hotkey: HotKey) -> Option<Keycode> {
    let keysym = Key::from_name(&keysym_name(&hotkey.key.to_string()));
    if keysym == VoidSymbol {
        return None;
    }
    let places = Keymap::for_display(&Display::default()?)?.entries_for_keyval(*keysym);
    let first = places.iter().min_by_key(|place| (place.group(), place.level()))?;
    first.keycode().try_into().ok()
}

fn mask_of(modifiers: Modifiers) -> ModMask {
    let held = MODIFIERS.iter().filter(|(modifier, _)| modifiers.contains(*modifier));
    held.fold(ModMask::default(), |all, (_, mask)| all | *mask)
}

/// X11 counts Caps Lock and Num Lock among the modifiers, and a grab is for one exact set.
fn masks_of(hotkey: HotKey) -> [ModMask; 4] {
    let mask = mask_of(hotkey.mods);
    [mask, mask | ModMask::LOCK, mask | ModMask::M2, mask | ModMask::LOCK | ModMask::M2]
}
