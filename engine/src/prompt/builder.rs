use std::sync::Arc;

use serde_json::{Value, json};

use super::escape::Escape;
use super::expand::{Expanded, expand};
use super::template::Template;
use super::tools_in_words::in_words;
use super::vocabulary::Piece;
use super::{Prompt, PromptModel, SpeltAnswers, THOUGHT_LABEL, Vocabulary, tool_turns};
use crate::error::{Error, Result};
use crate::request::Content;
use crate::{Attachment, AttachmentKind, Message, Part, Partial, Request, Role};

/// Lays requests out as one checkpoint's prompts.
pub(crate) struct PromptBuilder {
    model: Arc<dyn PromptModel>,
    pub vocabulary: Arc<Vocabulary>,
    template: Template,
    /// `bos_token` and its like, which templates read.
    named_tokens: Value,
    /// The roles whose messages the template takes only as one string.
    roles_without_parts: Vec<&'static str>,
    pub(super) opens_with_empty_thought: bool,
    pub spelt_answers: Arc<SpeltAnswers>,
}

impl PromptBuilder {
    pub fn new(model: Arc<dyn PromptModel>) -> Result<Self> {
        let checkpoint = model.checkpoint();
        let no_template =
            || Error::checkpoint(&checkpoint.path, "it has no chat template; it may be a base model");
        let template = Template::new(checkpoint.chat_template.as_ref().ok_or_else(no_template)?)?;
        let vocabulary = Vocabulary::new(checkpoint.tokenizer()?).map_err(|error| {
            Error::checkpoint(&checkpoint.path, format!("its tokenizer is unusable: {error}"))
        })?;
        let entries = checkpoint.tokenizer_config.json.as_object().into_iter().flatten();
        let named_tokens: Value = entries
            .filter(|(name, _)| name.ends_with("_token"))
            .map(|(name, token)| (name.clone(), token.get("content").unwrap_or(token).clone()))
            .collect();
        let roles = ["system", "user", "assistant"].into_iter();
        let roles_without_parts = roles.filter(|role| !template.reads_parts(role, &named_tokens)).collect();
        Ok(Self {
            opens_with_empty_thought: template.opens_with_empty_thought(&named_tokens),
            spelt_answers: Arc::default(),
            model,
            vocabulary: vocabulary.into(),
            template,
            named_tokens,
            roles_without_parts,
        })
    }

    pub fn build(&self, request: &Request) -> Result<Prompt> {
        self.lay_out(&self.expand(request)?)
    }

    pub fn expand(&self, request: &Request) -> Result<Expanded> {
        if request.messages.is_empty() {
            return Err(Error::Unsupported("the conversation has no messages".into()));
        }
        let counts = request.messages.iter().map(|message| message.attachments().count());
        if let Some(count) = counts.max().filter(|&count| count > Message::MOST_FILES) {
            let max = Message::MOST_FILES;
            return Err(Error::Unsupported(format!("a message takes at most {max} files, not {count}")));
        }
        let messages =
            request.messages.iter().map(|message| expand(message, &|kind| self.takes(kind))).collect();
        Ok(Expanded(Request { messages, ..request.clone() }))
    }

    pub fn lay_out(&self, Expanded(request): &Expanded) -> Result<Prompt> {
        let mut prompt = match self.vocabulary.tool_markers() {
            _ if request.raw => self.without_template(request)?,
            _ if !request.involves_tools() => self.through_template(request)?,
            Some(markers) => tool_turns::lay_out(self, markers, request)?,
            None => self.through_template(&in_words(request)?)?,
        };
        if let Some(partial) = &request.resume {
            let start = prompt.ids.len();
            self.append_partial(partial, &mut prompt)?;
            prompt.resumed = prompt.ids.len() - start;
        }
        self.check_ids(&prompt)?;
        Ok(prompt)
    }

    fn without_template(&self, request: &Request) -> Result<Prompt> {
        if request.involves_tools() || request.messages.iter().any(|it| it.attachments().next().is_some()) {
            return Err(Error::Unsupported("a raw prompt takes only text".into()));
        }
        let text: String = request.messages.iter().flat_map(Message::texts).collect();
        // Gemma writes nonsense without it, and no text can spell it.
        let mut ids = Vec::from_iter(self.vocabulary.control("<bos>"));
        ids.extend(self.vocabulary.encode(&text)?);
        if ids.is_empty() {
            return Err(Error::Unsupported("the prompt is empty".into()));
        }
        Ok(Prompt { ids, ..Prompt::default() })
    }

    fn through_template(&self, request: &Request) -> Result<Prompt> {
        let escape = Escape::new(&self.vocabulary, request.messages.iter().flat_map(Message::texts))?;
        let rendered = self.render(request, &escape)?;

        let mut prompt = Prompt::default();
        let mut attachments = request.messages.iter().flat_map(Message::attachments).peekable();
        for piece in self.vocabulary.split(&rendered) {
            match piece {
                Piece::Text(text) => prompt.ids.extend(self.vocabulary.encode(&escape.restore(text))?),
                Piece::Control(id) => {
                    match attachments.next_if(|next| self.placeholder(next).ok() == Some(id)) {
                        Some(attachment) => self.add_blocks(attachment, request, &mut prompt)?,
                        None => prompt.ids.push(id),
                    }
                }
            }
        }
        if let Some(attachment) = attachments.next() {
            let name = attachment.name();
            return Err(Error::Unsupported(format!(
                "{name}: this model takes no attachment in that message"
            )));
        }
        Ok(prompt)
    }

