//! Turns generated ids into whole characters, with the thought, the answer and calls apart.

#[cfg(test)]
mod call_tests;
mod stop_sequences;

use std::sync::Arc;

pub(crate) use self::stop_sequences::StopSequences;
use crate::Event;
use crate::prompt::{THOUGHT_LABEL, Vocabulary};
use crate::tools::{CallReader, Markers, Symbol};

/// Ids that still end in half a character after this many never will make one.
const MAX_PENDING_IDS: usize = 32;

enum Channel {
    Answer,
    /// The start of a thought, for as long as it may turn out to be the label.
    Label(String),
    Thought,
    /// Held until it is whole, and then read once.
    Call(Vec<Symbol>),
}

pub(crate) struct Detokenizer {
    vocabulary: Arc<Vocabulary>,
    channel: Channel,
    /// Ids whose text ends inside a character.
    pending: Vec<u32>,
    /// Without it, the markers of a call mean nothing.
    calls: Option<CallReader>,
    markers: Option<Markers>,
}

impl Detokenizer {
    /// Starts in the channel that `prompt` ends in.
    pub fn after(prompt: &[u32], vocabulary: Arc<Vocabulary>) -> Self {
        let last_control = prompt.iter().rposition(|&id| vocabulary.is_control(id)).unwrap_or(prompt.len());
        let mut detokenizer =
            Self { vocabulary, channel: Channel::Answer, pending: Vec::new(), calls: None, markers: None };
        for &id in &prompt[last_control..] {
            detokenizer.push(id);
        }
        detokenizer
    }

    pub fn reading_calls(mut self, reader: CallReader) -> Self {
        if reader.reads_json {
            self.channel = Channel::Call(Vec::new());
        }
        Self { calls: Some(reader), markers: self.vocabulary.tool_markers(), ..self }
    }

    pub fn is_in_thought(&self) -> bool {
        matches!(self.channel, Channel::Label(_) | Channel::Thought)
    }

    pub fn is_in_call(&self) -> bool {
        matches!(self.channel, Channel::Call(_))
    }

    /// Markers are known by their ids alone, and no control token is ever shown.
    pub fn push(&mut self, id: u32) -> Option<Event> {
        if self.vocabulary.is_control(id) {
            // Every character of a call counts, as its schema may give a string's length.
            let rest = self.flush(self.is_in_call());
            // A call's text is held, so at most one of these is an event.
            return rest.or(self.follow_marker(id));
        }
        self.pending.push(id);
        let text = self.vocabulary.decode(&self.pending);
        if text.ends_with(char::REPLACEMENT_CHARACTER) && self.pending.len() < MAX_PENDING_IDS {
            return None;
        }
        self.pending.clear();
        self.route(text)
    }

    /// What is still held back, less any half of a character.
    pub fn finish(&mut self) -> Option<Event> {
        self.flush(false)
    }

    fn flush(&mut self, keeps_replacements: bool) -> Option<Event> {
        let text = self.vocabulary.decode(&std::mem::take(&mut self.pending));
        self.route(
            text.trim_end_matches(|c| c == char::REPLACEMENT_CHARACTER && !keeps_replacements).to_owned(),
        )
    }

    /// Reads the call under way, if there is one.
    pub fn end_call(&mut self) -> Option<Event> {
        let (Channel::Call(symbols), Some(reader)) = (&self.channel, &self.calls) else { return None };
        let event = reader.read(symbols).map_or_else(Event::MalformedCall, Event::ToolCall);
        self.channel = Channel::Answer;
        Some(event)
    }

    fn follow_marker(&mut self, id: u32) -> Option<Event> {
        match (&mut self.channel, self.markers, self.vocabulary.thought_markers()) {
            // It also ends a thought, or a call, that was not closed.
            (_, Some(markers), _) if id == markers.call[0] => {
                let unclosed = self.end_call();
                self.channel = Channel::Call(Vec::new());
                return unclosed;
            }
            (_, Some(markers), _) if id == markers.call[1] => return self.end_call(),
            (Channel::Call(symbols), Some(markers), _) if id == markers.quote => symbols.push(Symbol::Quote),
            (Channel::Call(_), ..) => {}
            (_, _, Some([open, _])) if id == open => self.channel = Channel::Label(String::new()),
            (_, _, Some([_, close])) if id == close => self.channel = Channel::Answer,
            _ => {}
        }
        None
    }

