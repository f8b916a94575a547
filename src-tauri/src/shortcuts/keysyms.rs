//! The names that X11 and Wayland give keys.

/// From a key's name in a shortcut, such as `S`, `KeyS` or `ArrowUp`.
pub(super) fn keysym_name(key: &str) -> String {
    let name = match key.trim_start_matches("Key").trim_start_matches("Digit").trim_start_matches("Arrow") {
        "AudioVolumeDown" => "XF86AudioLowerVolume",
        "AudioVolumeMute" => "XF86AudioMute",
        "AudioVolumeUp" => "XF86AudioRaiseVolume",
        "Backquote" => "grave",
        "Backspace" => "BackSpace",
        "CapsLock" => "Caps_Lock",
        "ContextMenu" => "Menu",
        "Enter" => "Return",
        "IntlBackslash" => "less",
        "IntlYen" => "yen",
        "NumLock" => "Num_Lock",
        "PageDown" => "Page_Down",
        "PageUp" => "Page_Up",
        "PrintScreen" => "Print",
        "Quote" => "apostrophe",
        "ScrollLock" => "Scroll_Lock",
        symbol @ ("Backslash" | "BracketLeft" | "BracketRight" | "Comma" | "Equal" | "Minus" | "Period"
        | "Semicolon" | "Slash" | "Space") => return symbol.to_lowercase(),
        letter if letter.len() == 1 => return letter.to_lowercase(),
        other => other,
    };
    name.replace("Numpad", "KP_")
}

#[test]
fn keys_have_the_names_of_their_keysyms() {
    let keys = ["S", "KeyS", "Digit4", "Space", "F12", "ArrowUp", "Enter", "Numpad1", "Home"];
    assert_eq!(keys.map(keysym_name), ["s", "s", "4", "space", "F12", "Up", "Return", "KP_1", "Home"]);
}
