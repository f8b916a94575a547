//! `bezel-cli ask`

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use bezel_core::ask::{Conversation, Limits, Preset, Refusal};
use bezel_core::tables::{self, Column};
use bezel_core::{Home, NamedPreset};
use bezel_engine::{Attachment, Cancel, Completion, Engine, Event, Finish, Generation, Message, Stage};
use clap::Args;
use serde_json::{Value, json};

use crate::columns::{self, Properties};
use crate::conversation;
use crate::each::{self, Each, Shape, ToJson};
use crate::input::{self, Forms};
use crate::load::{Load, placement_json};
use crate::outputs::{self, TableFile};
use crate::progress::{Progress, note, show};
use crate::sources::{Shown, SourceFlags};
use crate::tools::{Structure, call_json};

#[derive(Args)]
pub struct Ask {
    /// The question; `-` reads it from standard input
    prompt: Option<String>,
    /// A picture, sound, video or document, or `-` for standard input; repeatable
    #[arg(long, short, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// Ask the question of each attachment, or of each file in a folder, apart, and print a CSV table, or with --json a line each
    #[arg(long, requires = "attach")]
    each: bool,
    /// With --each, a column: NAME, NAME:number, NAME:date, NAME:yes-no or NAME:ONE,OTHER; repeatable
    #[arg(long, value_name = "NAME[:KIND]", requires = "each", conflicts_with = "schema", value_parser = columns::parse)]
    column: Vec<Column>,
    /// With --each, also save the table as a .csv, .json or .xlsx file
    #[arg(long, short, value_name = "FILE", requires = "each", value_parser = TableFile::parse)]
    output: Option<TableFile>,
    /// Save the picture, with the boxes of the answer drawn on it, as a .png file
    #[arg(long, value_name = "FILE", requires = "attach", conflicts_with = "each", value_parser = outputs::picture_file)]
    marked: Option<PathBuf>,
    #[command(flatten)]
    forms: Forms,
    /// One of the window's presets, for whatever no flag says
    #[arg(long, value_name = "NAME", value_parser = find_preset)]
    preset: Option<NamedPreset>,
    /// A system prompt
    #[arg(long, value_name = "TEXT")]
    system: Option<String>,
    /// A whole conversation, as JSON, instead of PROMPT
    #[arg(long, value_name = "FILE", conflicts_with_all = ["prompt", "attach", "system"])]
    messages: Option<PathBuf>,
    /// Let the model think before it answers
    #[arg(long)]
    think: bool,
    /// The most tokens that a picture may take [default: the checkpoint's]
    #[arg(long, value_name = "N")]
    image_tokens: Option<usize>,
    /// Print one JSON object at the end instead of streaming text
    #[arg(long)]
    json: bool,
    /// With --json, report the K likeliest ids at each step
    #[arg(long, value_name = "K", default_value_t = 0)]
    logprobs: usize,

    /// 0 always takes the likeliest token [default: the checkpoint's]
    #[arg(long, value_name = "T", help_heading = "Sampling")]
    temperature: Option<f32>,
    /// Draw from this many of the likeliest tokens; 0 is no limit [default: the checkpoint's]
    #[arg(long, value_name = "K", help_heading = "Sampling")]
    top_k: Option<usize>,
    /// Draw from the likeliest tokens that together reach this probability [default: the checkpoint's]
    #[arg(long, value_name = "P", help_heading = "Sampling")]
    top_p: Option<f32>,
    /// Leave out tokens that are less likely than this share of the likeliest [default: 0]
    #[arg(long, value_name = "P", help_heading = "Sampling")]
    min_p: Option<f32>,
    /// Make the tokens that the answer holds less likely, from -2 to 2 [default: 0]
    #[arg(long, value_name = "X", allow_negative_numbers = true, help_heading = "Sampling")]
    presence_penalty: Option<f32>,
    /// The same, for each time that it holds them [default: 0]
    #[arg(long, value_name = "X", allow_negative_numbers = true, help_heading = "Sampling")]
    frequency_penalty: Option<f32>,
    /// Over 1, make the last 64 tokens less likely [default: 1]
    #[arg(long, alias = "repeat-penalty", value_name = "X", help_heading = "Sampling")]
    repetition_penalty: Option<f32>,
    /// [default: random]
    #[arg(long, value_name = "N", help_heading = "Sampling")]
    seed: Option<u64>,
    /// Counts the thought too [default: the rest of the context]
    #[arg(long, value_name = "N", help_heading = "Sampling")]
    max_tokens: Option<usize>,

