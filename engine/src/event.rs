//! What a generation sends back.

use std::time::Duration;

use crate::{Error, MalformedCall, ToolCall};

/// A generation ends with exactly one [`Event::Done`] or [`Event::Error`].
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// Work before the first token. `done` and `total` count tokens of the prompt when reading,
    /// layers of one attachment's encoder when encoding, seconds of sound when transcribing, and bytes when loading.
    Progress {
        stage: Stage,
        done: usize,
        total: usize,
    },
    /// Comes before each token's text, if [`Request::logprobs`](crate::Request::logprobs) were asked for.
    Token {
        id: u32,
        logprob: f32,
        likeliest: Vec<(u32, f32)>,
    },
    /// More of the thought, in whole characters.
    Thought(String),
    /// More of the answer, in whole characters.
    Text(String),
    /// A whole call, once the model has written all of it. An answer may have several.
    ToolCall(ToolCall),
    MalformedCall(MalformedCall),
    /// Something that the user should know, such as a change of device.
    Notice(String),
    Done(Completion),
    Error(Error),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Moving the model to another device, after one failed.
    Loading,
    /// Writing down a sound that is too long for the context.
    Transcribing,
    /// Turning a picture or a sound into tokens.
    Encoding,
    /// Reading the prompt.
    Reading,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finish {
    /// The model ended its turn.
    #[default]
    Stop,
    /// The token limit or the context was reached.
    Length,
    Cancelled,
    /// The model waits for the results of [`Completion::tool_calls`].
    ToolCalls,
}

#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Completion {
    pub finish: Finish,
    /// All the [`Event::Text`]s, joined.
    pub text: String,
    /// All the [`Event::Thought`]s, joined.
    ///
    /// After a tool's result, a model may answer inside the thought that the prompt opened for it. That text is then
    /// sent again at the end, as the answer, and this is empty.
    pub thought: String,
    /// All the [`Event::ToolCall`]s. One that the token limit cut off is not among them.
    pub tool_calls: Vec<ToolCall>,
    /// Which of [`Request::stop`](crate::Request::stop) ended the answer.
    pub stop_sequence: Option<String>,
    /// With attachments expanded to their placeholders.
    pub prompt_tokens: Vec<u32>,
    /// How many of the prompt's tokens were in the cache already.
    pub reused_tokens: usize,
    /// The generated ids, the stop token included.
    pub tokens: Vec<u32>,
    /// How many of those are the thought's.
    pub thought_tokens: usize,
    /// For each token, the best [`Request::logprobs`](crate::Request::logprobs) ids with their
    /// log-probabilities, best first: after the ban on placeholders and before a schema's mask, penalties and
    /// temperature.
    pub logprobs: Vec<Vec<(u32, f32)>>,
    pub drafts: Drafts,
    pub timings: Timings,
}

/// How many tokens were speculated, and how many of those the model then chose.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Drafts {
    pub proposed: usize,
    pub accepted: usize,
}

#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Timings {
    pub encode: Duration,
    pub prefill: Duration,
    /// From the first token to the last.
    pub decode: Duration,
}
