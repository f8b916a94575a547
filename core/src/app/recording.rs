//! Recording from the microphone into a draft.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::event::Event;
use super::{App, Incoming};
use crate::chats::ChatId;
use crate::error::{Error, ErrorCode, Result};

/// A recording that was forgotten ends here, and is kept.
const LONGEST_SECONDS: usize = 30 * 60;
/// About -60 dB. A muted or forbidden microphone stays below it, and the quietest voice does not.
const SILENCE: f32 = 0.001;
const SHOW_EVERY: Duration = Duration::from_millis(80);

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Off,
    On,
    Ending {
        keep: bool,
    },
}

#[derive(Default)]
pub(super) struct Recorder {
    state: Mutex<State>,
    /// Held until the sound is in the draft.
    busy: Mutex<()>,
}

impl App {
    /// Returns once `end_recording` has been called and the sound is in the draft.
    pub(super) fn record(&self, chat: ChatId) -> Result<()> {
        match &mut *self.recorder.state.lock() {
            state @ State::Off => *state = State::On,
            _ => return Err(Error::new(ErrorCode::Busy, "A recording is already being made.")),
        }
        let _busy = self.recorder.busy.lock();
        let (mut samples, mut rate) = (Vec::new(), 1);
        let (mut loudest, mut level, mut shown) = (0.0_f32, 0.0_f32, Instant::now());
        let listened = self.host.listen(&mut |more, its_rate| {
            rate = its_rate;
            level = more.iter().fold(level, |level, sample| level.max(sample.abs()));
            loudest = loudest.max(level);
            samples.extend(more.iter().map(|sample| (sample * f32::from(i16::MAX)) as i16));
            if shown.elapsed() >= SHOW_EVERY {
                let seconds = samples.len() as f32 / rate as f32;
                self.emit(Event::Recording { seconds, level, silent: loudest < SILENCE });
                (level, shown) = (0.0, Instant::now());
            }
            let goes_on =
                *self.recorder.state.lock() == State::On && samples.len() < LONGEST_SECONDS * rate as usize;
            if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        if std::mem::take(&mut *self.recorder.state.lock()) == (State::Ending { keep: false }) {
            return Ok(());
        }
        // What came before a microphone was unplugged is kept too.
        if loudest >= SILENCE {
            self.attach(
                chat,
                vec![Incoming::Bytes { name: "Recording.wav".into(), bytes: wav(&samples, rate) }],
            )?;
        }
        let fault = match listened {
            Err(cause) => format!("Could not record from the microphone: {cause}"),
            Ok(()) if loudest < SILENCE => {
                "The microphone gave only silence. Check that it is not muted, and that Bezel may use it."
                    .into()
            }
            Ok(()) => return Ok(()),
        };
        Err(Error::new(ErrorCode::Attachment, fault))
    }

    /// For when the app closes. Returns once any recording that is being made is in its draft.
    pub fn keep_recording(&self) {
        const PATIENCE: Duration = Duration::from_secs(30);
        self.end_recording(true).ok();
        drop(self.recorder.busy.try_lock_for(PATIENCE));
    }

    pub(super) fn end_recording(&self, keep: bool) -> Result<()> {
        if let state @ State::On = &mut *self.recorder.state.lock() {
            *state = State::Ending { keep };
        }
        Ok(())
    }
}

/// One channel of 16 bits.
pub(super) fn wav(samples: &[i16], rate: u32) -> Vec<u8> {
    let length = 2 * samples.len() as u32;
    let format = [16, 1 | 1 << 16, rate, 2 * rate, 2 | 16 << 16].map(u32::to_le_bytes);
    let header = [
        b"RIFF",
        &(36 + length).to_le_bytes()[..],
        b"WAVEfmt ",
        format.as_flattened(),
        b"data",
        &length.to_le_bytes(),
    ];
    header.concat().into_iter().chain(samples.iter().flat_map(|sample| sample.to_le_bytes())).collect()
}
