//! `bezel-cli bench --attach`: the wait between sending a question and its first token.

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use bezel_engine::{Attachment, Cancel, Message, Request};
use clap::Args;
use serde_json::json;

use crate::load::Load;

const QUESTION: &str = "What is this? Answer in one sentence.";

#[derive(Args)]
pub struct FirstToken {
    /// Instead, time the first token of one question about this file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["prompt_tokens", "gen_tokens", "depth", "repeat"])]
    attach: Option<PathBuf>,
    /// Read the file ahead for this long, as the window does while a question is typed
    #[arg(long, value_name = "N", requires = "attach")]
    typing_seconds: Option<u16>,
}

impl FirstToken {
    /// `None` unless it was asked for.
    pub fn report(&self, load: &Load, as_json: bool) -> Result<Option<String>> {
        let Some(file) = &self.attach else { return Ok(None) };
        let attachment = Attachment::open(file)?;
        let (engine, _) = load.engine()?;
        engine.accepts(&attachment)?;
        let request = |text: &str| {
            let mut request = Request::new(vec![Message::user(text, [attachment.clone()])]);
            request.max_tokens = Some(1);
            request
        };
        if let Some(seconds @ 1..) = self.typing_seconds {
            engine.read_ahead(request(""), &Cancel::new());
            thread::sleep(Duration::from_secs(seconds.into()));
        }
        let sent = Instant::now();
        let completion = engine.generate(request(QUESTION), &Cancel::new()).finish()?;
        let wait_ms = sent.elapsed().as_secs_f64() * 1e3;
        let (tokens, ahead) = (completion.prompt_tokens.len(), completion.reused_tokens);
        Ok(Some(if as_json {
            json!({ "first_token_ms": wait_ms, "prompt_tokens": tokens, "reused_tokens": ahead }).to_string()
        } else {
            format!("first token after {wait_ms:.0} ms, with {ahead} of {tokens} tokens read ahead")
        }))
    }
}