    /// Says why, if the model cannot take the attachment or a part of it.
    pub fn accepts(&self, attachment: &Attachment) -> Result<()> {
        let message = expand(&Message::user("", [attachment.clone()]), &|kind| self.takes(kind));
        message.attachments().try_for_each(|part| self.placeholder(part).map(drop))
    }

    pub fn takes(&self, kind: AttachmentKind) -> bool {
        self.model.placeholder(kind).is_some()
    }

    /// The id that stands for an attachment in the template's output, or why the model cannot take it.
    pub(super) fn placeholder(&self, attachment: &Attachment) -> Result<u32> {
        self.model.placeholder(attachment.kind()).ok_or_else(|| {
            let cause = match (&self.model.checkpoint().text_only, attachment.kind()) {
                (Some(cause), _) => &format!("is text-only: {cause}"),
                (None, AttachmentKind::Video) => "cannot watch video; Gemma 4 can",
                (None, AttachmentKind::Audio) => "cannot hear; Gemma 4 E2B, E4B and 12B can",
                (None, _) => "cannot see pictures",
            };
            Error::Unsupported(format!("{}: {} {cause}", attachment.name(), self.model.checkpoint().name))
        })
    }

    pub(super) fn add_blocks(
        &self,
        attachment: &Attachment,
        request: &Request,
        prompt: &mut Prompt,
    ) -> Result<()> {
        // A video has many frames, and a smaller budget of its own for each.
        let shared = request.image_tokens.filter(|_| attachment.kind() != AttachmentKind::Video);
        let image_tokens = attachment.image_tokens().or(shared);
        self.model.lay_out(attachment, image_tokens, &self.vocabulary, prompt)
    }

    fn render(&self, request: &Request, escape: &Escape) -> Result<String> {
        let messages = request.messages.iter().map(|message| self.describe(message, escape));
        let mut variables = self.named_tokens.clone();
        variables["messages"] = messages.collect::<Result<_>>()?;
        variables["add_generation_prompt"] = true.into();
        variables["enable_thinking"] = request.thinks().into();
        self.template.render(&variables)
    }

    /// A message in the form that templates expect.
    fn describe(&self, message: &Message, escape: &Escape) -> Result<Value> {
        let (role, hide): (_, fn(&Escape, &str) -> String) = match message.role {
            Role::System => ("system", Escape::hide),
            Role::User | Role::Tool => ("user", Escape::hide),
            Role::Assistant => ("assistant", Escape::hide_in_answer),
        };
        let describe_part = |part: &Part| match part {
            Part::Text(text) => Ok(json!({ "type": "text", "text": hide(escape, text) })),
            Part::Attachment(attachment) if message.role == Role::System => Err(Error::Unsupported(format!(
                "{}: a system message takes no attachment",
                attachment.name()
            ))),
            Part::Attachment(attachment) => self.placeholder(attachment).map(|_| match attachment.kind() {
                AttachmentKind::Video => json!({ "type": "video" }),
                AttachmentKind::Audio => json!({ "type": "audio" }),
                _ => json!({ "type": "image" }),
            }),
        };
        let content = match &message.content {
            Content::Text(text) => hide(escape, text).into(),
            Content::Fields(fields) => hide(escape, &json!(fields).to_string()).into(),
            Content::Parts(parts) if parts.is_empty() => "".into(),
            Content::Parts(_)
                if self.roles_without_parts.contains(&role) && message.attachments().next().is_none() =>
            {
                // As Google's later templates join them.
                let gap = if message.role == Role::System { " " } else { "" };
                hide(escape, &message.texts().map(str::trim).collect::<Vec<_>>().join(gap)).into()
            }
            Content::Parts(parts) => parts.iter().map(describe_part).collect::<Result<Value>>()?,
        };
        Ok(json!({ "role": role, "content": content }))
    }

    fn append_partial(&self, Partial { thought, text }: &Partial, prompt: &mut Prompt) -> Result<()> {
        if let Some([open, close]) = self.vocabulary.thought_markers().filter(|_| !thought.is_empty()) {
            prompt.ids.push(open);
            prompt.ids.extend(self.vocabulary.encode(&format!("{THOUGHT_LABEL}{thought}"))?);
            prompt.ids.extend((!text.is_empty()).then_some(close));
        }
        prompt.ids.extend(self.vocabulary.encode(text)?);
        Ok(())
    }

    fn check_ids(&self, prompt: &Prompt) -> Result<()> {
        let size = self.model.vocabulary_size();
        match prompt.ids.iter().max() {
            None => Err(self.template.error("the chat template gave an empty prompt")),
            Some(&id) if id as usize >= size => {
                let cause = format!("its tokenizer gave the id {id}, but the model knows only {size} tokens");
                Err(Error::checkpoint(&self.model.checkpoint().path, cause))
            }
            Some(_) => Ok(()),
        }
    }
}
