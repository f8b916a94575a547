//! A stored chat as a [`Conversation`], with its preset and its project's files.

mod long_files;
mod replay;
mod sources;
mod too_long;

use std::sync::Arc;

use bezel_engine::{Attachment, Cancel, Engine, Message, Request, Tool};
use serde::Serialize;
use ts_rs::TS;

use self::long_files::LongFile;
use crate::ask::{self, Conversation, Detail, Fitted, Overflow, Preset, Refusal};
use crate::attachments::Attachments;
use crate::chats::{Attached, ChatId, Chats, Draft, Form, MessageId, Part, Parts, is_temporary};
use crate::error::{Error, ErrorCode, Result};
use crate::folders::Folders;
use crate::models::Models;
use crate::presets::NamedPreset;
use crate::settings::SettingsFile;
use crate::sources::preface;
use crate::tools::{Toolbox, Tools};

// What a turn takes at the very least. One that cannot fit even so is not loaded.
const FEWEST_TOKENS_A_TURN: usize = 6;
const FEWEST_TOKENS_A_FILE: usize = 8;
const MOST_BYTES_A_TOKEN_OF_PROSE: usize = 16;

// A project's files are a turn of their own, so that all of its chats begin alike and share that part of the cache.
const PROJECT_FILES: &str =
    "These files belong to the project that this chat is in. Use them where they help.";
const PROJECT_FILES_SEEN: &str = "I will.";

/// How full the context is with a message in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Usage {
    pub tokens: usize,
    pub context: usize,
    /// How many of the branch's first messages are left out.
    pub unseen: usize,
    /// Earlier files that are lost, or that this model cannot take. It is told only their names.
    pub skipped: Vec<String>,
    /// Sounds that are too long for the context, of which the model reads transcripts.
    pub transcribed: Vec<String>,
    /// Those of the message that are too long or too slow to be read whole without a choice.
    pub long_files: Vec<LongFile>,
    /// Why the message cannot be sent.
    pub refusal: Option<String>,
    pub refusal_code: Option<ErrorCode>,
    /// The message is too long, but would fit with one of its files at a time.
    pub fits_each: bool,
}

/// A message to be answered.
#[derive(Clone)]
pub(crate) struct Question {
    pub chat: ChatId,
    /// The answer that it follows.
    pub after: Option<MessageId>,
    pub content: Draft,
    pub begun: Begun,
    /// Whether it is one row of an "Ask each".
    pub each: bool,
    pub form: Option<Form>,
}

impl Question {
    pub fn new(chat: ChatId, after: Option<MessageId>, content: Draft) -> Self {
        Self { chat, after, content, begun: Begun::default(), each: false, form: None }
    }
}

/// As much of an answer as there is, to go on from.
#[derive(Clone, Default)]
pub(crate) struct Begun {
    pub parts: Parts,
    /// What its tools returned.
    pub files: Vec<Attached>,
}

/// An earlier question with its answer.
struct Turn {
    messages: Vec<Message>,
    skipped: Vec<String>,
}

/// A question with all that came before it, its files opened.
pub(crate) struct LoadedChat {
    conversation: Conversation,
    preset: Preset,
    /// The names of the project's files that the model is not given.
    skipped_of_project: Vec<String>,
    /// For each earlier turn of `conversation`, the names of the files that the model is not given.
    skipped: Vec<Vec<String>>,
    /// The question's, each long one with its way.
    attachments: Vec<Attached>,
}

/// The window's way into [`ask`].
#[derive(Clone)]
pub(crate) struct Context {
    pub chats: Arc<Chats>,
    pub attachments: Arc<Attachments>,
    pub settings: Arc<SettingsFile>,
    pub tools: Arc<Tools>,
    pub models: Arc<Models>,
    pub folders: Arc<Folders>,
}

impl Context {
    /// A chat's draft, as it would be sent with this text.
    pub fn drafted(&self, chat: ChatId, text: String) -> Result<Question> {
        let store = self.chats.store_of(chat)?;
        let content = Draft { text, attachments: store.draft(chat)?.attachments };
        Ok(Question::new(chat, store.branch(chat)?.pop(), content))
    }

    /// The chat's own, or else its project's, or else the default.
    pub fn preset(&self, chat: ChatId) -> Result<NamedPreset> {
        let chosen = self.chats.setup(chat)?.preset_in_use().cloned();
        Ok(chosen.unwrap_or_else(|| self.settings.get().settings.default_preset()))
    }

    /// Those of the chat's preset, as far as they are known.
    pub fn toolbox(&self, chat: ChatId) -> Result<Toolbox> {
        Ok(self.tools.toolbox(&self.preset(chat)?.tools))
    }

