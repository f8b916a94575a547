//! Finding any run of characters in what one chat's messages say.

use serde::Serialize;
use ts_rs::TS;

use crate::chats::{ChatId, Chats, Message, MessageId};
use crate::error::Result;
use crate::fold::{Letter, letters};

/// Markdown's signs that may stand in the middle of a phrase, and are not shown.
const MARKUP: [char; 3] = ['*', '`', '~'];

/// The matches in one message.
#[derive(Debug, PartialEq, Serialize, TS)]
pub(crate) struct Matches {
    /// The message's index on the branch.
    pub place: usize,
    pub count: usize,
    /// Each way in which a match is written there, for the page to mark.
    pub spellings: Vec<String>,
}

impl Chats {
    /// On the branch that ends at `leaf`, or else on the chat's own.
    pub fn find(&self, chat: ChatId, leaf: Option<MessageId>, query: &str) -> Result<Vec<Matches>> {
        let branch = match leaf {
            Some(leaf) => self.messages_to(leaf, 0, usize::MAX)?,
            None => self.messages(chat, 0, usize::MAX)?,
        };
        Ok(find(&branch.messages, query))
    }
}

fn find(branch: &[Message], query: &str) -> Vec<Matches> {
    let wanted = evened(letters(query));
    if query.trim().is_empty() || wanted.is_empty() {
        return Vec::new();
    }
    let markup: Vec<_> = MARKUP.into_iter().filter(|&sign| !query.contains(sign)).collect();
    let mut found = Vec::new();
    for (place, Message { text, answer, .. }) in branch.iter().enumerate() {
        let mut shown = letters(text);
        if answer.is_some() {
            hide_markup(&mut shown, text, &markup);
        }
        let mut spellings = occurrences(&evened(shown), &wanted, text);
        let count = spellings.len();
        spellings.sort();
        spellings.dedup();
        if count > 0 {
            found.push(Matches { place, count, spellings: spellings.into_iter().map(Into::into).collect() });
        }
    }
    found
}

/// Takes out these signs, and the addresses behind links.
fn hide_markup(letters: &mut Vec<Letter>, text: &str, signs: &[char]) {
    let mut is_in_address = false;
    letters.retain(|Letter { folded, source }| {
        is_in_address =
            (is_in_address && !folded.is_whitespace()) || text[source.start..].starts_with("](http");
        let is_shown = !is_in_address && !signs.contains(folded);
        is_in_address &= *folded != ')';
        is_shown
    });
}

/// With one space for any white space, and quotation marks as a keyboard has them.
fn evened(mut letters: Vec<Letter>) -> Vec<Letter> {
    for Letter { folded, .. } in &mut letters {
        *folded = match *folded {
            '‘' | '’' => '\'',
            '“' | '”' | '„' => '"',
            other if other.is_whitespace() => ' ',
            other => other,
        };
    }
    letters.dedup_by(|a, b| a.folded == ' ' && b.folded == ' ');
    letters
}

/// None overlaps another, so "s" is found once in "ß".
fn occurrences<'a>(letters: &[Letter], wanted: &[Letter], text: &'a str) -> Vec<&'a str> {
    let (mut found, mut end) = (Vec::new(), 0);
    for run in letters.windows(wanted.len()) {
        let start = run[0].source.start;
        if start >= end && run.iter().zip(wanted).all(|(a, b)| a.folded == b.folded) {
            end = run[run.len() - 1].source.end;
            found.push(&text[start..end]);
        }
    }
    found
}
