//! Recording from a window's microphone into a draft.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Drafts;
use super::incoming::refusal;
use super::take::Take;
use super::tickets::Ticket;
use crate::chats::{Arrival, ChatId};
use crate::error::{Error, ErrorCode, Result};
use crate::events::Event;
use crate::windows::Window;

const NAME: &str = "Recording.wav";
/// A recording that was forgotten ends here, and is kept.
const LONGEST_SECONDS: f32 = 30.0 * 60.0;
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
    /// The latest recording that was discarded, while that can be undone.
    discarded: Mutex<Option<Arrival>>,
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
        let heard = begin(drafts, chat).map(|(ticket, take)| (ticket, self.listen(window, take)));
        let last_state = std::mem::take(&mut *self.state.lock());
        let (ticket, (is_silent, listened)) = heard?;
        let is_discarded = last_state == State::Ending { keep: false };
        if is_discarded || is_silent {
            let forgotten =
                drafts.chats.store_of(chat).and_then(|store| store.forget_arrival(ticket.arrival.id));
            drafts.return_ticket(&ticket);
            forgotten?;
        }
        if is_discarded {
            return remove(drafts, self.discarded.lock().replace(ticket.arrival));
        }
        if is_silent {
            remove(drafts, Some(ticket.arrival))?;
            return listened.and(Err(refusal(
                "The microphone gave only silence. Check that it is not muted, and that Bezel may use it.",
            )));
        }
        // What came before a microphone was unplugged, or the disk was full, is kept too.
        attach(window, drafts, ticket);
        listened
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

    /// Attaches the recording that was discarded last, to the draft that it was made for.
    pub fn restore(&self, window: &Window, drafts: &Drafts) -> Result<()> {
        let mut discarded = self.discarded.lock();
        let Some(arrival) = discarded.clone() else {
            return Err(Error::new(ErrorCode::NotFound, "That recording no longer exists."));
        };
        let ticket = drafts.issue_ticket_to_record(arrival)?;
        *discarded = None;
        drop(discarded);
        attach(window, drafts, ticket);
        Ok(())
    }

    /// Erases the recording that was discarded last.
    pub fn purge(&self, drafts: &Drafts) -> Result<()> {
        remove(drafts, self.discarded.lock().take())
    }

    /// Gives whether all was silence, and what went wrong.
    fn listen(&self, window: &Window, mut take: Take) -> (bool, Result<()>) {
        let (mut level, mut loudest, mut shown) = (0.0_f32, 0.0_f32, Instant::now());
        let mut written = Ok(());
        let listened = window.host.listen(&mut |more, rate| {
            level = more.iter().fold(level, |level, sample| level.max(sample.abs()));
            loudest = loudest.max(level);
            written = take.push(more, rate);
            if written.is_ok() && shown.elapsed() >= SHOW_EVERY {
                // Saving comes first, so that a crash never loses a second that was seen to pass.
                written = take.save();
                window.emit(Event::Recording { seconds: take.seconds(), level, silent: loudest < SILENCE });
                (level, shown) = (0.0, Instant::now());
            }
            if written.is_ok() && take.seconds() < LONGEST_SECONDS && *self.state.lock() == State::On {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        let written = written.and_then(|()| take.save()).map_err(Error::file("write", NAME.as_ref()));
        let listened =
            listened.map_err(|cause| refusal(format!("Could not record from the microphone: {cause}")));
        (loudest < SILENCE, listened.and(written))
    }
}

fn begin(drafts: &Drafts, chat: ChatId) -> Result<(Ticket, Take)> {
    // The store is opened first, since that clears away what is staged.
    drafts.chats.store_of(chat)?.chat(chat)?;
    let (file, copy) =
        drafts.attachments.files_of(chat).stage_empty().map_err(Error::file("write", NAME.as_ref()))?;
    let arrival =
        Arrival { chat, name: NAME.into(), copy: Some(copy), is_recording: true, ..Arrival::default() };
    Ok((drafts.issue_ticket_to_record(arrival)?, Take::new(file)))
}

fn attach(window: &Window, drafts: &Drafts, ticket: Ticket) {
    drafts.stop_listening(&ticket);
    drafts.attach_staged(window, vec![ticket]);
}

fn remove(drafts: &Drafts, recording: Option<Arrival>) -> Result<()> {
    recording.map_or(Ok(()), |recording| drafts.clear_up(&recording, None))
}
