//! A place in a call of Gemma's syntax, whose arguments must fit a JSON Schema.

use std::sync::Arc;

use llguidance::toktrie::{Recognizer, TokTrie};

use super::translation::{Translation, is_escaped};
use super::{Matcher, TokenSet};
use crate::error::{Error, Result, catch_panic};

/// The few tokens that are spelt otherwise in a JSON string than in one of Gemma's.
pub(super) struct EscapedTokens {
    ids: TokenSet,
    trie: TokTrie,
}

impl EscapedTokens {
    pub fn of(all: &TokTrie) -> Self {
        let mut ids = all.alloc_token_set();
        for id in 0..all.vocab_size() {
            ids.set(id, all.token(id as u32).iter().copied().any(is_escaped));
        }
        Self { trie: all.filter(&ids), ids }
    }
}

pub(crate) struct CallMatcher {
    /// Follows the call's translation.
    pub(super) json: Matcher,
    pub(super) translation: Translation,
    pub(super) escaped: Arc<EscapedTokens>,
    pub(super) quote: u32,
}

impl CallMatcher {
    pub(super) fn duplicate(&self) -> Self {
        Self { json: self.json.duplicate(), escaped: self.escaped.clone(), ..*self }
    }

    pub(super) fn is_complete(&mut self) -> bool {
        self.json.is_complete()
    }

    pub(super) fn allowed(&mut self) -> Result<TokenSet> {
        // Also where it is of no use, since it gives the lexer its fuel for the step.
        let as_json = self.json.allowed()?;
        let tokens = self.json.parser.token_env.clone();
        let all = tokens.tok_trie();
        let may_quote = self.translation.after_quote().is_some()
            && all.token_id(b"\"").is_some_and(|id| as_json.is_allowed(id));
        let (mut allowed, unjudged) = if self.translation.is_in_string() {
            let mut unescaped = as_json;
            unescaped.sub(&self.escaped.ids);
            (unescaped, &self.escaped.trie)
        } else {
            (all.alloc_token_set(), all)
        };
        allowed.set(self.quote as usize, may_quote);
        catch_panic(|| {
            // A number runs long only if the schema leaves no other way.
            for takes_long_numbers in [false, true] {
                self.json.parser.parser.with_recognizer(|json| {
                    let stack = vec![(self.translation, 0)];
                    let mut translated = Translated { json, stack, bytes: Vec::new(), takes_long_numbers };
                    unjudged.add_bias(&mut translated, &mut allowed, &[]);
                });
                if !allowed.is_zero() {
                    break;
                }
            }
            Ok(allowed)
        })
    }

    pub(super) fn advance(&mut self, id: u32) -> Result<()> {
        let tokens = self.json.parser.token_env.clone();
        let (all, mut json) = (tokens.tok_trie(), Vec::new());
        let next = if id == self.quote {
            json.push(b'"');
            self.translation.after_quote()
        } else {
            all.token(id).iter().try_fold(self.translation, |place, &byte| place.after(byte, &mut json))
        };
        self.translation = next.ok_or_else(|| Error::Internal("a call left its grammar".into()))?;
        all.greedy_tokenize(&json).into_iter().try_for_each(|id| self.json.advance(id))
    }
}

/// Lets a walk over the tokens' bytes try their translation on the JSON grammar.
struct Translated<'a, R> {
    json: &'a mut R,
    /// After each byte so far, with how many bytes of JSON have been pushed in all.
    stack: Vec<(Translation, usize)>,
    bytes: Vec<u8>,
    takes_long_numbers: bool,
}

impl<R> Translated<'_, R> {
    fn top(&self) -> (Translation, usize) {
        self.stack[self.stack.len() - 1]
    }
}

impl<R: Recognizer> Recognizer for Translated<'_, R> {
    fn try_push_byte(&mut self, byte: u8) -> bool {
        let (place, pushed) = self.top();
        self.bytes.clear();
        let next = place.after(byte, &mut self.bytes);
        let Some(next) = next.filter(|next| self.takes_long_numbers || !next.is_in_long_number()) else {
            return false;
        };
        let taken = self.bytes.iter().take_while(|&&byte| self.json.try_push_byte(byte)).count();
        if taken < self.bytes.len() {
            self.json.pop_bytes(taken);
            return false;
        }
        self.stack.push((next, pushed + taken));
        true
    }

    fn pop_bytes(&mut self, count: usize) {
        let (_, before) = self.top();
        self.stack.truncate(self.stack.len() - count);
        let (_, after) = self.top();
        self.json.pop_bytes(before - after);
    }

    fn collapse(&mut self) {}

    fn trie_started(&mut self, label: &str) {
        self.json.trie_started(label);
    }

    fn trie_finished(&mut self) {
        self.json.trie_finished();
    }
}
