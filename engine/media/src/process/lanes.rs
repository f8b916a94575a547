//! How many decoders run at once. Each kind of work has a lane of its own, so a slow kind holds up no other.

use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::decoders::Decoder;
use crate::{Cancel, Cancelled};

/// How many run at once in each lane.
const WIDTH: usize = 3;

/// How often a wait looks at its [`Cancel`].
pub(super) const CANCEL_POLL: Duration = Duration::from_millis(20);

/// How many are running, by lane.
static RUNNING: Mutex<[usize; 4]> = Mutex::new([0; 4]);
static ONE_ENDED: Condvar = Condvar::new();

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lane {
    Photos,
    /// SVG and documents, whose size says little of how long they take.
    Drawings,
    Recordings,
    /// Its time and memory are in proportion to its few megabytes, so it needs no child process.
    PlainText,
}

pub(super) struct Permit(Lane);

impl Lane {
    pub fn of(decoder: Decoder) -> Self {
        match decoder {
            Decoder::Picture(_) | Decoder::Heif | Decoder::JpegXl | Decoder::Tiff => Self::Photos,
            Decoder::Svg | Decoder::Pdf | Decoder::Structured(_) => Self::Drawings,
            Decoder::Sound | Decoder::Video(_) => Self::Recordings,
            Decoder::Text => Self::PlainText,
        }
    }

    pub(super) fn enter(self, cancel: &Cancel) -> Result<Permit, Cancelled> {
        let mut running = RUNNING.lock();
        loop {
            cancel.check()?;
            if running[self as usize] < WIDTH {
                running[self as usize] += 1;
                return Ok(Permit(self));
            }
            ONE_ENDED.wait_for(&mut running, CANCEL_POLL);
        }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        RUNNING.lock()[self.0 as usize] -= 1;
        ONE_ENDED.notify_all();
    }
}
