//! What a part of a prompt takes of the context.

use bezel_engine::{Attachment, Engine, Message, Request};

use super::check_length;

/// For a text that is too long to be counted.
const BYTES_A_TOKEN: usize = 4;

pub(crate) fn tokens_of_text(engine: &Engine, text: &str) -> usize {
    match check_length(text.len(), engine.info().context) {
        Ok(()) => tokens_beyond_empty(engine, &Request::new(vec![Message::user(text, [])])),
        Err(_) => text.len() / BYTES_A_TOKEN,
    }
}

pub(crate) fn tokens_of_file(engine: &Engine, file: &Attachment) -> usize {
    tokens_beyond_empty(engine, &Request::new(vec![Message::user("", [file.clone()])]))
}

/// Beyond those of an empty message.
pub(crate) fn tokens_beyond_empty(engine: &Engine, request: &Request) -> usize {
    let count = |request: &Request| match engine.count_tokens(request) {
        Ok(tokens) | Err(bezel_engine::Error::ContextFull { needed: tokens, .. }) => tokens,
        Err(_) => 0,
    };
    count(request).saturating_sub(count(&Request::new(vec![Message::user("", [])])))
}
