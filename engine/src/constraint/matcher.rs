//! A place in a grammar.

use std::fmt::Display;

use llguidance::TokenParser;

use super::TokenSet;
use crate::error::{Error, Result, catch_panic};

pub(crate) struct Matcher {
    pub(super) parser: TokenParser,
}

impl Matcher {
    /// Shares no lock with the original.
    pub(super) fn duplicate(&self) -> Self {
        Self { parser: self.parser.deep_clone() }
    }

    pub(super) fn is_complete(&mut self) -> bool {
        self.parser.is_accepting()
    }

    /// The tokens that go on with it.
    pub(super) fn allowed(&mut self) -> Result<TokenSet> {
        if self.parser.stopped() && self.parser.stop_reason().is_ok() {
            return Ok(self.parser.token_env.tok_trie().alloc_token_set());
        }
        catch_panic(|| self.parser.compute_mask().map_err(too_complex))
    }

    pub(super) fn advance(&mut self, id: u32) -> Result<()> {
        catch_panic(|| {
            if !self.parser.validate_token(id).map_err(too_complex)? {
                return Err(Error::Schema("the start of the answer does not fit it".into()));
            }
            self.parser.consume_token(id).and_then(|_| self.parser.check_stop()).map_err(too_complex)?;
            Ok(())
        })
    }
}

fn too_complex(cause: impl Display) -> Error {
    Error::Schema(format!("no answer that fits it can be found ({:.200})", cause.to_string()))
}
