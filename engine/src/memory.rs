//! Gives memory back to the system.

/// Drops all decoded pictures, and returns freed memory to the system. Attachments stay usable: their pixels
/// are decoded again when they are needed.
pub fn release_memory() {
    bezel_media::clear_cache();
    trim_heap();
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub(crate) fn trim_heap() {}

/// glibc keeps freed memory that lies below a block in use, unless it is asked.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
pub(crate) fn trim_heap() {
    // SAFETY: it takes no pointer, and locks each arena while it releases that arena's free pages.
    unsafe { libc::malloc_trim(0) };
}
