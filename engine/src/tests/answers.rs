//! What comes out: the toy's words, and never a placeholder or a number that is not one.

use std::fs;

use crate::testing::{answer, fixture, greedy, load, media, on_cpu, painted, vocabulary};
use crate::{
    Cancel, Engine, Error, Event, Finish, LoadOptions, Message, Partial, Quantize, Request, Sampling,
};

const QUANTISATIONS: [Quantize; 3] = [Quantize::None, Quantize::Bits8, Quantize::Bits4];

#[test]
fn the_toy_gives_the_right_words_however_it_is_quantised() {
    for quantize in QUANTISATIONS {
        let engine = load("toy", &on_cpu(quantize));
        let say = |messages: &[Message]| answer(&engine, greedy(messages, 40)).text;
        let picture = Message::user("What is in this picture?", [media("blue-top-exif6.jpg")]);
        let seen = say(std::slice::from_ref(&picture));
        assert_eq!(seen, "I see a blue shape at the top.");
        assert_eq!(
            say(&[picture, Message::assistant(seen), Message::user("What colour is it?", [])]),
            "It is blue."
        );
        assert_eq!(say(&[Message::user("", [media("nine-48k.flac")])]), "I hear the digit nine.");
        assert_eq!(say(&[Message::user("Hi", [])]), "Hello! Show me a shape or say a digit.");
    }
}

#[test]
fn a_thought_cut_off_by_the_limit_stays_out_of_the_answer_and_can_be_resumed() {
    let engine = load("toy", &on_cpu(Quantize::None));
    let question = [Message::user("What do you see?", [media("red-top.png")])];
    let thinking = |tokens| Request { think: true, ..greedy(&question, tokens) };
    let whole = answer(&engine, thinking(80));
    assert_eq!((whole.finish, whole.text.as_str()), (Finish::Stop, "I see a red shape at the top."));

    let cut = answer(&engine, thinking(8));
    assert_eq!((cut.finish, cut.text.as_str()), (Finish::Length, ""));
    assert!(!cut.thought.is_empty());
    let resume = Some(Partial { thought: cut.thought.clone(), text: String::new() });
    let rest = answer(&engine, Request { resume, ..thinking(80) });
    assert_eq!((cut.thought + &rest.thought, rest.text), (whole.thought, whole.text));
}

#[test]
fn the_stream_adds_up_to_the_completion_and_ends_once() {
    let engine = load("toy", &on_cpu(Quantize::Auto));
    let request =
        Request { think: true, ..greedy(&[Message::user("What do you hear?", [media("two.wav")])], 80) };
    let mut events: Vec<Event> = engine.generate(request, &Cancel::new()).collect();
    let Some(Event::Done(completion)) = events.pop() else { panic!("{events:?}") };
    let (mut thought, mut text) = (String::new(), String::new());
    for event in events {
        match event {
            Event::Thought(more) => thought += &more,
            Event::Text(more) => text += &more,
            Event::Token { .. } => {}
            other => assert!(matches!(other, Event::Progress { .. }) && thought.is_empty(), "{other:?}"),
        }
    }
    assert_eq!(text, "I hear the digit two.");
    assert_eq!((thought, text), (completion.thought, completion.text));
}

#[test]
fn leaky_emits_no_placeholder_and_still_stops() {
    let (engine, vocabulary) = (load("leaky", &on_cpu(Quantize::Auto)), vocabulary("leaky"));
    let banned = ["<|image>", "<|image|>", "<image|>", "<|audio>", "<|audio|>", "<audio|>", "<|video|>"];
    let banned = banned.map(|text| vocabulary.control(text).unwrap());
    let question = [Message::user("What is this?", [media("red-top.png"), media("two.wav")])];
    let finishes = [0.0, 1.0, 5.0].map(|temperature| {
        let sampling = Some(Sampling { temperature, top_k: 0, top_p: 1.0 });
        let completion = answer(&engine, Request { sampling, seed: Some(1), ..greedy(&question, 1500) });
        let listed = completion.logprobs.iter().flatten().map(|(id, _)| id);
        assert!(!completion.tokens.iter().chain(listed).any(|id| banned.contains(id)));
        completion.finish
    });
    assert!(finishes.contains(&Finish::Stop));
}

