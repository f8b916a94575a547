//! Files, pictures and text on the clipboard. Call these on the main thread.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod other;

#[cfg(target_os = "linux")]
pub use linux::{read, read_text, write_picture};
#[cfg(not(target_os = "linux"))]
pub use other::{read, read_text, write_picture};
