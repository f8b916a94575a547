//! Why a message does not fit the context: which of its parts is large, and what to do about that.

use bezel_engine::{Cancel, Engine, Message, Request};

use super::{Context, Question};
use crate::ask::{self, tokens_beyond_empty, tokens_of_text};
use crate::chats::{Attached, Part};

/// What a part of the prompt takes, and the words for it.
struct Share {
    tokens: usize,
    subject: String,
    remedy: &'static str,
}

impl Context {
    /// `needed` is the prompt's length, unless it is too long to be counted.
    pub(super) fn too_long(&self, engine: &Engine, question: &Question, needed: Option<usize>) -> String {
        let context = engine.info().context;
        let system_prompt =
            self.preset(question.chat).map(|it| it.preset().system_prompt).unwrap_or_default();
        let system = Share {
            tokens: tokens_of_text(engine, &system_prompt),
            subject: "The system prompt takes".to_owned(),
            remedy: "Shorten it",
        };
        let project_files = self.chats.setup(question.chat).map(|it| it.project_files).unwrap_or_default();
        let project = Share {
            tokens: project_files.iter().map(|file| self.tokens_of_file(engine, file)).sum(),
            subject: "The project’s files take".to_owned(),
            remedy: "Remove some from the project",
        };
        let tools = Share {
            tokens: self.tokens_of_tools(engine, question),
            subject: "The tools take".to_owned(),
            remedy: "Choose fewer",
        };
        let shares = [
            Some(system),
            Some(project),
            Some(tools),
            self.share_of_files(engine, &question.content.attachments),
        ];
        let begun = question.begun.parts.iter().filter_map(|part| match part {
            Part::Thought { text } | Part::Text { text } | Part::ToolResult { text, .. } => Some(text),
            _ => None,
        });
        let words = begun.chain([&question.content.text]).map(|text| tokens_of_text(engine, text)).sum();
        let largest = shares.into_iter().flatten().max_by_key(|share| share.tokens);

        let (subject, tokens, remedy) = match largest.filter(|share| share.tokens > words) {
            Some(Share { tokens, subject, remedy }) => {
                let share = needed.map(|needed| format!("{} of the prompt’s {needed}", tokens.min(needed)));
                (subject, share, format!("{remedy}, or raise"))
            }
            None => {
                let (subject, remedy) = if question.begun.parts.is_empty() {
                    ("This message takes", "Shorten it, or raise")
                } else {
                    ("This question and its answer take", "Raise")
                };
                (subject.to_owned(), needed.map(|needed| needed.to_string()), remedy.to_owned())
            }
        };
        let tokens = tokens.as_deref().unwrap_or("far too many");
        format!(
            "{subject} {tokens} tokens, and the context holds {context}. {remedy} the context length in Settings."
        )
    }

    /// Whether it has several files, and fits with the largest alone.
    pub(super) fn fits_each(&self, engine: &Engine, question: &Question) -> bool {
        let files = &question.content.attachments;
        let largest = files.iter().max_by_key(|file| self.tokens_of_file(engine, file));
        let mut alone = question.clone();
        alone.content.attachments = largest.into_iter().cloned().collect();
        files.len() > 1 && self.request(engine, &alone, &Cancel::new()).is_ok()
    }

    fn tokens_of_tools(&self, engine: &Engine, question: &Question) -> usize {
        let mut request = Request::new(vec![Message::user("", [])]);
        request.tools = self.declarations(engine, question.chat).unwrap_or_default();
        tokens_beyond_empty(engine, &request)
    }

    fn tokens_of_file(&self, engine: &Engine, attached: &Attached) -> usize {
        let file = self.open(engine, attached, &Cancel::new());
        file.map_or(0, |file| ask::tokens_of_file(engine, &file))
    }

    /// That of the largest file, if it is most of theirs.
    fn share_of_files(&self, engine: &Engine, files: &[Attached]) -> Option<Share> {
        let sizes: Vec<_> = files
            .iter()
            .filter(|file| file.is_read_whole())
            .map(|file| (self.tokens_of_file(engine, file), &file.name))
            .collect();
        let total: usize = sizes.iter().map(|(tokens, _)| tokens).sum();
        let &(tokens, name) = sizes.iter().max()?;
        Some(if 3 * tokens >= 2 * total {
            Share { tokens, subject: format!("{name} takes"), remedy: "Remove it or attach a part of it" }
        } else {
            let subject = format!("The {} files, of which {name} is the largest, take", files.len());
            Share { tokens: total, subject, remedy: "Remove some or use Ask each" }
        })
    }
}
