use std::path::Path;

use crate::testing::wav;
use crate::testing::{answer, greedy, load, media, on_cpu, vocabulary};
use crate::{
    Attachment, Cancel, Engine, Event, Finish, LoadOptions, Message, Part, Quantize, Request, Section, Stage,
};

const SECOND: usize = 16_000;

/// Pieces are then of at most four seconds, and ten seconds are too long.
const CONTEXT: usize = 256;

fn start(context: usize, cache_dir: Option<&Path>) -> Engine {
    let options = LoadOptions {
        context: Some(context),
        cache_dir: cache_dir.map(Into::into),
        ..on_cpu(Quantize::Auto)
    };
    load("toy", &options)
}

/// Twenty seconds of silence, with a digit spoken at each of these seconds.
fn recording(spoken_at: &[usize]) -> Attachment {
    let (digit, mut samples) = (media("seven.wav"), vec![0.0; 20 * SECOND]);
    let digit = digit.samples(0..digit.sound().unwrap().len()).unwrap();
    for second in spoken_at {
        samples[second * SECOND..][..digit.len()].copy_from_slice(&digit);
    }
    Attachment::from_bytes("talk.wav", wav(&samples)).unwrap()
}

fn asking(recording: &Attachment) -> Request {
    Request { chat: Some("chat".into()), ..greedy(&[Message::user("Why?", [recording.clone()])], 2) }
}

/// The seconds that were reported as done, and the text of the prompt.
fn follow(engine: &Engine, request: Request) -> (Vec<usize>, String) {
    let mut seconds = Vec::new();
    for event in engine.generate(request, &Cancel::new()) {
        match event {
            Event::Progress { stage: Stage::Transcribing, done, total: 20 } => seconds.push(done),
            Event::Done(completion) => return (seconds, vocabulary("toy").decode(&completion.prompt_tokens)),
            Event::Error(error) => panic!("{error}"),
            _ => {}
        }
    }
    unreachable!("a generation ends with one of those")
}

#[test]
fn the_user_can_read_the_transcript_that_the_model_was_given() {
    let (engine, talk) = (start(CONTEXT, None), recording(&[1, 18]));
    assert!(matches!(engine.read(&talk, Some("chat")).sections[0].parts[..], [Part::Attachment(_)]));
    let (_, prompt) = follow(&engine, asking(&talk));
    let sections = engine.read(&talk, Some("chat")).sections;
    assert_eq!(sections.len(), 2);
    for Section { label, parts } in sections {
        let [Part::Text(words)] = &parts[..] else { panic!("{parts:?}") };
        assert!(prompt.contains(&format!("[{}] {words}\n", label.unwrap())), "{prompt}");
    }
}

#[test]
fn the_question_is_asked_once_of_what_was_made_of_each_piece() {
    let (engine, talk) = (start(CONTEXT, None), recording(&[1, 18]));
    assert_eq!(engine.transcribed(&asking(&talk)).unwrap()[0].name(), "talk.wav");
    assert!(engine.count_tokens(&asking(&talk)).unwrap() < CONTEXT);
    let (seconds, prompt) = follow(&engine, asking(&talk));
    assert_eq!(seconds, [0, 4, 8, 12, 16, 20]);

    let words = |from: usize| {
        let piece = talk.excerpt(from * SECOND..(from + 4) * SECOND).unwrap();
        let instruction = crate::transcript::INSTRUCTION;
        answer(&start(CONTEXT, None), greedy(&[Message::user(instruction, [piece])], 60)).text
    };
    let expected = format!("<transcript>\n[00:00] {}\n[00:16] {}\n</transcript>Why?", words(0), words(16));
    assert!(prompt.contains(&expected) && prompt.matches("Why?").count() == 1, "{prompt}");
    assert_eq!(
        engine.count_tokens(&asking(&talk)).unwrap(),
        answer(&engine, asking(&talk)).prompt_tokens.len()
    );
}

#[test]
fn a_sound_that_fits_is_heard_and_a_long_text_is_not_blamed_on_a_sound() {
    let talk = recording(&[1]);
    assert!(start(1024, None).transcribed(&asking(&talk)).unwrap().is_empty());
    let wordy = greedy(&[Message::user("Why? ".repeat(CONTEXT), [talk])], 2);
    let refusal = start(CONTEXT, None).generate(wordy, &Cancel::new()).finish().unwrap_err();
    assert!(matches!(refusal, crate::Error::ContextFull { .. }), "{refusal}");
}

#[test]
fn a_stopped_transcript_goes_on_after_a_restart_until_its_chat_is_forgotten() {
    let (cache_dir, talk) = (tempfile::tempdir().unwrap(), recording(&[1, 9, 18]));
    let restarted = || start(CONTEXT, Some(cache_dir.path()));
    let cancel = Cancel::new();
    let mut generation = restarted().generate(asking(&talk), &cancel);
    generation.find(|event| matches!(event, Event::Progress { done: 8, .. })).unwrap();
    cancel.cancel();
    assert_eq!(generation.finish().unwrap().finish, Finish::Cancelled);

    let (seconds, prompt) = follow(&restarted(), asking(&talk));
    assert_eq!(seconds, [8, 12, 16, 20]);
    assert_eq!(follow(&restarted(), asking(&talk)), (Vec::new(), prompt.clone()));
    crate::forget_chat(&cache_dir, "chat");
    assert_eq!(follow(&restarted(), asking(&talk)), (vec![0, 4, 8, 12, 16, 20], prompt));
}

#[test]
fn a_transcript_that_outgrows_the_context_is_given_up_by_name() {
    let noise: Vec<_> = (0..600 * SECOND).map(|index| (index % 97) as f32 / 200.0).collect();
    let talk = Attachment::from_bytes("talk.wav", wav(&noise)).unwrap();
    let refusal = start(CONTEXT, None).generate(asking(&talk), &Cancel::new()).finish().unwrap_err();
    assert!(
        refusal.to_string().starts_with("talk.wav: its transcript fills the context of 256 tokens by 0"),
        "{refusal}"
    );
}

#[test]
fn the_system_prompt_counts_and_bad_settings_are_refused_first() {
    let (engine, talk) = (start(600, None), recording(&[1]));
    assert!(engine.transcribed(&asking(&talk)).unwrap().is_empty());
    let mut request = asking(&talk);
    request.messages.insert(0, Message::system("Why? ".repeat(40)));
    assert_eq!(engine.transcribed(&request).unwrap().len(), 1);
    request.logit_bias.push((u32::MAX, 1.0));
    assert!(matches!(engine.generate(request, &Cancel::new()).next(), Some(Event::Error(_))));
}

#[test]
fn transcribing_leaves_other_chats_cached_and_a_transcript_follows_each_chat_that_uses_it() {
    let (cache_dir, talk) = (tempfile::tempdir().unwrap(), recording(&[0, 2, 4, 6, 8, 10, 12, 14, 16, 18]));
    let engine = start(120, Some(cache_dir.path()));
    let other = || answer(&engine, greedy(&[Message::user("What is in this picture?", [])], 1));
    other();
    engine.generate(asking(&talk), &Cancel::new()).for_each(drop);
    let again = other();
    assert_eq!(again.reused_tokens + 1, again.prompt_tokens.len());

    let talk = recording(&[1]);
    follow(&engine, asking(&talk));
    let second = Request { chat: Some("second".into()), ..asking(&talk) };
    assert!(follow(&engine, second.clone()).0.is_empty());
    assert!(follow(&start(120, Some(cache_dir.path())), second).0.is_empty());
}
