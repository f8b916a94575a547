//! What the engine is asked.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Map, Value};

use crate::{Attachment, AttachmentKind, Penalties, Sampling, Tool, ToolCall, ToolChoice};

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// The whole conversation. Whatever the engine has read before is not read again.
    pub messages: Vec<Message>,
    /// Has the model go on with the messages' texts as they stand, with no template. It takes no attachment or tool.
    pub raw: bool,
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
    /// The answer ends before the first of these texts, unless it has a schema.
    pub stop: Vec<String>,
    /// Added to these ids' logits, from -100 to 100. No bias lifts the ban on placeholders.
    pub logit_bias: Vec<(u32, f32)>,
    /// A JSON Schema that the answer's text fits, if it ends with [`Finish::Stop`](crate::Finish::Stop). An object
    /// that lists its properties gets no others, unless it asks for them. The model is not shown the schema.
    pub schema: Option<Value>,
    /// A regular expression that the answer's whole text matches, if there is no schema. For `bezel-core`.
    #[doc(hidden)]
    pub pattern: Option<String>,
    /// Declared at the start of the prompt, so with other tools all of it is read again.
    pub tools: Vec<Tool>,
    pub tool_choice: ToolChoice,
    /// Ends the answer with its first call.
    pub single_tool_call: bool,
    /// Shows the model the thoughts that led to its calls even after the user has spoken again.
    pub keep_thoughts: bool,
    /// Names the conversation. A long one's cache is then kept under
    /// [`LoadOptions::cache_dir`](crate::LoadOptions::cache_dir) too, until it is forgotten.
    pub chat: Option<String>,
    pub priority: Priority,
}

impl Request {
    pub fn new(messages: Vec<Message>) -> Self {
        Self {
            messages,
            raw: false,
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
            schema: None,
            pattern: None,
            tools: Vec::new(),
            tool_choice: ToolChoice::Auto,
            single_tool_call: false,
            keep_thoughts: false,
            chat: None,
            priority: Priority::default(),
        }
    }

    /// The tokens that a prompt should leave free: a quarter of the context, up to [`Request::max_tokens`].
    pub fn answer_room(&self, context: usize) -> usize {
        const ENOUGH: usize = 4096;
        (context / 4).min(self.max_tokens.unwrap_or(ENOUGH))
    }

    pub(crate) fn thinks(&self) -> bool {
        self.think || self.resume.as_ref().is_some_and(|partial| !partial.thought.is_empty())
    }

    pub(crate) fn involves_tools(&self) -> bool {
        let is_tool_turn = |message: &Message| message.role == Role::Tool || !message.tool_calls.is_empty();
        !self.tools.is_empty() || self.messages.iter().any(is_tool_turn)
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
    /// See [`Message::tool_result`].
    Tool,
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
    pub(crate) thought: String,
    pub(crate) tool_calls: Vec<ToolCall>,
    /// Of the call that it is the result of.
    pub(crate) call_id: String,
}

/// Chat templates tell a string from a list with one text in it, so the two are kept apart.
#[derive(Debug, Clone)]
pub(crate) enum Content {
    Text(String),
    Parts(Vec<Part>),
    /// Only of a result.
    Fields(Map<String, Value>),
}

impl Message {
    /// A request with more attachments in one message is refused.
    pub const MOST_FILES: usize = 50;

    /// A message of exactly these parts, in this order.
    pub fn new(role: Role, parts: Vec<Part>) -> Self {
        Self::of(role, Content::Parts(parts))
    }

    pub fn text(role: Role, text: impl Into<String>) -> Self {
        Self::of(role, Content::Text(text.into()))
    }

    fn of(role: Role, content: Content) -> Self {
        Self { role, content, thought: String::new(), tool_calls: Vec::new(), call_id: String::new() }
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

    /// The result of a call in the assistant's message before it: text, and any pictures or other files. Results may
    /// come in any order, and with an empty id are taken in that of the calls. A call that gets none was cancelled.
    pub fn tool_result(call_id: impl Into<String>, parts: Vec<Part>) -> Self {
        Self { call_id: call_id.into(), ..Self::new(Role::Tool, parts) }
    }

    /// A [result](Message::tool_result) that is an object, which Gemma reads in its own syntax and not as a text.
    pub fn structured_tool_result(call_id: impl Into<String>, fields: Map<String, Value>) -> Self {
        Self { call_id: call_id.into(), ..Self::of(Role::Tool, Content::Fields(fields)) }
    }

    /// The calls that an assistant's message makes after its text.
    pub fn with_tool_calls(self, tool_calls: Vec<ToolCall>) -> Self {
        Self { tool_calls, ..self }
    }

    /// The thought before an assistant's calls, which the model is shown until the user speaks again.
    pub fn with_thought(self, thought: impl Into<String>) -> Self {
        Self { thought: thought.into(), ..self }
    }

    /// Puts `preface` directly before its first text.
    pub fn prepend(&mut self, preface: &str) {
        match &mut self.content {
            Content::Text(text) => text.insert_str(0, preface),
            Content::Parts(parts) => match parts.iter_mut().find(|part| matches!(part, Part::Text(_))) {
                Some(Part::Text(text)) => text.insert_str(0, preface),
                _ => parts.insert(0, Part::Text(preface.into())),
            },
            Content::Fields(_) => {}
        }
    }

    /// Takes out the attachments that `keep` refuses. It is given them in order.
    pub fn retain_attachments(&mut self, mut keep: impl FnMut(&Attachment) -> bool) {
        if let Content::Parts(parts) = &mut self.content {
            parts.retain(|part| if let Part::Attachment(file) = part { keep(file) } else { true });
        }
    }

    pub fn role(&self) -> Role {
        self.role
    }

    /// The bytes of its own text and calls, without that of any attached document.
    pub fn text_len(&self) -> usize {
        let json_len = |fields| serde_json::to_string(fields).map_or(0, |json| json.len());
        let calls = self.tool_calls.iter().map(|call| call.name.len() + json_len(&call.arguments));
        let fields = if let Content::Fields(fields) = &self.content { json_len(fields) } else { 0 };
        let thought = if self.tool_calls.is_empty() { 0 } else { self.thought.len() };
        self.texts().map(str::len).chain(calls).sum::<usize>() + fields + thought
    }

    /// What is written in it, without its attachments.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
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
            Content::Text(_) | Content::Fields(_) => &[],
            Content::Parts(parts) => parts,
        }
    }

    pub fn attachments(&self) -> impl Iterator<Item = &Attachment> {
        self.parts()
            .iter()
            .filter_map(|part| if let Part::Attachment(file) = part { Some(file) } else { None })
    }
}
