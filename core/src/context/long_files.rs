//! Which files are too long or too slow to be read whole, and how each is read.

use bezel_engine::{Attachment, Cancel, Engine, Message, Part, Reading, Request};
use serde::Serialize;
use ts_rs::TS;

use super::{Context, Question};
use crate::ask;
use crate::chats::Attached;
use crate::sources::{self, MOST_PASSAGE_TOKENS, USUAL_NOTE_TOKENS, Way};
use crate::speeds::{Speed, Work};

/// A text that takes longer is searched, unless the question is about all of it.
const MOST_SECONDS_UNASKED: f64 = 120.0;
/// What files that are read whole leave for the answer: an eighth of the context, up to this.
const LEAST_ANSWER_TOKENS: usize = 1024;

/// The choice on a chip.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub(crate) struct LongFile {
    attachment: i64,
    way: Way,
    choices: Vec<WayCost>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub(crate) struct WayCost {
    way: Way,
    /// Until the answer begins, once this machine's speed is known.
    seconds: Option<u32>,
}

impl Context {
    /// Gives a way to each long file of a question, or of its project, that has none.
    pub fn choose_ways(
        &self,
        engine: &Engine,
        question: &mut Question,
        project_files: &mut [Attached],
        cancel: &Cancel,
    ) {
        let (text, own) = (&question.content.text, question.content.attachments.len());
        let mut files = Vec::new();
        for (index, attached) in question.content.attachments.iter_mut().chain(project_files).enumerate() {
            // Whatever is wrong with a file is told when the question is loaded.
            if attached.is_read_whole()
                && let Ok(file) = self.open(engine, attached, cancel)
            {
                files.push((attached, file, index < own));
            }
        }
        let is_open =
            |attached: &Attached, file: &Attachment| attached.way.is_none() && Way::Parts.suits(file);
        if !files.iter().any(|(attached, file, _)| is_open(attached, file)) {
            return;
        }

        let context = engine.info().context;
        let message =
            |is_own| Message::user("", files.iter().filter(|it| it.2 == is_own).map(|it| it.1.clone()));
        let together = Request::new(vec![message(false), Message::assistant(""), message(true)]);
        let needed = ask::tokens_beyond_empty(engine, &together) + ask::tokens_of_text(engine, text);
        let excess = (needed + LEAST_ANSWER_TOKENS.min(context / 8)).saturating_sub(context);
        let speed = self.speed(engine);
        let is_slow = |tokens: usize| {
            speed.seconds_for(Work::Text, tokens as f64).is_some_and(|it| it > MOST_SECONDS_UNASKED)
        };
        if excess == 0 && !is_slow(needed) {
            return;
        }

        let size = |(attached, file, _): &(&mut Attached, _, _)| {
            if is_open(attached, file) { ask::tokens_of_file(engine, file) } else { 0 }
        };
        let tokens: Vec<_> = files.iter().map(size).collect();
        let too_long = sources::largest_beyond(&tokens, excess);
        for (index, (attached, file, is_own)) in files.into_iter().enumerate() {
            // A project's files are read once for all of its chats, and an answer goes on as it began.
            let may_be_spared = is_own && question.begun.parts.is_empty() && file.has_text();
            if too_long.contains(&index) {
                attached.way = Some(Way::instead_of_whole(&file, text));
            } else if may_be_spared && is_slow(tokens[index]) {
                attached.way = Some(if sources::wants_everything(text) { Way::Whole } else { Way::Passages });
            }
        }
    }

    /// `None` for a file that has no way, and so is not long.
    pub(super) fn long_file(&self, engine: &Engine, attached: &Attached) -> Option<LongFile> {
        let (way, file) = (attached.way?, self.open(engine, attached, &Cancel::new()).ok()?);
        let (tokens, context, speed) =
            (ask::tokens_of_file(engine, &file), engine.info().context, self.speed(engine));
        let reading = |tokens: usize| speed.seconds_for(Work::Text, tokens as f64);
        let all = match file.duration() {
            Some(length) => speed.seconds_for(Work::Transcribing, length.as_secs_f64()),
            None if file.has_text() => reading(tokens),
            None => speed.seconds_for(Work::Media, tokens as f64),
        };
        let seconds = |way| match way {
            Way::Whole => all,
            Way::Passages => {
                let embedding =
                    self.folders.embedders.in_use().map_or(0.0, |it| it.seconds_for(text_bytes(&file)));
                Some(embedding + reading(tokens.min(MOST_PASSAGE_TOKENS))?)
            }
            Way::Parts => {
                let notes = sources::count_parts(tokens, context) * USUAL_NOTE_TOKENS;
                Some(all? + speed.seconds_for(Work::Writing, notes as f64)? + reading(notes)?)
            }
        };
        let is_possible = |choice: &Way| choice.suits(&file) && (*choice != Way::Whole || tokens < context);
        let choices = [Way::Whole, Way::Passages, Way::Parts].into_iter().filter(is_possible);
        let choices = choices.map(|way| WayCost { way, seconds: seconds(way).map(|it| it.round() as u32) });
        Some(LongFile { attachment: attached.id, way, choices: choices.collect() })
    }

    fn speed(&self, engine: &Engine) -> Speed {
        self.models.loaded().map(|model| self.models.speeds.of(&model.name, engine)).unwrap_or_default()
    }
}

fn text_bytes(file: &Attachment) -> usize {
    let parts = Reading::of(file).sections.into_iter().flat_map(|section| section.parts);
    parts.map(|part| if let Part::Text(text) = part { text.len() } else { 0 }).sum()
}
