//! What the engine is asked.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Attachment, AttachmentKind, Penalties, Sampling};

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// The whole conversation. Whatever the engine has read before is not read again.
    pub messages: Vec<Message>,
    /// Lets the model think before it answers, if it can.
    pub think: bool,
    /// The default is the checkpoint's.
    pub sampling: Option<Sampling>,
    /// Tokens that are less likely than this share of the likeliest are not drawn. 0, the default, is no limit.
    pub min_p: f32,
    pub penalties: Penalties,
    /// The default is random.
    pub seed: Option<u64>,
    /// Counts the thought too. The default is the rest of the context.
    pub max_tokens: Option<usize>,
    /// The most tokens that a picture may take. The default is the checkpoint's.
    pub image_tokens: Option<usize>,
    /// An unfinished answer to go on with. Only what follows it is sent back.
    pub resume: Option<Partial>,
    /// How many of the likeliest ids to report for each token.
    pub logprobs: usize,
    /// The answer ends before the first of these texts.
    pub stop: Vec<String>,
    /// Added to these ids' logits, from -100 to 100. No bias lifts the ban on placeholders.
    pub logit_bias: Vec<(u32, f32)>,
    /// Names the conversation. A long one's cache is then kept under
    /// [`LoadOptions::cache_dir`](crate::LoadOptions::cache_dir) too, until it is forgotten.
    pub chat: Option<String>,
    pub priority: Priority,
}

impl Request {
    pub fn new(messages: Vec<Message>) -> Self {
        Self {
            messages,
            think: false,
            sampling: None,
            min_p: 0.0,
            penalties: Penalties::default(),
            seed: None,
            max_tokens: None,
            image_tokens: None,
            resume: None,
            logprobs: 0,
            stop: Vec::new(),
            logit_bias: Vec::new(),
            chat: None,
            priority: Priority::default(),
        }
    }

    /// The tokens that a prompt should leave free: a quarter of the context, up to [`Request::max_tokens`].
    pub fn answer_room(&self, context: usize) -> usize {
        const ENOUGH: usize = 4096;
        (context / 4).min(self.max_tokens.unwrap_or(ENOUGH))
    }
}

/// Whether someone is watching a request, as is the default. Those that are watched are served first.
/// Clones share one flag, which may change at any time.
#[derive(Debug, Clone, Default)]
pub struct Priority {
    is_hidden: Arc<AtomicBool>,
}

impl Priority {
    pub fn set_visible(&self, is_visible: bool) {
        self.is_hidden.store(!is_visible, Ordering::Relaxed);
    }

    pub fn is_visible(&self) -> bool {
        !self.is_hidden.load(Ordering::Relaxed)
    }
}

/// The start of an answer. With no text, the thought is taken to be unfinished.
#[derive(Debug, Clone, Default)]
pub struct Partial {
    pub thought: String,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    System,
    User,
    Assistant,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Part {
    /// Always read as ordinary characters, even where it spells a control token.
    Text(String),
    Attachment(Attachment),
}

#[derive(Debug, Clone)]
pub struct Message {
    pub(crate) role: Role,
    pub(crate) content: Content,
}

/// Chat templates tell a string from a list with one text in it, so the two are kept apart.
#[derive(Debug, Clone)]
pub(crate) enum Content {
    Text(String),
    Parts(Vec<Part>),
}

impl Message {
    /// A request with more attachments in one message is refused.
    pub const MOST_FILES: usize = 50;

    /// A message of exactly these parts, in this order.
    pub fn new(role: Role, parts: Vec<Part>) -> Self {
        Self { role, content: Content::Parts(parts) }
    }

    pub fn text(role: Role, text: impl Into<String>) -> Self {
        Self { role, content: Content::Text(text.into()) }
    }

    pub fn system(text: impl Into<String>) -> Self {
        Self::text(Role::System, text)
    }

    pub fn assistant(text: impl Into<String>) -> Self {
        Self::text(Role::Assistant, text)
    }

    /// Sounds go after the text and the other attachments before it, as Google advises.
    pub fn user(text: impl Into<String>, attachments: impl IntoIterator<Item = Attachment>) -> Self {
        let (after, before): (Vec<_>, Vec<_>) =
            attachments.into_iter().partition(|attachment| attachment.kind() == AttachmentKind::Audio);
        let before = before.into_iter().map(Part::Attachment);
        let after = after.into_iter().map(Part::Attachment);
        Self::new(Role::User, before.chain([Part::Text(text.into())]).chain(after).collect())
    }

    pub fn role(&self) -> Role {
        self.role
    }

    /// The bytes of its own text, without that of any attached document.
    pub fn text_len(&self) -> usize {
        self.texts().map(str::len).sum()
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        let whole = if let Content::Text(text) = &self.content { Some(text) } else { None };
        let listed = self
            .parts()
            .iter()
            .filter_map(|part| if let Part::Text(text) = part { Some(text) } else { None });
        whole.into_iter().chain(listed).map(String::as_str)
    }

    /// None for a message that is one string.
    pub(crate) fn parts(&self) -> &[Part] {
        match &self.content {
            Content::Text(_) => &[],
            Content::Parts(parts) => parts,
        }
    }

    pub(crate) fn attachments(&self) -> impl Iterator<Item = &Attachment> {
        self.parts()
            .iter()
            .filter_map(|part| if let Part::Attachment(file) = part { Some(file) } else { None })
    }
}
