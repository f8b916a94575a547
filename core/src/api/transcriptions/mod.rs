//! `POST /v1/audio/transcriptions`. Each piece of the sound is one choice.

mod subtitles;

use std::ops::Range;
use std::time::Duration;

use axum::Json;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use bezel_engine::{Engine, SpeechPiece};
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::Outcome;
use super::content::File;
use super::dialect::{Dialect, Frame};
use super::failure::{Failure, Result};
use super::fields::Fields;
use super::payload::{Encoding, Payload};
use super::question::{Asker, Question, Strings};
use crate::ask::{self, Conversation, Preset};

/// Pieces that share a step cost little more than one, and half of the engine's slots stay free for others.
const PIECES_AT_ONCE: usize = 4;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Format {
    #[default]
    Json,
    VerboseJson,
    Text,
    Srt,
    Vtt,
}

pub(super) struct Transcriptions {
    format: Format,
    language: Option<String>,
    duration: Duration,
    /// Each piece's.
    times: Vec<Range<Duration>>,
    /// The words of the pieces that have finished, which they do in any order.
    heard: Vec<Option<String>>,
    /// How many of those have been streamed.
    streamed: usize,
}

impl Dialect for Transcriptions {
    const NAMES: &[(&str, &str)] = &[("messages", "prompt")];

    fn encoding(headers: &HeaderMap) -> Result<Encoding> {
        Encoding::of_form(headers)
    }

    fn read(Payload { fields: mut form, file }: Payload, asker: &mut Asker) -> Result<(Self, Question)> {
        let upload = file.ok_or_else(|| Failure::invalid("file", "send a sound"))?;
        let format = form.take("response_format")?.unwrap_or_default();
        let language = form.take::<String>("language")?.filter(|it| !it.is_empty() && it != "auto");
        let streamed = take_parsed(&mut form, "stream")?.unwrap_or(false);
        let preset = Preset {
            system_prompt: asker.reader.text(take_hints(&mut form, language.as_deref())?)?,
            temperature: take_parsed(&mut form, "temperature")?.or(Some(0.0)),
            ..Preset::default()
        };
        for (name, wish) in [("timestamp_granularities", "word"), ("include", "logprobs")] {
            if take_strings(&mut form, name)?.iter().any(|it| it == wish) {
                return Err(Failure::unsupported(name, format_args!("Bezel cannot give {wish:?} here")));
            }
        }
        form.finish()?;
        preset.check()?;

        let file =
            asker.reader.attachment(&upload.bytes, File::Any { name: upload.name.as_deref() }, "file")?;
        let pieces = asker.engine.speech_pieces(&file).map_err(|cause| Failure::invalid("file", cause))?;
        let (duration, choices) = (file.duration().unwrap_or_default(), pieces.len());
        let times = pieces.iter().map(SpeechPiece::time).collect();
        let request = Box::new(move |index: usize, engine: &Engine| {
            let preset = Preset { max_tokens: Some(pieces[index].max_tokens()), ..preset.clone() };
            Ok(ask::request(&Conversation::new(vec![pieces[index].message()?]), &preset, engine)?)
        });
        let reply = Self { format, language, duration, times, heard: vec![None; choices], streamed: 0 };
        Ok((reply, Question { choices, request, at_once: PIECES_AT_ONCE, streamed, logprobs: None }))
    }

    fn whole(self, outcomes: &[Outcome]) -> Response {
        let (text, segments) = (all_words(outcomes), self.segments(outcomes));
        match self.format {
            Format::Json => Json(json!({ "text": text, "usage": usage(outcomes) })).into_response(),
            Format::VerboseJson => Json(self.verbose(&text, &segments)).into_response(),
            Format::Text => format!("{text}\n").into_response(),
            Format::Srt => subtitles::srt(&segments).into_response(),
            Format::Vtt => subtitles::vtt(&segments).into_response(),
        }
    }

    fn finish(&mut self, choice: usize, outcome: &Outcome) -> Vec<Frame> {
        self.heard[choice] = Some(words(outcome));
        let mut frames = Vec::new();
        while let Some(Some(words)) = self.heard.get(self.streamed) {
            if !words.is_empty() {
                let is_first = self.heard[..self.streamed].iter().flatten().all(String::is_empty);
                let delta = if is_first { words.clone() } else { format!(" {words}") };
                frames.push(Frame::Plain(json!({ "type": "transcript.text.delta", "delta": delta })));
            }
            self.streamed += 1;
        }
        frames
    }

    fn end(&mut self, outcomes: &[Outcome]) -> Vec<Frame> {
        let done =
            json!({ "type": "transcript.text.done", "text": all_words(outcomes), "usage": usage(outcomes) });
        vec![Frame::Plain(done), Frame::Done]
    }
}

struct Segment {
    time: Range<Duration>,
    text: String,
}

impl Transcriptions {
    fn segments(&self, outcomes: &[Outcome]) -> Vec<Segment> {
        let segments =
            self.times.iter().zip(outcomes).map(|(time, it)| Segment { time: time.clone(), text: words(it) });
        segments.filter(|segment| !segment.text.is_empty()).collect()
    }

    /// Without Whisper's measures of confidence. The language is the caller's word: the model names none.
    fn verbose(&self, text: &str, segments: &[Segment]) -> Value {
        let segments = segments.iter().enumerate().map(|(id, Segment { time, text })| {
            json!({ "id": id, "start": time.start.as_secs_f64(), "end": time.end.as_secs_f64(), "text": text })
        });
        let seconds = self.duration.as_secs_f64();
        json!({
            "task": "transcribe", "language": self.language.as_deref().unwrap_or("unknown"), "duration": seconds,
            "text": text, "segments": Vec::from_iter(segments), "usage": { "type": "duration", "seconds": seconds },
        })
    }
}

/// What the caller knows of the speech, as a system prompt.
fn take_hints(form: &mut Fields, language: Option<&str>) -> Result<String> {
    let mut hints =
        Vec::from_iter(language.map(|language| format!("The speech is in this language: {language}")));
    let mut words = take_strings(form, "keywords")?;
    words.extend(form.take::<String>("prompt")?.filter(|prompt| !prompt.trim().is_empty()));
    if !words.is_empty() {
        hints.push(format!(
            "This is not in the speech, but shows its subject and spelling: {}",
            words.join(", ")
        ));
    }
    Ok(hints.join("\n"))
}

fn take_strings(form: &mut Fields, name: &str) -> Result<Vec<String>> {
    Ok(form.take::<Strings>(name)?.map(Vec::from).unwrap_or_default())
}

/// A form has only strings. Python's clients may spell a flag `True`.
fn take_parsed<T: std::str::FromStr<Err: std::fmt::Display>>(
    form: &mut Fields,
    name: &str,
) -> Result<Option<T>> {
    let text = form.take::<String>(name)?.filter(|text| !text.is_empty());
    text.map(|text| text.to_lowercase().parse()).transpose().map_err(|cause| Failure::invalid(name, cause))
}

/// On one line.
fn words(outcome: &Outcome) -> String {
    outcome.completion.text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn all_words(outcomes: &[Outcome]) -> String {
    outcomes.iter().map(words).filter(|words| !words.is_empty()).collect::<Vec<_>>().join(" ")
}

fn usage(outcomes: &[Outcome]) -> Value {
    let input: usize = outcomes.iter().map(|it| it.completion.prompt_tokens.len()).sum();
    let output: usize = outcomes.iter().map(|it| it.completion.tokens.len()).sum();
    json!({ "type": "tokens", "input_tokens": input, "output_tokens": output, "total_tokens": input + output })
}
