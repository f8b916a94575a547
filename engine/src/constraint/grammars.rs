//! Compiles schemas for one vocabulary, each once.

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::thread;

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{ApproximateTokEnv, TokEnv, TokRxInfo, TokTrie};
use llguidance::{JsonCompileOptions, ParserFactory};
use lru::LruCache;
use parking_lot::Mutex;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::call::EscapedTokens;
use super::translation::Translation;
use super::{CallMatcher, Matcher};
use crate::error::{Error, Result, catch_panic};
use crate::schema::{Narrowing, descendants, narrow, required};
use crate::tools::{Tool, is_bare_key};

const KEPT_GRAMMARS: NonZeroUsize = NonZeroUsize::new(16).unwrap();

/// Between two of JSON's tokens. Gemma can write white space for ever.
const WHITE_SPACE: &str = r"\x20|\n[\x20\t]{0,20}";

/// The library recurses along references and lists of properties, so the stack must grow with the JSON values that a
/// request's schemas may hold.
const MOST_VALUES: usize = 30_000;
const STACK_BYTES_A_VALUE: usize = 12 << 10;
const LEAST_STACK_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Syntax {
    Json,
    /// With no white space, and sorted keys.
    Gemma,
}

pub(crate) struct Grammars {
    factory: ParserFactory,
    escaped: Arc<EscapedTokens>,
    /// Each at its start. Locked while one is compiled, so that none is twice.
    compiled: Mutex<LruCache<[u8; 32], Matcher>>,
}

impl Grammars {
    /// `tokens` has each id's bytes, and none for an id that is not text.
    pub fn new(mut tokens: Vec<Vec<u8>>) -> Result<Self> {
        for bytes in tokens.iter_mut().filter(|bytes| bytes.contains(&TokTrie::SPECIAL_TOKEN_MARKER)) {
            bytes.clear();
        }
        // The library's end of text is an id past the model's, since the constraint knows the real stops.
        let end = tokens.len() as u32;
        tokens.push(Vec::new());
        let trie = TokTrie::from(&TokRxInfo::new(end + 1, end), &tokens);
        let escaped = EscapedTokens::of(&trie).into();
        let tokens: TokEnv = Arc::new(ApproximateTokEnv::new(trie));
        let mut factory =
            ParserFactory::new_simple(&tokens).map_err(|error| Error::Internal(error.to_string()))?;
        factory.quiet().limits_mut().verbose_errors = false;
        Ok(Self { factory, escaped, compiled: LruCache::new(KEPT_GRAMMARS).into() })
    }

    pub fn json(&self, schema: &Value) -> Result<Matcher> {
        self.once("answer", schema, Error::Schema, || {
            self.enforce(schema, Syntax::Json).map(|(_, matcher)| matcher).map_err(Error::Schema)
        })
    }

    pub fn pattern(&self, regex: &str) -> Result<Matcher> {
        self.once("pattern", &json!(regex), Error::Schema, || {
            self.compile(TopLevelGrammar::from_regex(regex)).map_err(Error::Schema)
        })
    }

    /// `{"name": …, "arguments": …}`, for a model with no syntax of its own.
    pub fn call_in_json(&self, tools: &[Tool]) -> Result<Matcher> {
        self.calls(tools, Syntax::Json)
    }

    pub fn call(&self, tools: &[Tool], quote: u32) -> Result<CallMatcher> {
        let json = self.calls(tools, Syntax::Gemma)?;
        let has_odd_key = |node: &Value| {
            let listed = node["properties"].as_object().into_iter().flat_map(|properties| properties.keys());
            !listed.map(String::as_str).chain(required(node)).all(is_bare_key)
        };
        let quotes_keys = tools.iter().flat_map(|tool| descendants(&tool.parameters)).any(has_odd_key);
        Ok(CallMatcher {
            json,
            translation: Translation::new(quotes_keys),
            escaped: self.escaped.clone(),
            quote,
        })
    }

