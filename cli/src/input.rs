//! The files that a command is given, and standard input.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use bezel_core::ask::Detail;
use bezel_engine::Attachment;
use clap::Args;

/// How files are read, where there is a choice.
#[derive(Args)]
pub struct Forms {
    /// Take a PDF's pages as pictures, in place of its text
    #[arg(long)]
    page_images: bool,
    /// Take a web page's markup, in place of its text
    #[arg(long)]
    markup: bool,
}

impl Forms {
    /// `-` is standard input.
    pub fn open(&self, path: &Path) -> Result<Attachment> {
        let mut file = if is_stdin(path) {
            Attachment::from_reader("standard input", io::stdin().lock())?
        } else {
            Attachment::open(path)?
        };
        if self.page_images {
            file = Detail::Pages.apply(file);
        }
        if self.markup {
            file = Detail::Markup.apply(file);
        }
        Ok(file)
    }
}

fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether standard input is taken, by one of the files or as the prompt.
pub fn takes_stdin(files: &[PathBuf], as_prompt: bool) -> Result<bool> {
    let uses = files.iter().filter(|path| is_stdin(path)).count() + usize::from(as_prompt);
    ensure!(uses <= 1, "standard input can be read only once, and `-` is given {uses} times");
    Ok(uses == 1)
}

/// Reads nothing, and never waits: the input may be that of a `while read` loop around this program.
pub fn is_stdin_waiting() -> bool {
    !io::stdin().is_terminal() && waiting_bytes().is_ok_and(|count| count > 0)
}

#[cfg(unix)]
fn waiting_bytes() -> io::Result<u64> {
    Ok(rustix::io::ioctl_fionread(io::stdin())?)
}

#[cfg(windows)]
#[allow(unsafe_code)]
fn waiting_bytes() -> io::Result<u64> {
    use std::os::windows::io::{AsHandle, AsRawHandle, RawHandle};
    use std::ptr::null_mut;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn PeekNamedPipe(
            pipe: RawHandle,
            buffer: *mut u8,
            size: u32,
            read: *mut u32,
            available: *mut u32,
            left: *mut u32,
        ) -> i32;
    }

    let input = std::fs::File::from(io::stdin().as_handle().try_clone_to_owned()?);
    let mut available = 0;
    // SAFETY: the handle is open, `available` outlives the call, and the other pointers may be null.
    let is_pipe = unsafe {
        PeekNamedPipe(input.as_raw_handle(), null_mut(), 0, null_mut(), &mut available, null_mut()) != 0
    };
    if is_pipe { Ok(available.into()) } else { Ok(input.metadata()?.len()) }
}
