//! What comes before an answer from folders and long files, and the checks that come after it.

use std::time::Instant;

use super::rounds::Rounds;
use crate::chats::Part;
use crate::error::Result;
use crate::events::Wait;
use crate::sources::{Gathered, Progress, Way};

impl Rounds {
    /// Each note is saved as it is taken, so that the reading goes on from there after a stop.
    pub(super) fn gather_sources(&mut self) -> Result<()> {
        let (engine, cancel) = (&self.job.model.engine, &self.job.guard.cancel);
        if !self.context.needs_sources(engine, &self.question, cancel)? {
            return Ok(());
        }
        self.stream.wait_for(Wait::Searching);
        let mut clock = Clock::default();
        let mut on_progress = |progress| {
            let (wait, done, total) = match progress {
                Progress::Noted(note) => {
                    clock.has_worked = true;
                    return self.stream.add(Part::Note { note });
                }
                Progress::Embedding { done, total } => {
                    clock.has_worked = true;
                    (Wait::Searching, done, total)
                }
                Progress::Noting { done, total, are_notes: false } => (Wait::Noting, done, total),
                Progress::Noting { done, total, are_notes: true } => (Wait::Combining, done, total),
            };
            self.stream.show_progress(wait, done, total, clock.seconds_left(done, total));
        };
        let Gathered { passages, notices } =
            self.context.gather(engine, &self.question, cancel, &mut on_progress)?;
        for text in notices {
            self.stream.add(Part::Notice { text });
        }
        self.stream.add(Part::Sources { sources: passages });
        self.question.begun.parts = self.stream.parts().clone();
        Ok(())
    }

    /// Only of files that could have been read in another way.
    pub(super) fn tell_of_whole_files(&mut self) {
        let is_new = self.stream.parts().is_empty();
        for attached in &self.question.content.attachments {
            if is_new && attached.way == Some(Way::Whole) {
                self.stream.add(Part::Notice { text: format!("{} was read whole.", attached.name) });
            }
        }
    }

    pub(super) fn check_answer(&mut self) {
        let parts = self.stream.parts();
        let checks = parts.sources().map(|passages| {
            self.context.check(&self.job.model.engine, &self.question, &parts.text(), passages)
        });
        if let Some(checks) = checks.filter(|checks| !checks.is_empty()) {
            self.stream.add(Part::Checks { checks });
        }
    }
}

/// Times steps that are alike. Those that were taken before a stop pass at once, and do not count.
#[derive(Default)]
struct Clock {
    since: Option<(Instant, usize)>,
    has_worked: bool,
}

impl Clock {
    fn seconds_left(&mut self, done: usize, total: usize) -> Option<u32> {
        let has_worked = std::mem::take(&mut self.has_worked);
        match self.since.filter(|&(_, then)| has_worked && then < done) {
            Some((since, then)) => {
                Some((since.elapsed().as_secs_f64() * (total - done) as f64 / (done - then) as f64) as u32)
            }
            None => {
                self.since = Some((Instant::now(), done));
                None
            }
        }
    }
}