    #[command(flatten)]
    structure: Structure,
    #[command(flatten)]
    sources: SourceFlags,
    #[command(flatten)]
    load: Load,
}

impl Ask {
    pub fn run(mut self) -> Result<()> {
        if let Some(model) = self.preset.as_ref().and_then(NamedPreset::model) {
            self.load.model.get_or_insert_with(|| model.to_owned());
        }
        let is_prompt_piped = self.prompt.as_deref() == Some("-");
        let takes_stdin = input::takes_stdin(&self.attach, is_prompt_piped)?;
        let outcome = if self.each { self.run_each() } else { self.run_one() };
        // Only now, when whatever writes to a pipe has had time to.
        if !takes_stdin && input::is_stdin_waiting() {
            note("standard input was not read. To ask about it, add `--attach -`.");
        }
        outcome.map_err(|error| self.structure.blame(error))
    }

    fn run_one(&self) -> Result<()> {
        // A bad value or attachment is reported before a model is fetched or loaded.
        let preset = self.preset()?;
        let (messages, files) = self.messages()?;
        let mut conversation = Conversation::new(messages);
        conversation.chat = Some(bezel_core::CLI_CHAT.into());
        let asker = self.sources.asker(&self.load)?;
        let (engine, load_time) = self.load.engine()?;
        let (request, shown) = asker.request(conversation, &preset, &engine)?;
        shown.notes.iter().for_each(|sentence| note(sentence));
        let completion = follow(engine.generate(request, &Cancel::new()), !self.json)?;
        if self.json {
            writeln!(io::stdout(), "{}", as_json(&completion, &shown, &engine, load_time))?;
        } else if completion.tool_calls.is_empty() || !completion.text.trim().is_empty() {
            writeln!(io::stdout())?;
        }
        for call in completion.tool_calls.iter().filter(|_| !self.json) {
            show(io::stdout(), &format!("{}\n", call_json(call)))?;
        }
        if !self.json {
            shown.print_proof(&completion.text)?;
        }
        if completion.finish == Finish::Length {
            let has_only_thought = completion.text.trim().is_empty() && !completion.thought.is_empty();
            let cut =
                if has_only_thought { "the model was still thinking" } else { "the answer is unfinished" };
            eprintln!("note: {cut} at the limit of {} tokens.", completion.tokens.len());
        }
        self.marked.as_ref().map_or(Ok(()), |path| outputs::write_marked(path, &files, &completion.text))
    }

    fn run_each(&self) -> Result<()> {
        let (preset, question) = (&self.preset()?, &self.question()?);
        tables::check_columns(&self.column)?;
        let asker = &self.sources.asker(&self.load)?;
        let (engine, load_time) = self.load.engine()?;
        let as_json: &ToJson = &|completion, shown| as_json(completion, shown, &engine, load_time);
        let shape = match &preset.schema {
            Some(schema) => Shape::Schema(Properties::of(schema)),
            None if self.column.is_empty() => Shape::Words,
            None => Shape::Cells(self.column.clone()),
        };
        let as_json = self.json.then_some(as_json);
        let each = Each { engine: &engine, asker, preset, question, forms: &self.forms, shape, as_json };
        let sheet = each.run(&tables::files_in(&self.attach))?;
        if let Some(output) = &self.output {
            output.write(&sheet)?;
        }
        each::check_for_failures(&sheet)
    }

    /// With the files of `--attach`.
    fn messages(&self) -> Result<(Vec<Message>, Vec<Attachment>)> {
        if let Some(file) = &self.messages {
            return Ok((conversation::read(file)?, Vec::new()));
        }
        conversation::check_file_count(self.attach.len())?;
        let attachments = self.attach.iter().map(|path| self.forms.open(path)).collect::<Result<Vec<_>>>()?;
        for attachment in &attachments {
            if let pieces @ 2.. = attachment.pieces().len() {
                eprintln!("note: {} is heard in {pieces} pieces, cut at its pauses.", attachment.name());
            }
        }
        Ok((vec![Message::user(self.question()?, attachments.clone())], attachments))
    }