    /// None for a model that would never call one.
    fn declarations(&self, engine: &Engine, chat: ChatId) -> Result<Vec<Tool>> {
        Ok(if engine.info().calls_tools { self.toolbox(chat)?.declarations() } else { Vec::new() })
    }

    /// The request for a question, or the reason, with the numbers, why there is none.
    pub fn request(&self, engine: &Engine, question: &Question, cancel: &Cancel) -> Result<Request> {
        self.request_with(engine, question, Preset::clone, cancel)
    }

    /// The same, with a preset that is made from the chat's.
    pub fn request_with(
        &self,
        engine: &Engine,
        question: &Question,
        preset_from: impl FnOnce(&Preset) -> Preset,
        cancel: &Cancel,
    ) -> Result<Request> {
        let LoadedChat { conversation, preset, .. } = self.load(engine, question, cancel)?;
        ask::request(&conversation, &preset_from(&preset), engine)
            .map_err(|refusal| self.explain(engine, question, refusal))
    }

    /// For the meter. What is wrong with the message itself is part of the result.
    pub fn usage(&self, engine: &Engine, question: &Question, loaded: Result<LoadedChat>) -> Result<Usage> {
        let attachments = loaded.as_ref().map_or(&question.content.attachments, |loaded| &loaded.attachments);
        let long_files = attachments.iter().filter_map(|attached| self.long_file(engine, attached)).collect();
        let usage = match loaded.and_then(|loaded| self.measure(engine, question, loaded)) {
            Err(Error {
                code:
                    code @ (ErrorCode::Attachment
                    | ErrorCode::Model
                    | ErrorCode::FileDamaged
                    | ErrorCode::ContextFull),
                message,
            }) => Usage {
                context: engine.info().context,
                refusal: Some(message),
                refusal_code: Some(code),
                ..Usage::default()
            },
            outcome => outcome?,
        };
        let fits_each =
            usage.refusal_code == Some(ErrorCode::ContextFull) && self.fits_each(engine, question);
        Ok(Usage { long_files, fits_each, ..usage })
    }

    fn measure(&self, engine: &Engine, question: &Question, loaded: LoadedChat) -> Result<Usage> {
        let LoadedChat { conversation, preset, skipped_of_project, skipped, .. } = loaded;
        let Fitted { mut request, tokens, dropped_turns } = ask::fit(&conversation, &preset, engine)
            .map_err(|refusal| self.explain(engine, question, refusal))?;
        let context = engine.info().context;
        // The meter names only the sounds of the message itself.
        let system_messages = usize::from(!preset.system_prompt.trim().is_empty());
        request.messages.drain(system_messages..request.messages.len() - 1);
        Ok(Usage {
            tokens,
            context,
            unseen: 2 * dropped_turns,
            skipped: [skipped_of_project, skipped[dropped_turns - conversation.earlier_turns..].concat()]
                .concat(),
            transcribed: engine.transcribed(&request)?.iter().map(|sound| sound.name().into()).collect(),
            refusal: (tokens >= context).then(|| self.too_long(engine, question, Some(tokens))),
            refusal_code: (tokens >= context).then_some(ErrorCode::ContextFull),
            ..Usage::default()
        })
    }

    pub fn load(&self, engine: &Engine, question: &Question, cancel: &Cancel) -> Result<LoadedChat> {
        let (mut question, mut project_files) =
            (question.clone(), self.chats.setup(question.chat)?.project_files);
        self.choose_ways(engine, &mut question, &mut project_files, cancel);
        project_files.retain(Attached::is_read_whole);
        let Draft { text, attachments } = question.content;
        let whole = attachments.iter().filter(|attached| attached.is_read_whole());
        let files = whole.map(|file| self.open(engine, file, cancel)).collect::<Result<Vec<_>>>()?;
        let path = self.chats.store_of(question.chat)?.path_to(question.after)?;
        let turns = self.recent_turns(engine, &path, cancel)?;

        let earlier = turns.iter().flat_map(|turn| turn.messages.clone());
        let begun = self.replay(engine, &question.begun.parts, &question.begun.files, cancel)?;
        let mut conversation =
            Conversation::new(earlier.chain([Message::user(text, files)]).chain(begun.rounds).collect());
        if let Some(passages) = question.begun.parts.sources() {
            conversation.prepend_to_question(&preface(passages));
        }
        conversation.earlier_turns = path.len() / 2 - turns.len();
        conversation.resume =
            Some(begun.rest).filter(|rest| !rest.thought.is_empty() || !rest.text.is_empty());
        // The rows of a table would each take the chat's one saved cache from the others. Without a name, the engine
        // saves neither cache nor transcript.
        if !question.each && !is_temporary(question.chat) {
            conversation.chat = Some(self.chats.store_of(question.chat)?.uid(question.chat)?);
        }
        let mut skipped_of_project = Vec::new();
        if !project_files.is_empty() {
            let content = Draft { text: PROJECT_FILES.into(), attachments: project_files };
            let seen = Parts::from_thought_and_text("", PROJECT_FILES_SEEN);
            let turn = self.turn(engine, content, &seen, &[], cancel)?;
            (conversation.pinned, skipped_of_project) = (turn.messages, turn.skipped);
        }
        let tools = self.declarations(engine, question.chat)?;
        Ok(LoadedChat {
            conversation,
            preset: self.preset(question.chat)?.fill(Preset {
                overflow: Overflow::DropOldestTurns,
                tools,
                ..Preset::default()
            }),
            skipped_of_project,
            skipped: turns.into_iter().map(|turn| turn.skipped).collect(),
            attachments,
        })
    }