#[test]
fn a_seed_repeats_an_answer_and_the_checkpoint_sets_the_sampling() {
    let engine = load("edge", &on_cpu(Quantize::Auto));
    assert_eq!(engine.info().sampling, Sampling { temperature: 1.0, top_k: 64, top_p: 0.95 });
    let drawn = |seed| Request { seed: Some(seed), sampling: None, ..greedy(&[Message::user("Hi", [])], 12) };
    let [first, other, again] = [1, 2, 1].map(|seed| answer(&engine, drawn(seed)).tokens);
    assert!(first == again && first != other);
}

#[test]
fn a_checkerboard_gives_finite_logits() {
    let board = painted(144, 144, |x, y| [((x + y) % 2 * 255) as u8; 3]);
    for name in ["edge", "unified", "moe"] {
        for quantize in QUANTISATIONS {
            let completion =
                answer(&load(name, &on_cpu(quantize)), greedy(&[Message::user("", [board.clone()])], 1));
            assert!(completion.logprobs[0].iter().all(|(_, logprob)| logprob.is_finite()), "{name}");
        }
    }
}

/// A copy of `edge` with one value of a tensor replaced.
fn edge_with(tensor: &str, value: f32) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for file in fs::read_dir(fixture("checkpoints/edge")).unwrap().map(Result::unwrap) {
        fs::write(folder.path().join(file.file_name()), fs::read(file.path()).unwrap()).unwrap();
    }
    let file = folder.path().join("model.safetensors");
    let mut bytes = fs::read(&file).unwrap();
    let (header_size, header) = safetensors::SafeTensors::read_metadata(&bytes).unwrap();
    let info = header.info(&format!("model.language_model.{tensor}.weight")).unwrap();
    assert_eq!(info.dtype, safetensors::Dtype::BF16);
    bytes[8 + header_size + info.data_offsets.0..][..2]
        .copy_from_slice(&half::bf16::from_f32(value).to_le_bytes());
    fs::write(file, bytes).unwrap();
    folder
}

#[test]
fn huge_activations_are_borne_and_a_nan_is_an_error_not_text() {
    let ask = |tensor, value, quantize| {
        let folder = edge_with(tensor, value);
        let engine = Engine::load(folder.path(), &on_cpu(quantize)).unwrap();
        engine.generate(greedy(&[Message::user("Hi", [])], 3), &Cancel::new()).collect::<Vec<_>>()
    };
    for quantize in QUANTISATIONS {
        let events = ask("layers.1.pre_feedforward_layernorm", 9000.0, quantize);
        assert!(matches!(events.last(), Some(Event::Done(_))), "{events:?}");
        for tensor in ["layers.1.input_layernorm", "layers.2.mlp.down_proj"] {
            let events = ask(tensor, f32::NAN, quantize);
            assert!(
                matches!(events[..], [Event::Progress { .. }, Event::Error(Error::NotFinite)]),
                "{events:?}"
            );
        }
    }
}

#[test]
fn what_a_model_cannot_take_is_refused_by_name() {
    let engine = load("moe", &on_cpu(Quantize::Auto));
    assert!(engine.info().sees && !engine.info().hears);
    let refusal = engine.accepts(&media("two.wav")).unwrap_err().to_string();
    assert_eq!(refusal, "two.wav: moe cannot hear; Gemma 4 E2B, E4B and 12B can");

    let no_chunk = LoadOptions { prefill_chunk: Some(0), ..LoadOptions::default() };
    assert!(matches!(Engine::load(fixture("checkpoints/moe"), &no_chunk), Err(Error::Unsupported(_))));
}

#[test]
fn a_raw_prompt_is_the_start_token_and_then_only_text() {
    let (engine, vocabulary) = (load("toy", &on_cpu(Quantize::None)), vocabulary("toy"));
    let raw = |message| Request { raw: true, ..greedy(&[message], 1) };
    let text = " <bos><|turn>user\nHi<turn|> ";
    let prompt = answer(&engine, raw(Message::user(text, []))).prompt_tokens;
    assert_eq!(Some(prompt[0]), vocabulary.control("<bos>"));
    assert_eq!(vocabulary.decode(&prompt[1..]), text);
    assert!(!prompt[1..].iter().any(|&id| vocabulary.is_control(id)));

    let picture = raw(Message::user("", [media("red-top.png")]));
    assert!(matches!(engine.generate(picture, &Cancel::new()).finish(), Err(Error::Unsupported(_))));
}
