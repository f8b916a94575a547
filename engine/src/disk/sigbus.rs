//! Survives the loss of a mapped file.
//!
//! Reading a page that its file no longer has raises SIGBUS. For a watched mapping, the handler puts zeros in the
//! place of all of it and notes the fault, so that the read goes on and its result can be discarded. Any other SIGBUS
//! goes to whichever handler came before.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::{mem, ptr};

use bezel_backend::Bytes;

/// A handler may neither lock nor allocate, so the table is fixed. It holds four models of the most shards.
const MAX_WATCHED: usize = 4096;

static REGIONS: [Region; MAX_WATCHED] = [const { Region::free() }; MAX_WATCHED];

static PREVIOUS_ACTION: OnceLock<libc::sigaction> = OnceLock::new();

struct Region {
    is_taken: AtomicBool,
    /// 0 unless `len` is valid.
    start: AtomicUsize,
    len: AtomicUsize,
    has_faulted: AtomicBool,
}

impl Region {
    const fn free() -> Self {
        Self {
            is_taken: AtomicBool::new(false),
            start: AtomicUsize::new(0),
            len: AtomicUsize::new(0),
            has_faulted: AtomicBool::new(false),
        }
    }

    /// Its start and length, if it holds `address`.
    fn around(&self, address: usize) -> Option<(usize, usize)> {
        let (start, len) = (self.start.load(SeqCst), self.len.load(SeqCst));
        // Another thread may have given the entry to another mapping between the two reads.
        let is_valid = start != 0 && self.start.load(SeqCst) == start;
        (is_valid && (start..start + len).contains(&address)).then_some((start, len))
    }
}

/// Watches one mapping for as long as it lives.
pub(super) struct FaultGuard {
    region: &'static Region,
    /// Keeps the addresses from going to any other mapping.
    _mapped: Bytes,
}

impl FaultGuard {
    /// `mapped` must be all that [`Bytes::map`] gave. `None` if it is empty, or the table is full.
    pub fn new(mapped: &Bytes) -> Option<Self> {
        if mapped.is_empty() {
            return None;
        }
        PREVIOUS_ACTION.get_or_init(install_handler);
        let region = REGIONS.iter().find(|region| !region.is_taken.swap(true, SeqCst))?;
        region.has_faulted.store(false, SeqCst);
        region.len.store(mapped.len(), SeqCst);
        region.start.store(mapped.as_ptr().addr(), SeqCst);
        Some(Self { region, _mapped: mapped.clone() })
    }

    pub fn has_faulted(&self) -> bool {
        self.region.has_faulted.load(SeqCst)
    }
}

impl Drop for FaultGuard {
    fn drop(&mut self) {
        self.region.start.store(0, SeqCst);
        self.region.is_taken.store(false, SeqCst);
    }
}

type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// Gives the action that it replaces.
fn install_handler() -> libc::sigaction {
    // SAFETY: zeros are a valid `sigaction`, the default one, and the handler has the signature of `SA_SIGINFO`.
    unsafe {
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = (mem::zeroed(), mem::zeroed());
        action.sa_sigaction = on_sigbus as Handler as libc::sighandler_t;
        // Rust's own handler reports a stack overflow, for which it needs the alternate stack.
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &action, &mut previous);
        previous
    }
}

extern "C" fn on_sigbus(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel gives a handler with `SA_SIGINFO` a valid `info`.
    let address = unsafe { (*info).si_addr() }.addr();
    if !REGIONS.iter().any(|region| replace_with_zeros(region, address)) {
        forward(signal, info, context);
    }
}

/// False unless `region` holds `address`, and can now be read.
fn replace_with_zeros(region: &Region, address: usize) -> bool {
    let Some((start, len)) = region.around(address) else { return false };
    // First, so that no thread reads zeros and then finds no fault.
    region.has_faulted.store(true, SeqCst);
    let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANON;
    // SAFETY: the range is a whole read-only mapping of ours, which the faulting thread is borrowing, so nothing else
    // lies there. Its owner unmaps the zeros as it would have the file. `mmap` is a bare system call.
    let zeros = unsafe { libc::mmap(ptr::without_provenance_mut(start), len, libc::PROT_READ, flags, -1, 0) };
    zeros != libc::MAP_FAILED
}

fn forward(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let previous =
        PREVIOUS_ACTION.get().filter(|it| ![libc::SIG_DFL, libc::SIG_IGN].contains(&it.sa_sigaction));
    // SAFETY: an action's flags tell the signature of its handler. `signal` and `raise` are safe in a handler.
    unsafe {
        match previous {
            Some(action) if action.sa_flags & libc::SA_SIGINFO != 0 => {
                mem::transmute::<libc::sighandler_t, Handler>(action.sa_sigaction)(signal, info, context);
            }
            Some(action) => {
                mem::transmute::<libc::sighandler_t, extern "C" fn(c_int)>(action.sa_sigaction)(signal)
            }
            None => {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;

    use super::*;

    /// A mapping of ones whose file has then been emptied.
    fn truncated() -> Bytes {
        let mut file = tempfile::tempfile().unwrap();
        std::io::Write::write_all(&mut file, &[1; 100_000]).unwrap();
        let bytes = Bytes::map(&file).unwrap();
        file.set_len(0).unwrap();
        bytes
    }

    #[test]
    fn a_fault_gives_zeros_and_marks_only_its_own_mapping() {
        let [read, unread] = [truncated(), truncated()];
        let guards = [&read, &unread].map(|bytes| FaultGuard::new(bytes).unwrap());
        assert_eq!(black_box(&read)[70_000], 0);
        assert_eq!(guards.map(|guard| guard.has_faulted()), [true, false]);
    }

    #[test]
    fn a_fault_in_any_other_mapping_still_ends_the_process() {
        const IN_CHILD: &str = "BEZEL_TEST_SIGBUS";
        if std::env::var_os(IN_CHILD).is_some() {
            let [watched, other] = [truncated(), truncated()];
            let _guard = FaultGuard::new(&watched);
            drop(FaultGuard::new(&other));
            black_box(other[70_000]);
            return;
        }
        // Any core dump goes with the folder.
        let folder = tempfile::tempdir().unwrap();
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.arg("a_fault_in_any_other_mapping").env(IN_CHILD, "1").current_dir(&folder);
        assert_eq!(child.output().unwrap().status.signal(), Some(libc::SIGBUS));
    }
}
