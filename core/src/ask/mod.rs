//! The one way to ask. The window, the CLI and the API each turn their input into a [`Conversation`] and a
//! [`Preset`], and [`request`] makes the engine's request from those.

mod detail;
mod fit;
mod openai;
mod preset;
mod sizes;
#[cfg(test)]
mod tests;

use bezel_engine::{Engine, Message, Partial, Request, Role};

pub use detail::Detail;
pub(crate) use detail::{IMAGE_BUDGETS, MARKUP};
pub(crate) use fit::{Fitted, fit, spare_tokens};
pub use openai::{OpenAiCall, OpenAiTool};
pub use preset::{Limits, Overflow, Preset};

pub(crate) use sizes::{tokens_beyond_empty, tokens_of_file, tokens_of_text};

use crate::error::{Error, ErrorCode};

/// No token is longer, so more text than this for each cannot fit, and is refused without being tokenised.
const MOST_BYTES_A_TOKEN: usize = 64;

/// What has been said, up to the message to be answered.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Conversation {
    pub messages: Vec<Message>,
    /// An unfinished answer to go on with.
    pub resume: Option<Partial>,
    /// As [`Request::chat`].
    pub chat: Option<String>,
    /// How many turns came before `messages`, and were too far back to be worth loading.
    pub(crate) earlier_turns: usize,
    /// Shown before `messages`, however many of those are left out.
    pub(crate) pinned: Vec<Message>,
    /// As [`Request::raw`].
    pub(crate) raw: bool,
}

impl Conversation {
    pub fn new(messages: Vec<Message>) -> Self {
        Self { messages, ..Self::default() }
    }

    /// Puts `preface` directly before the words of the last question.
    #[doc(hidden)]
    pub fn prepend_to_question(&mut self, preface: &str) {
        if let Some(question) = self.messages.iter_mut().rfind(|message| message.role() == Role::User) {
            question.prepend(preface);
        }
    }
}

/// Why there is no request.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// `field` is named as in [`Preset`].
    #[error("{field}: {cause}")]
    Invalid { field: &'static str, cause: String },
    /// Told by its length in bytes, without counting its tokens.
    #[error("the text is far longer than the context of {context} tokens")]
    FarTooLong { context: usize },
    #[error(transparent)]
    Engine(#[from] bezel_engine::Error),
}

/// A pure function of its arguments: it decodes, stores and evicts nothing, and asks `engine` only for sizes.
pub fn request(conversation: &Conversation, preset: &Preset, engine: &Engine) -> Result<Request, Refusal> {
    let context = engine.info().context;
    match preset.overflow {
        // The engine refuses what does not fit as it lays the prompt out, so counting here would do that twice.
        Overflow::Refuse => assemble(&conversation.messages, conversation, preset, engine),
        Overflow::DropOldestTurns => match fit(conversation, preset, engine)? {
            Fitted { request, tokens, .. } if tokens < context => Ok(request),
            Fitted { tokens, .. } => Err(bezel_engine::Error::ContextFull { needed: tokens, context }.into()),
        },
    }
}

/// Refuses text that cannot fit however it is tokenised.
pub(crate) fn check_length(text_bytes: usize, context: usize) -> Result<(), Refusal> {
    if text_bytes / MOST_BYTES_A_TOKEN > context { Err(Refusal::FarTooLong { context }) } else { Ok(()) }
}

/// The request that shows the model these of the conversation's messages.
fn assemble(
    shown: &[Message],
    conversation: &Conversation,
    preset: &Preset,
    engine: &Engine,
) -> Result<Request, Refusal> {
    let model = engine.info();
    preset.check()?;
    let mut messages = Vec::new();
    if !preset.system_prompt.trim().is_empty() {
        messages.push(Message::system(preset.system_prompt.trim()));
    }
    messages.extend_from_slice(&conversation.pinned);
    messages.extend_from_slice(shown);
    let tools = preset.tools.iter().map(|tool| tool.description.len() + tool.parameters.to_string().len());
    check_length(messages.iter().map(Message::text_len).chain(tools).sum(), model.context)?;

    let mut request = Request::new(messages);
    request.raw = conversation.raw;
    request.think = match &conversation.resume {
        // An answer goes on as it began.
        Some(begun) => !begun.thought.is_empty(),
        None => preset.think,
    };
    request.resume.clone_from(&conversation.resume);
    request.chat.clone_from(&conversation.chat);
    request.sampling = Some(preset.sampling(model.sampling));
    request.min_p = preset.min_p.unwrap_or_default();
    request.penalties = preset.penalties();
    request.seed = preset.seed;
    request.max_tokens = preset.max_tokens;
    request.image_tokens = preset.image_tokens;
    request.logprobs = preset.logprobs;
    request.stop.clone_from(&preset.stop);
    request.logit_bias.clone_from(&preset.logit_bias);
    request.schema.clone_from(&preset.schema);
    request.pattern.clone_from(&preset.pattern);
    request.tools.clone_from(&preset.tools);
    request.tool_choice.clone_from(&preset.tool_choice);
    request.single_tool_call = preset.single_tool_call;
    request.keep_thoughts = preset.keep_thoughts;
    Ok(request)
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Invalid { .. } => Self::new(ErrorCode::Invalid, refusal),
            Refusal::FarTooLong { .. } => Self::new(ErrorCode::ContextFull, refusal),
            Refusal::Engine(error) => error.into(),
        }
    }
}