    /// In order, from no further back than could possibly fit.
    fn recent_turns(&self, engine: &Engine, path: &[MessageId], cancel: &Cancel) -> Result<Vec<Turn>> {
        let context = engine.info().context;
        let (mut turns, mut fewest_tokens) = (Vec::new(), 0);
        for pair in path.rchunks_exact(2) {
            let question = self.chats.store_of(pair[0])?.message(pair[0])?;
            let answer = self.chats.store_of(pair[1])?.message(pair[1])?;
            let result_bytes = answer.parts.iter().map(|part| match part {
                Part::ToolResult { text, .. } => text.len(),
                _ => 0,
            });
            fewest_tokens += FEWEST_TOKENS_A_TURN
                + FEWEST_TOKENS_A_FILE * question.attachments.len()
                + (question.text.len() + answer.text.len() + result_bytes.sum::<usize>())
                    / MOST_BYTES_A_TOKEN_OF_PROSE;
            if fewest_tokens > context {
                break;
            }
            let content = Draft { text: question.text, attachments: question.attachments };
            turns.push(self.turn(engine, content, &answer.parts, &answer.attachments, cancel)?);
        }
        turns.reverse();
        Ok(turns)
    }

    /// `returned` are the files of the answer's results.
    fn turn(
        &self,
        engine: &Engine,
        question: Draft,
        answer: &[Part],
        returned: &[Attached],
        cancel: &Cancel,
    ) -> Result<Turn> {
        let (mut text, mut skipped) = (question.text, Vec::new());
        let whole = question.attachments.iter().filter(|attached| attached.is_read_whole());
        let files = self.open_or_name(engine, whole, &mut text, &mut skipped, cancel)?;
        let answer = self.replay(engine, answer, returned, cancel)?;
        let mut messages = vec![Message::user(text, files)];
        messages.extend(answer.rounds);
        messages.push(Message::assistant(answer.rest.text));
        skipped.extend(answer.skipped);
        Ok(Turn { messages, skipped })
    }

    /// A file that is lost, or that this model cannot take, is named in `text` and in `skipped`.
    fn open_or_name<'a>(
        &self,
        engine: &Engine,
        attachments: impl IntoIterator<Item = &'a Attached>,
        text: &mut String,
        skipped: &mut Vec<String>,
        cancel: &Cancel,
    ) -> Result<Vec<Attachment>> {
        let mut files = Vec::new();
        for attached in attachments {
            match self.open(engine, attached, cancel) {
                Ok(file) => files.push(file),
                // These pass, and say nothing of the file.
                Err(error @ Error { code: ErrorCode::Cancelled | ErrorCode::OutOfMemory, .. }) => {
                    return Err(error);
                }
                Err(_) => {
                    *text += &format!("\n[The attached file {} is not available.]", attached.name);
                    skipped.push(attached.name.clone());
                }
            }
        }
        Ok(files)
    }

    pub fn open(&self, engine: &Engine, attached: &Attached, cancel: &Cancel) -> Result<Attachment> {
        let file = self.attachments.open(&attached.name, &attached.file.hash, cancel)?;
        let file = Detail::of_chip(attached.detail).apply(file);
        engine.accepts(&file)?;
        Ok(file)
    }

    /// In the window's words, which name the way out.
    fn explain(&self, engine: &Engine, question: &Question, refusal: Refusal) -> Error {
        let needed = match refusal {
            Refusal::Engine(bezel_engine::Error::ContextFull { needed, .. }) => Some(needed),
            Refusal::FarTooLong { .. } => None,
            other => return other.into(),
        };
        Error::new(ErrorCode::ContextFull, self.too_long(engine, question, needed))
    }
}
