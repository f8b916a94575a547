//! The ways to read a long file, and which is taken unless the user chooses.

use std::sync::LazyLock;

use bezel_engine::{Attachment, AttachmentKind, Engine, Message, Role};
use regex::Regex;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Query;
use crate::ask::{self, Conversation, Preset};
use crate::error::Result;
use crate::fold::fold;

/// Part of the archive format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Way {
    Whole,
    /// The model is given the passages that match the question.
    Passages,
    /// It takes notes on each part, and answers from those.
    Parts,
}

impl Way {
    pub(crate) fn suits(self, file: &Attachment) -> bool {
        match self {
            Self::Whole => true,
            Self::Passages => file.has_text(),
            Self::Parts => matches!(file.kind(), AttachmentKind::Document | AttachmentKind::Audio),
        }
    }

    /// For a file that is not read whole.
    pub(crate) fn instead_of_whole(file: &Attachment, question: &str) -> Self {
        if Self::Passages.suits(file) && !wants_everything(question) { Self::Passages } else { Self::Parts }
    }
}

/// Whether a question is about all of a file, by its words in a few languages.
pub(crate) fn wants_everything(question: &str) -> bool {
    static CUES: LazyLock<Regex> = LazyLock::new(|| {
        let english = r"summar(y|is|iz)|overview|outline|tl;?dr|(main|key) (points|ideas|themes|takeaways)";
        let lists = r"(list|extract|find|name|count)( \w+)? (all|every|each)\b";
        let others = r"zusammenfass|fasse?\b.*\bzusammen|resum(ez|er|en|ir|a|o|e (ce|le|la|moi|est[aeo]|el))\b|riassu|samenvat|суммир|перескаж";
        let unspaced = "总结|總結|概括|概述|摘要|列出所有|要約|まとめ|요약";
        Regex::new(&format!(r"\b({english}|{lists}|{others})|{unspaced}")).expect("the pattern is sound")
    });
    CUES.is_match(&fold(question))
}

/// Which of the files with these tokens, the largest first, must go for the rest to take `excess` fewer.
pub(crate) fn largest_beyond(tokens: &[usize], mut excess: usize) -> Vec<usize> {
    let mut order: Vec<_> = (0..tokens.len()).filter(|&index| tokens[index] > 0).collect();
    order.sort_by_key(|&index| std::cmp::Reverse(tokens[index]));
    let mut chosen = Vec::new();
    for index in order {
        if excess > 0 {
            chosen.push(index);
            excess = excess.saturating_sub(tokens[index]);
        }
    }
    // Where something else is what does not fit, the refusal should say so.
    if excess == 0 { chosen } else { Vec::new() }
}

/// Takes the files that are not to be read whole out of a conversation. Without a `way`, those are the largest, for
/// as long as it does not fit.
pub fn set_aside(
    conversation: &mut Conversation,
    way: Option<Way>,
    preset: &Preset,
    engine: &Engine,
) -> Result<Vec<(Attachment, Way)>> {
    let is_question = |message: &Message| message.role() == Role::User;
    let questions = conversation.messages.iter().filter(|message| is_question(message));
    let files: Vec<_> = questions.flat_map(Message::attachments).cloned().collect();
    let question = Query::of(&conversation.messages).question;
    let mut ways = vec![Way::Whole; files.len()];
    if let Some(way) = way {
        for (file, its_way) in files.iter().zip(&mut ways).filter(|(file, _)| Way::Parts.suits(file)) {
            *its_way = if way.suits(file) { way } else { Way::Parts };
        }
    } else if files.iter().any(|file| Way::Parts.suits(file)) {
        let needed = engine.count_tokens(&ask::request(conversation, preset, engine)?)?;
        if let Some(excess) = (needed + 1).checked_sub(engine.info().context).filter(|&excess| excess > 0) {
            let size = |file: &Attachment| {
                if Way::Parts.suits(file) { ask::tokens_of_file(engine, file) } else { 0 }
            };
            for index in largest_beyond(&files.iter().map(size).collect::<Vec<_>>(), excess) {
                ways[index] = Way::instead_of_whole(&files[index], &question);
            }
        }
    }
    let mut in_order = ways.iter();
    for message in conversation.messages.iter_mut().filter(|message| is_question(message)) {
        message.retain_attachments(|_| in_order.next() == Some(&Way::Whole));
    }
    Ok(files.into_iter().zip(ways).filter(|(_, way)| *way != Way::Whole).collect())
}