    fn question(&self) -> Result<String> {
        let piped =
            || conversation::read_text(io::stdin()).map_err(|error| anyhow!("standard input: {error}"));
        let text = match self.prompt.as_deref() {
            Some("-") => piped()?,
            Some(text) => text.to_owned(),
            None if self.attach.is_empty() && !io::stdin().is_terminal() => piped()?,
            None => String::new(),
        };
        if text.trim().is_empty() && self.attach.is_empty() {
            bail!("there is nothing to ask: give a PROMPT, --attach FILE or --messages FILE");
        }
        Ok(text)
    }

    fn preset(&self) -> Result<Preset> {
        let mut preset = Preset::default();
        preset.system_prompt = self.system.clone().unwrap_or_default();
        preset.think = self.think;
        preset.temperature = self.temperature;
        preset.limits = Limits::Wide;
        preset.top_k = self.top_k;
        preset.top_p = self.top_p;
        preset.min_p = self.min_p;
        preset.presence_penalty = self.presence_penalty;
        preset.frequency_penalty = self.frequency_penalty;
        preset.repetition_penalty = self.repetition_penalty;
        preset.seed = self.seed;
        preset.max_tokens = self.max_tokens;
        preset.image_tokens = self.image_tokens;
        preset.logprobs = if self.json { self.logprobs } else { 0 };
        self.structure.add_to(&mut preset)?;
        match preset.check() {
            Ok(()) => Ok(match &self.preset {
                Some(named) => named.fill(preset),
                None => preset,
            }),
            Err(Refusal::Invalid { field, cause }) => bail!("--{}: {cause}", field.replace('_', "-")),
            Err(refusal) => Err(refusal.into()),
        }
    }
}

fn find_preset(name: &str) -> Result<NamedPreset> {
    Ok(bezel_core::find_preset(&Home::from_env()?, name)?)
}

/// Shows progress, and if `streams`, the thought on standard error and the answer on standard output.
fn follow(generation: Generation, streams: bool) -> Result<Completion> {
    let progress = Progress::new();
    let (mut is_thinking, mut has_answered) = (false, false);
    for event in generation {
        match event {
            Event::Progress { stage, done, total } => {
                progress.show(label(stage), done as f32 / total.max(1) as f32)
            }
            Event::Notice(notice) => progress.note(&notice),
            Event::MalformedCall(call) => progress.note(&format!("{}: {}", call.cause, call.text)),
            Event::Thought(text) if streams => {
                progress.clear();
                is_thinking = true;
                show(io::stderr(), &text)?;
            }
            Event::Text(text) if streams => {
                progress.clear();
                if std::mem::take(&mut is_thinking) {
                    eprintln!("\n");
                }
                let text = if has_answered { &text } else { text.trim_start() };
                has_answered |= !text.is_empty();
                show(io::stdout(), text)?;
            }
            Event::Done(completion) => return Ok(completion),
            Event::Error(error) => return Err(error.into()),
            _ => {}
        }
    }
    bail!("the engine gave no answer")
}

fn label(stage: Stage) -> &'static str {
    match stage {
        Stage::Loading => "Loading",
        Stage::Transcribing => "Transcribing",
        Stage::Encoding => "Taking in the attachment",
        _ => "Reading",
    }
}

fn as_json(completion: &Completion, shown: &Shown, engine: &Engine, load_time: Duration) -> Value {
    let milliseconds = |time: Duration| time.as_micros() as f64 / 1e3;
    let finish_reason = match completion.finish {
        Finish::Stop => "stop",
        Finish::ToolCalls => "tool_calls",
        _ => "length",
    };
    let mut json = json!({
        "text": completion.text,
        "thinking": completion.thought,
        "tool_calls": completion.tool_calls.iter().map(call_json).collect::<Value>(),
        "finish_reason": finish_reason,
        "backend": engine.info().device.backend,
        "placement": placement_json(engine),
        "prompt_token_ids": completion.prompt_tokens,
        "reused_tokens": completion.reused_tokens,
        "token_ids": completion.tokens,
        "logprobs": completion.logprobs,
        "draft": { "proposed": completion.drafts.proposed, "accepted": completion.drafts.accepted },
        "timings": {
            "load_ms": milliseconds(load_time),
            "encode_ms": milliseconds(completion.timings.encode),
            "prefill_ms": milliseconds(completion.timings.prefill),
            "decode_ms": milliseconds(completion.timings.decode),
        },
    });
    shown.add_to(&mut json, &completion.text);
    json
}
