//! What the model is shown: the system prompt, the new message, and as many whole turns as fit between.

use std::collections::HashSet;

use bezel_engine::{Attachment, Cancel, Engine, Message as Turn, Partial, Request};
use serde::Serialize;
use ts_rs::TS;

use super::{App, detail};
use crate::chats::{Attached, ChatId, Draft, MessageId};
use crate::error::{Error, ErrorCode, Result};
use crate::settings::Settings;

/// How full the context is with a message in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub(crate) struct Usage {
    pub tokens: usize,
    pub context: usize,
    /// How many of the branch's first messages are left out.
    pub unseen: usize,
    /// Earlier files that are lost, or that this model cannot take. It is told only their names.
    pub skipped: Vec<String>,
    /// Sounds that are too long for the context, of which the model reads transcripts.
    pub transcribed: Vec<String>,
    /// Why the message cannot be sent.
    pub refusal: Option<String>,
}

/// A message to be answered.
pub(super) struct Question {
    pub chat: ChatId,
    /// The answer that it follows.
    pub after: Option<MessageId>,
    pub content: Draft,
    pub resume: Option<Partial>,
    /// Whether it is one row of an "Ask each".
    pub each: bool,
}

/// An earlier question with its answer.
struct Exchange {
    turns: [Turn; 2],
    skipped: Vec<String>,
}

impl App {
    /// For the meter: the context as it would be if the draft were sent with this text.
    pub(super) fn measure(&self, chat: ChatId, text: String) -> Result<Usage> {
        let engine = self.ready()?.engine;
        match self.fit(&engine, &self.drafted(chat, text)?) {
            Ok((_, usage)) => Ok(usage),
            Err(Error { code: ErrorCode::Attachment | ErrorCode::Model, message }) => {
                Ok(Usage { context: engine.info().context, refusal: Some(message), ..Usage::default() })
            }
            Err(error) => Err(error),
        }
    }

    pub(super) fn drafted(&self, chat: ChatId, text: String) -> Result<Question> {
        let store = self.store()?;
        let content = Draft { text, attachments: store.draft(chat)?.attachments };
        Ok(Question { chat, after: store.branch(chat)?.pop(), content, resume: None, each: false })
    }

    /// The request for a question, or the reason, with the numbers, why there is none.
    pub(super) fn request(&self, engine: &Engine, question: &Question) -> Result<Request> {
        let (request, usage) = self.fit(engine, question)?;
        usage.refusal.map_or(Ok(request), |refusal| Err(Error::new(ErrorCode::ContextFull, refusal)))
    }

    /// Has the engine read the open draft's files while the question is still being typed.
    pub(super) fn read_draft_ahead(&self) {
        let cancel = self.stop_reading_ahead();
        let (Ok(model), Some(chat)) = (self.ready(), *self.open.lock()) else { return };
        let Ok(question) = self.draft(chat).and_then(|draft| self.drafted(chat, draft.text)) else { return };
        if !question.content.attachments.is_empty()
            && let Ok(request) = self.request(&model.engine, &question)
        {
            model.engine.read_ahead(request, &cancel);
        }
    }

    /// Gives the flag for the next reading.
    pub(super) fn stop_reading_ahead(&self) -> Cancel {
        let next = Cancel::new();
        std::mem::replace(&mut *self.reading_ahead.lock(), next.clone()).cancel();
        next
    }

    fn fit(&self, engine: &Engine, question: &Question) -> Result<(Request, Usage)> {
        let settings = self.settings.get().settings;
        let context = engine.info().context;
        let budget = context - request(&settings, [].into_iter(), None).answer_room(context);

        let Draft { text, attachments } = &question.content;
        let files = attachments.iter().map(|file| self.accepted(engine, file)).collect::<Result<Vec<_>>>()?;
        let last = Turn::user(text, files);
        let path = self.store()?.path_to(question.after)?;
        let drafted = self.draft(question.chat)?.attachments;
        let mut hashes =
            attachments.iter().chain(&drafted).map(|attached| attached.file.hash.clone()).collect();
        let recent = self.recent_exchanges(engine, &path, budget, &mut hashes)?;
        // A row's neighbours are about to be needed.
        self.decoded.keep_only(|hash| question.each || hashes.contains(hash));

        let chat = if question.each { None } else { Some(self.store()?.uid(question.chat)?) };
        let keeping = |kept: usize| {
            let earlier = recent[..kept].iter().rev().flat_map(|exchange| exchange.turns.clone());
            let mut request = request(&settings, earlier.chain([last.clone()]), question.resume.clone());
            request.chat.clone_from(&chat);
            request
        };
        let measure = |kept: usize| {
            let request = keeping(kept);
            engine.count_tokens(&request).map(|tokens| (request, tokens))
        };
        let (total, mut kept) = (path.len() / 2, recent.len());
        let (mut request, mut tokens) = measure(kept)?;
        if tokens > budget || kept < total {
            kept = steady(most(kept, |kept| Ok(measure(kept)?.1 <= budget))?, total);
            (request, tokens) = measure(kept)?;
        }
        let skipped = recent[..kept].iter().rev().flat_map(|exchange| exchange.skipped.clone()).collect();
        let refusal = (tokens >= context).then(|| too_long(tokens, context, question.resume.is_some()));
        let transcribed = engine.transcribed(&keeping(0))?.iter().map(|sound| sound.name().into()).collect();
        Ok((request, Usage { tokens, context, unseen: 2 * (total - kept), skipped, transcribed, refusal }))
    }