    fn calls(&self, tools: &[Tool], syntax: Syntax) -> Result<Matcher> {
        let source: Value = tools.iter().map(|tool| json!([tool.name, tool.parameters])).collect();
        self.once(&format!("{syntax:?}"), &source, Error::Tools, || {
            let (mut choices, mut rules) = (Vec::new(), String::new());
            for (at, tool) in tools.iter().enumerate() {
                let (schema, _) = self.enforce(&tool.schema(), syntax).map_err(|cause| {
                    tool.error(format_args!("its parameters cannot be enforced: {cause}"))
                })?;
                // Lark's strings are JSON's.
                choices.push(match syntax {
                    Syntax::Gemma => format!("{} tool{at}", json!(format!("call:{}", tool.name))),
                    Syntax::Json => {
                        let start = format!(r#"{{"name": {}, "arguments": "#, json!(tool.name));
                        format!(r#"{} tool{at} "}}""#, json!(start))
                    }
                });
                rules += &format!("tool{at}: %json {schema}\n");
            }
            let lark = format!("start: {}\n{rules}", choices.join(" | "));
            self.compile(TopLevelGrammar::from_lark(lark))
                .map_err(|cause| Error::Tools(format!("the tools cannot be enforced together: {cause}")))
        })
    }

    fn once(
        &self,
        kind: &str,
        source: &Value,
        refusal: fn(String) -> Error,
        compile: impl FnOnce() -> Result<Matcher> + Send,
    ) -> Result<Matcher> {
        let values = descendants(source).count();
        if values > MOST_VALUES {
            return Err(refusal(format!(
                "{values} JSON values are more than the {MOST_VALUES} that can be enforced"
            )));
        }
        let key = Sha256::digest(format!("{kind}{source}")).into();
        let mut compiled = self.compiled.lock();
        let matcher = compiled.try_get_or_insert(key, || {
            thread::scope(|scope| {
                let stack = LEAST_STACK_BYTES + values * STACK_BYTES_A_VALUE;
                let builder = thread::Builder::new().name("grammar".into()).stack_size(stack);
                match builder.spawn_scoped(scope, || catch_panic(compile)) {
                    Ok(thread) => thread.join().unwrap_or_else(|_| Err(Error::thread_ended())),
                    Err(error) => Err(Error::OutOfMemory(format!("the schema cannot be compiled: {error}"))),
                }
            })
        });
        Ok(matcher?.duplicate())
    }

    /// The schema as the library takes it, and its grammar.
    fn enforce(&self, schema: &Value, syntax: Syntax) -> Result<(Value, Matcher), String> {
        let schema = match schema {
            Value::Object(_) => schema,
            Value::Bool(true) => &json!({}),
            _ => return Err("it must be a JSON object".into()),
        };
        let options = JsonCompileOptions {
            whitespace_flexible: false,
            whitespace_pattern: (syntax == Syntax::Json).then(|| WHITE_SPACE.into()),
            ..JsonCompileOptions::default()
        };
        let attempt = |closes_objects| {
            let mut narrowed =
                narrow(schema, Narrowing { closes_objects, sorts_properties: syntax == Syntax::Gemma })?;
            options.apply_to(&mut narrowed);
            let matcher = self.compile(TopLevelGrammar::from_json_schema(narrowed.clone()))?;
            Ok((narrowed, matcher))
        };
        // Closing can make the branches of a `oneOf` look exclusive when they are not.
        if descendants(schema).any(|node| node["oneOf"].is_array()) {
            attempt(false)?;
        }
        // It can also leave no value at all, as where `minProperties` asks for more than are listed.
        attempt(true).or_else(|_: String| attempt(false))
    }

    fn compile(&self, grammar: TopLevelGrammar) -> Result<Matcher, String> {
        let mut parser = self.factory.create_parser(grammar).map_err(explain)?;
        parser.start_without_prompt();
        let mut matcher = Matcher { parser };
        matcher.allowed().map_err(|_| "no value fits it")?;
        Ok(matcher)
    }
}

/// The library's message, as one line that names the keyword.
fn explain(error: impl Display) -> String {
    let message = format!("{error:#}").split_whitespace().collect::<Vec<_>>().join(" ");
    if message.contains("oneOf constraints") {
        "a value may fit more than one branch of a `oneOf`; use `anyOf`".into()
    } else if message.contains("regex parse error") {
        let cause = message.rsplit("error: ").next().unwrap_or_default();
        format!("a `pattern` cannot be used: {cause:.300}")
    } else {
        format!("{:.300}", message.replace("Unimplemented keys", "these keywords are not supported"))
    }
}