    fn route(&mut self, mut text: String) -> Option<Event> {
        if let Channel::Call(symbols) = &mut self.channel {
            symbols.extend(text.chars().map(Symbol::Char));
            return None;
        }
        if let Channel::Label(start) = &mut self.channel {
            start.push_str(&text);
            if THOUGHT_LABEL.starts_with(start.as_str()) {
                return None;
            }
            text = start.strip_prefix(THOUGHT_LABEL).unwrap_or(start).to_owned();
            self.channel = Channel::Thought;
        }
        match self.channel {
            _ if text.is_empty() => None,
            Channel::Answer => Some(Event::Text(text)),
            _ => Some(Event::Thought(text)),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{seeded, vocabulary};

    /// The thought and the answer, and the pieces that they came in.
    fn read(vocabulary: &Arc<Vocabulary>, prompt: &str, ids: &[u32]) -> (String, String) {
        let mut detokenizer = Detokenizer::after(&vocabulary.encode_marked_up(prompt), vocabulary.clone());
        let mut events: Vec<Event> = ids.iter().filter_map(|&id| detokenizer.push(id)).collect();
        events.extend(detokenizer.finish());
        let (mut thought, mut answer) = (String::new(), String::new());
        for event in events {
            match event {
                Event::Thought(text) => thought += &text,
                Event::Text(text) => answer += &text,
                other => panic!("{other:?}"),
            }
        }
        (thought, answer)
    }

    #[test]
    fn thought_and_answer_stay_apart() {
        let vocabulary = Arc::new(vocabulary("edge"));
        for (prompt, generated, thought, answer) in [
            ("<|turn>model\n", "<|channel>thought\nHm.<channel|>Yes.<turn|>", "Hm.", "Yes."),
            ("<|turn>model\n", "<|channel>thought\nStopped in mid", "Stopped in mid", ""),
            ("<|turn>model\n", "<|channel>thou", "", ""),
            ("<|turn>model\n", "<|channel>No label.<channel|>Yes.", "No label.", "Yes."),
            ("<|turn>model\n", "thought\nis a word", "", "thought\nis a word"),
            ("<|turn>model\n<|channel>thought\n", "Opened.<channel|>Yes.", "Opened.", "Yes."),
            ("<|turn>model\n<|channel>", "thought\nOpened.", "Opened.", ""),
            ("<|turn>model\n<|channel>thought\nSo far", " and on", " and on", ""),
            ("<|turn>model\n<|channel>thought\n<channel|>", "Yes.<channel|><|think|> No.", "", "Yes. No."),
        ] {
            let got = read(&vocabulary, prompt, &vocabulary.encode_marked_up(generated));
            assert_eq!(got, (thought.to_owned(), answer.to_owned()), "{generated:?}");
        }
    }

    #[test]
    fn markers_spelled_in_characters_are_text() {
        let vocabulary = Arc::new(vocabulary("edge"));
        let text = "Write <|channel>thought\n to think.";
        assert_eq!(
            read(&vocabulary, "", &vocabulary.encode(text).unwrap()),
            (String::new(), text.to_owned())
        );
    }

    #[test]
    fn any_cut_of_the_stream_is_whole_characters() {
        let vocabulary = Arc::new(vocabulary("edge"));
        proptest!(seeded(60), |(text in "[a 👩‍🚀🎉é語\n]{1,12}")| {
            let ids = vocabulary.encode(&text).unwrap();
            prop_assert_eq!(&read(&vocabulary, "", &ids).1, &text);
            for cut in 0..ids.len() {
                prop_assert!(text.starts_with(&read(&vocabulary, "", &ids[..cut]).1));
            }
        });
    }
}
