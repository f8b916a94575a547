//! The system's own picker.

use std::fs;
use std::process::Command;

use objc2_core_graphics::{CGPreflightScreenCaptureAccess, CGRequestScreenCaptureAccess};

pub fn snip() -> Result<Option<Vec<u8>>, String> {
    // Without the permission, the capture would succeed and show only the wallpaper.
    if !CGPreflightScreenCaptureAccess() && !CGRequestScreenCaptureAccess() {
        return Err(
            "allow Bezel in System Settings, under Privacy & Security, Screen & System Audio Recording, \
                    and start it again"
                .into(),
        );
    }
    let folder = tempfile::tempdir().map_err(|cause| cause.to_string())?;
    let path = folder.path().join("snip.png");
    let picker = Command::new("/usr/sbin/screencapture").args(["-i", "-x", "-t", "png"]).arg(&path).status();
    picker.map_err(|cause| format!("screencapture: {cause}"))?;
    // Esc leaves no file.
    Ok(fs::read(path).ok())
}