    /// The latest first, going back no further than could possibly fit.
    fn recent_exchanges(
        &self,
        engine: &Engine,
        path: &[MessageId],
        budget: usize,
        hashes: &mut HashSet<String>,
    ) -> Result<Vec<Exchange>> {
        let (mut exchanges, mut fewest_tokens) = (Vec::new(), 0);
        for pair in path.rchunks_exact(2) {
            let mut question = self.store()?.message(pair[0])?;
            let answer = self.store()?.message(pair[1])?;
            fewest_tokens +=
                6 + (question.text.len() + answer.text.len()) / 16 + 8 * question.attachments.len();
            if fewest_tokens > budget {
                break;
            }
            let (mut files, mut skipped) = (Vec::new(), Vec::new());
            for attached in question.attachments {
                match self.accepted(engine, &attached) {
                    Ok(file) => files.push(file),
                    Err(_) => {
                        question.text +=
                            &format!("\n[The attached file {} is not available.]", attached.name);
                        skipped.push(attached.name);
                    }
                }
                hashes.insert(attached.file.hash);
            }
            exchanges.push(Exchange {
                turns: [Turn::user(question.text, files), Turn::assistant(answer.text)],
                skipped,
            });
        }
        Ok(exchanges)
    }

    fn accepted(&self, engine: &Engine, attached: &Attached) -> Result<Attachment> {
        let attachment = detail::applied(self.decode(&attached.name, &attached.file.hash)?, attached.detail);
        engine.accepts(&attachment)?;
        Ok(attachment)
    }
}

fn request(settings: &Settings, turns: impl Iterator<Item = Turn>, resume: Option<Partial>) -> Request {
    let system = Some(settings.system_prompt.trim()).filter(|prompt| !prompt.is_empty()).map(Turn::system);
    let mut request = Request::new(system.into_iter().chain(turns).collect());
    // An answer goes on as it began.
    request.think = resume.as_ref().map_or(settings.think, |begun| !begun.thought.is_empty());
    request.sampling = settings.sampling.map(Into::into);
    request.max_tokens = settings.answer_limit;
    request.resume = resume;
    request
}

/// The largest count up to `limit` that fits, or 0.
fn most(limit: usize, fits: impl Fn(usize) -> Result<bool>) -> Result<usize> {
    let (mut low, mut high) = (0, limit);
    while low < high {
        let middle = (low + high).div_ceil(2);
        if fits(middle)? { low = middle } else { high = middle - 1 }
    }
    Ok(low)
}

/// Keeps up to a quarter fewer exchanges than fit, so that the cut stays put for several turns.
/// Each time it moves, the model must read the whole context again.
fn steady(fitting: usize, total: usize) -> usize {
    let stride = 1 << (fitting / 4).max(1).ilog2();
    total - (total - fitting).next_multiple_of(stride)
}

fn too_long(tokens: usize, context: usize, resuming: bool) -> String {
    let (what, remedy) = match resuming {
        true => ("This question and its answer take", "Raise"),
        false => ("This message takes", "Shorten it, or raise"),
    };
    format!(
        "{what} {tokens} tokens, and the context holds {context}. {remedy} the context length in Settings."
    )
}

#[test]
fn the_cut_moves_seldom_and_keeps_most_of_what_fits() {
    let cuts: Vec<_> = (41..=120).map(|total| total - steady(40, total)).collect();
    assert_eq!(cuts.iter().collect::<HashSet<_>>().len(), 10);
    for total in 0..60 {
        for fitting in 0..=total {
            assert!((fitting - fitting / 4..=fitting).contains(&steady(fitting, total)));
        }
    }
}
