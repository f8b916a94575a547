//! How much processor time and memory a decoder's process may use. A decoder is granted more as it learns
//! how large its work really is, so a small file cannot take what a large one needs.
//!
//! A child process decodes one file, so there is one allowance a process. Only a child enforces it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

use crate::limits::MAX_PIXELS;

// Each rate is at least ten times what a desktop processor needs for an ordinary file.
const BASE_SECONDS: f64 = if cfg!(debug_assertions) { 15.0 } else { 5.0 };
const SECONDS_PER_FILE_BYTE: f64 = 1e-6;
const SECONDS_PER_PIXEL: f64 = 0.2e-6;
const SECONDS_PER_PAGE: f64 = 0.05;
const SECONDS_PER_SECOND_OF_SOUND: f64 = 0.05;
const SECONDS_PER_VIDEO_PIXEL: f64 = 0.1e-6;

/// How many times longer the same work takes in a build that is not optimised.
const SLOWDOWN: f64 = if cfg!(debug_assertions) { 30.0 } else { 1.0 };

/// Room for all that a PDF may unpack to.
const BASE_BYTES: u64 = 640 << 20;
const BYTES_PER_FILE_BYTE: u64 = 3;

/// A tree of XML, and the model that is made of it.
const BYTES_PER_UNPACKED_BYTE: u64 = 30;

/// No file earns more by what it unpacks to. A sheet at the limit on text is about this large.
const MAX_EARNING_UNPACKED_BYTES: u64 = 40_000_000;

/// Four channels of 16 bits, and a converted copy.
const BYTES_PER_PIXEL: u64 = 16;

/// ffmpeg holds dozens of frames, for reference and for its threads.
const BYTES_PER_FRAME_PIXEL: u64 = 100;

/// A frame of 8K.
const MAX_FRAME_PIXELS: u64 = 8192 * 4320;

/// No file earns more than this for its pictures.
pub(crate) const MAX_PICTURE_BYTES: u64 = BASE_BYTES + MAX_PIXELS * BYTES_PER_PIXEL;

struct Granted {
    seconds: f64,
    bytes: u64,
    pixels: u64,
    unpacked: u64,
}

static GRANTED: Mutex<Granted> = Mutex::new(Granted { seconds: 0.0, bytes: 0, pixels: 0, unpacked: 0 });

static IS_ENFORCED: AtomicBool = AtomicBool::new(false);

/// Says that a watchdog holds this process to its allowance.
pub(crate) fn enforce() {
    IS_ENFORCED.store(true, Ordering::Relaxed);
}

/// Whether it is safe to try work that may never end.
pub(crate) fn is_enforced() -> bool {
    IS_ENFORCED.load(Ordering::Relaxed)
}

pub(crate) fn processor_time() -> Duration {
    let granted = GRANTED.lock();
    let for_work = granted.seconds + granted.pixels as f64 * SECONDS_PER_PIXEL;
    Duration::from_secs_f64(BASE_SECONDS + for_work * SLOWDOWN)
}

pub(crate) fn memory_bytes() -> u64 {
    let granted = GRANTED.lock();
    granted.bytes.saturating_add(BASE_BYTES + granted.pixels * BYTES_PER_PIXEL)
}

pub(crate) fn grant_file(bytes: u64) {
    grant(bytes as f64 * SECONDS_PER_FILE_BYTE, bytes * BYTES_PER_FILE_BYTE);
}

/// All the pictures in one file earn no more than the largest single one would.
pub(crate) fn grant_pixels(pixels: u64) {
    let mut granted = GRANTED.lock();
    granted.pixels = granted.pixels.saturating_add(pixels).min(MAX_PIXELS);
}

/// For a part of an office file.
pub(crate) fn grant_unpacked(bytes: u64) {
    let earning = {
        let mut granted = GRANTED.lock();
        let earning = bytes.min(MAX_EARNING_UNPACKED_BYTES - granted.unpacked);
        granted.unpacked += earning;
        earning
    };
    grant(earning as f64 * SECONDS_PER_FILE_BYTE, earning * BYTES_PER_UNPACKED_BYTE);
}

/// For a page that has been read, so that a thousand slow ones are given up after the first few.
pub(crate) fn grant_page() {
    grant(SECONDS_PER_PAGE, 0);
}

pub(crate) fn grant_sound(seconds: f64) {
    grant(seconds * SECONDS_PER_SECOND_OF_SOUND, 0);
}

pub(crate) fn grant_video(frames: usize, frame_pixels: u64) {
    let frame_pixels = frame_pixels.min(MAX_FRAME_PIXELS);
    let seconds = frames as f64 * frame_pixels as f64 * SECONDS_PER_VIDEO_PIXEL;
    grant(seconds, frame_pixels * BYTES_PER_FRAME_PIXEL);
}

/// Its frames are decoded one at a time.
pub(crate) fn grant_animation(frames: usize, frame_pixels: u64) {
    grant(frames as f64 * frame_pixels as f64 * SECONDS_PER_VIDEO_PIXEL, 0);
}

fn grant(seconds: f64, bytes: u64) {
    let mut granted = GRANTED.lock();
    granted.seconds += seconds;
    granted.bytes = granted.bytes.saturating_add(bytes);
}
