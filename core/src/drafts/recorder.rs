//! Recording from a window's microphone into a draft.

use std::io::Cursor;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use hound::{SampleFormat, WavSpec, WavWriter};
use parking_lot::Mutex;

use super::Drafts;
use super::incoming::refusal;
use crate::chats::ChatId;
use crate::error::{Error, ErrorCode, Result};
use crate::events::Event;
use crate::host::Incoming;
use crate::windows::Window;

/// A recording that was forgotten ends here, and is kept.
const LONGEST_SECONDS: usize = 30 * 60;
/// About -60 dB. A muted or forbidden microphone stays below it, and the quietest voice does not.
const SILENCE: f32 = 0.001;
const SHOW_EVERY: Duration = Duration::from_millis(80);
const LONGEST_WAIT_AT_CLOSE: Duration = Duration::from_secs(30);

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
pub(crate) struct Recorder {
    state: Mutex<State>,
    /// Held until the sound is in the draft.
    busy: Mutex<()>,
}

/// What has been heard so far.
#[derive(Default)]
struct Take {
    samples: Vec<i16>,
    rate: u32,
    loudest: f32,
}

impl Recorder {
    /// Returns once [`Recorder::end`] has been called and the sound is in the draft.
    pub fn record(&self, window: &Window, drafts: &Drafts, chat: ChatId) -> Result<()> {
        let mut state = self.state.lock();
        if *state != State::Off {
            return Err(Error::new(ErrorCode::Busy, "A recording is already being made."));
        }
        *state = State::On;
        drop(state);

        let _busy = self.busy.lock();
        let mut take = Take::default();
        let listened = self.listen(window, &mut take);
        let last_state = std::mem::take(&mut *self.state.lock());
        if last_state == (State::Ending { keep: false }) {
            return Ok(());
        }
        // What came before a microphone was unplugged is kept too.
        let is_silent = take.loudest < SILENCE;
        if !is_silent {
            let bytes = wav(&take.samples, take.rate).map_err(refusal)?;
            drafts.attach(window, chat, vec![Incoming::Bytes { name: "Recording.wav".into(), bytes }])?;
        }
        match listened {
            Err(cause) => Err(refusal(format!("Could not record from the microphone: {cause}"))),
            Ok(()) if is_silent => Err(refusal(
                "The microphone gave only silence. Check that it is not muted, and that Bezel may use it.",
            )),
            Ok(()) => Ok(()),
        }
    }

    pub fn end(&self, keep: bool) {
        let mut state = self.state.lock();
        if *state == State::On {
            *state = State::Ending { keep };
        }
    }

    /// Returns once any recording that is being made is in its draft.
    pub fn end_and_wait(&self) {
        self.end(true);
        drop(self.busy.try_lock_for(LONGEST_WAIT_AT_CLOSE));
    }

    fn listen(&self, window: &Window, take: &mut Take) -> std::io::Result<()> {
        let (mut level, mut shown) = (0.0_f32, Instant::now());
        window.host.listen(&mut |more, rate| {
            for &sample in more {
                level = level.max(sample.abs());
                take.samples.push((sample * f32::from(i16::MAX)) as i16);
            }
            take.rate = rate;
            take.loudest = take.loudest.max(level);
            if shown.elapsed() >= SHOW_EVERY {
                let seconds = take.samples.len() as f32 / rate as f32;
                window.emit(Event::Recording { seconds, level, silent: take.loudest < SILENCE });
                level = 0.0;
                shown = Instant::now();
            }
            let has_room = take.samples.len() < LONGEST_SECONDS * rate as usize;
            if has_room && *self.state.lock() == State::On {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })
    }
}

pub(crate) fn wav(samples: &[i16], sample_rate: u32) -> hound::Result<Vec<u8>> {
    let format = WavSpec { channels: 1, sample_rate, bits_per_sample: 16, sample_format: SampleFormat::Int };
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = WavWriter::new(&mut bytes, format)?;
    for &sample in samples {
        writer.write_sample(sample)?;
    }
    writer.finalize()?;
    Ok(bytes.into_inner())
}
