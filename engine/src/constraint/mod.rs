//! Which tokens may come next in an answer that must fit a schema or a pattern, or must be a call.

mod call;
mod grammars;
mod matcher;
#[cfg(test)]
mod tests;
mod translation;

pub(crate) use llguidance::toktrie::SimpleVob as TokenSet;

pub(crate) use self::call::CallMatcher;
pub(crate) use self::grammars::Grammars;
pub(crate) use self::matcher::Matcher;
use crate::error::{Error, Result};

/// What an answer may hold besides thoughts and calls.
pub(crate) enum Text {
    Any,
    Matching(Box<Matcher>),
    None,
}

/// The calls that an answer may hold.
pub(crate) struct Calls {
    pub markers: [u32; 2],
    /// Copied for each. `None` leaves them free.
    pub matcher: Option<CallMatcher>,
}

enum Phase {
    Start { may_think: bool },
    Thought,
    Text,
    Call(Option<Box<CallMatcher>>),
    AfterCall,
}

pub(crate) struct Constraint {
    text: Text,
    calls: Option<Calls>,
    thought_markers: Option<[u32; 2]>,
    stops: Vec<u32>,
    vocabulary_size: usize,
    phase: Phase,
}

/// Whether an answer may have a thought, which is free, before the part that is not.
#[derive(Clone, Copy)]
pub(crate) enum Thinking {
    Off,
    Allowed([u32; 2]),
    /// The prompt has opened it.
    Begun([u32; 2]),
}

impl Constraint {
    pub fn new(
        text: Text,
        calls: Option<Calls>,
        thinking: Thinking,
        stops: &[u32],
        vocabulary_size: usize,
    ) -> Self {
        let (phase, thought_markers) = match thinking {
            _ if matches!(text, Text::Any) => (Phase::Text, None),
            Thinking::Off => (Phase::Start { may_think: false }, None),
            Thinking::Allowed(markers) => (Phase::Start { may_think: true }, Some(markers)),
            Thinking::Begun(markers) => (Phase::Thought, Some(markers)),
        };
        Self { text, calls, thought_markers, stops: stops.to_vec(), vocabulary_size, phase }
    }

    /// `None` is every token.
    pub fn allowed(&mut self) -> Result<Option<TokenSet>> {
        let open_call = self.calls.as_ref().map(|calls| calls.markers[0]);
        let close_call = self.calls.as_ref().map(|calls| calls.markers[1]);
        let nothing = || TokenSet::alloc(self.vocabulary_size);
        let (mut allowed, markers, may_stop) = match (&mut self.phase, &mut self.text) {
            (Phase::Call(Some(call)), _) => match call.is_complete() {
                true => (nothing(), [close_call, None], false),
                false => (call.allowed()?, [None, None], false),
            },
            (Phase::Call(None), _) | (_, Text::Any) => return Ok(None),
            (Phase::Thought, _) => (TokenSet::alloc_ones(self.vocabulary_size), [None, None], false),
            (Phase::Start { may_think }, text) => {
                let open_thought = self.thought_markers.filter(|_| *may_think).map(|[open, _]| open);
                let allowed = if let Text::Matching(matcher) = text { matcher.allowed()? } else { nothing() };
                (allowed, [open_thought, open_call], false)
            }
            (Phase::Text, Text::Matching(matcher)) => {
                (matcher.allowed()?, [None, None], matcher.is_complete())
            }
            (Phase::AfterCall, _) | (Phase::Text, Text::None) => (nothing(), [open_call, None], true),
        };
        for id in markers.into_iter().flatten() {
            allowed.allow_token(id);
        }
        for &id in self.stops.iter().filter(|&&id| (id as usize) < self.vocabulary_size) {
            allowed.set(id as usize, may_stop);
        }
        Ok(Some(allowed))
    }

    pub fn advance(&mut self, id: u32) -> Result<()> {
        let is =
            |markers: Option<[u32; 2]>| markers.map_or([false; 2], |pair| pair.map(|marker| marker == id));
        let [opens_thought, closes_thought] = is(self.thought_markers);
        let [opens_call, closes_call] = is(self.calls.as_ref().map(|calls| calls.markers));
        match (&mut self.phase, &mut self.text) {
            _ if self.stops.contains(&id) => {}
            _ if opens_call => {
                let matcher = self.calls.as_ref().and_then(|calls| calls.matcher.as_ref());
                self.phase = Phase::Call(matcher.map(|matcher| matcher.duplicate().into()));
            }
            (Phase::Call(_), _) if closes_call => self.phase = Phase::AfterCall,
            (Phase::Call(Some(call)), _) => call.advance(id)?,
            (Phase::Start { .. }, _) if opens_thought => self.phase = Phase::Thought,
            (Phase::Thought, _) if closes_thought => self.phase = Phase::Start { may_think: false },
            (Phase::Call(None) | Phase::Thought, _) | (_, Text::Any) => {}
            (_, Text::Matching(matcher)) => {
                matcher.advance(id)?;
                self.phase = Phase::Text;
            }
            (_, Text::None) => {
                return Err(Error::Tools("an answer with text cannot become a forced call".into()));
            }
        }
        Ok(())
    }
}
