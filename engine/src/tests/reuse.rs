//! A cache that is used again gives what a cold run gives.

use crate::testing::{answer, greedy, load, media, on_cpu, painted};
use crate::{Cancel, Completion, Engine, Error, Event, Finish, LoadOptions, Message, Quantize, Stage};

/// Asks `warm`, and checks its answer against that of a fresh engine.
fn as_if_cold(name: &str, warm: &Engine, messages: &[Message], tokens: usize) -> Completion {
    let cold = answer(&load(name, &on_cpu(Quantize::Auto)), greedy(messages, tokens));
    let got = answer(warm, greedy(messages, tokens));
    assert_eq!(cold.reused_tokens, 0);
    assert_eq!((&got.tokens, &got.logprobs), (&cold.tokens, &cold.logprobs), "{name}");
    got
}

#[test]
fn a_third_turn_equals_a_cold_run() {
    for name in ["edge", "unified", "moe"] {
        let engine = load(name, &LoadOptions { prefill_chunk: Some(16), ..on_cpu(Quantize::Auto) });
        let (mut messages, mut earlier_prompt) = (Vec::new(), Vec::new());
        for question in [
            Message::user("What is this?", [media("red-top.png")]),
            Message::user("And this?", [media("noise.png")]),
            Message::user("A turn that is longer than all the room left in the cache. ".repeat(20), []),
        ] {
            messages.push(question);
            let completion = as_if_cold(name, &engine, &messages, 40);
            let unchanged =
                completion.prompt_tokens.iter().zip(&earlier_prompt).take_while(|(a, b)| a == b).count();
            assert!(
                completion.reused_tokens >= unchanged,
                "{name} reused {} of {unchanged}",
                completion.reused_tokens
            );
            earlier_prompt = completion.prompt_tokens;
            messages.push(Message::assistant(completion.text));
        }
    }
}

#[test]
fn regenerating_after_a_long_answer_reads_one_token() {
    let engine = load("edge", &LoadOptions { prefill_chunk: Some(8), ..on_cpu(Quantize::Auto) });
    let messages = [Message::user("What is this?", [media("red-top.png")])];
    assert!(answer(&engine, greedy(&messages, 100)).tokens.len() > 60);
    let again = as_if_cold("edge", &engine, &messages, 5);
    assert_eq!(again.reused_tokens, again.prompt_tokens.len() - 1);
}

#[test]
fn pictures_of_one_name_and_size_are_told_apart() {
    let [red, blue] = [[255, 0, 0], [0, 0, 255]].map(|colour| painted(64, 64, |_, _| colour));
    for name in ["edge", "unified"] {
        let engine = load(name, &on_cpu(Quantize::Auto));
        let answers = [[&red, &blue], [&blue, &red], [&blue, &blue]].map(|[first, second]| {
            let [first, second] = [first, second].map(|picture| Message::user("Colour?", [picture.clone()]));
            as_if_cold(name, &engine, &[first, Message::assistant("That one."), second], 4).logprobs
        });
        assert!(answers[0] != answers[1] && answers[1] != answers[2]);
    }
}

#[test]
fn another_budget_is_another_encoding() {
    let (engine, cold) = (load("edge", &on_cpu(Quantize::Auto)), load("edge", &on_cpu(Quantize::Auto)));
    let mut request = greedy(&[Message::user("What is this?", [media("noise.png")])], 4);
    answer(&engine, request.clone());
    request.image_tokens = Some(30);
    assert_eq!(answer(&engine, request.clone()).logprobs, answer(&cold, request).logprobs);
}

#[test]
fn what_was_read_ahead_is_not_encoded_or_read_again() {
    let engine = load("toy", &on_cpu(Quantize::Auto));
    let attachments = [media("red-top.png"), media("two.wav")];
    engine.read_ahead(greedy(&[Message::user("Wh", attachments.clone())], 0), &Cancel::new());
    let messages = [Message::user("What do you see?", attachments)];
    let events: Vec<Event> = engine.generate(greedy(&messages, 1), &Cancel::new()).collect();
    assert!(!events.iter().any(|event| matches!(event, Event::Progress { stage: Stage::Encoding, .. })));
    assert!(matches!(events.last(), Some(Event::Done(done)) if done.reused_tokens > 60));
    as_if_cold("toy", &engine, &messages, 8);
}

#[test]
fn requests_from_several_threads_equal_their_solo_runs() {
    let engine = load("unified", &on_cpu(Quantize::Auto));
    let questions = [
        Message::user("What is this?", [media("red-top.png")]),
        Message::user("What is this?", [media("blue-left.png")]),
        Message::user("Only words.", []),
        Message::user("Which of the two is larger?", [media("noise.png"), media("green-right.jpg")]),
    ];
    std::thread::scope(|scope| {
        for question in questions {
            scope.spawn(|| as_if_cold("unified", &engine, &[question], 8));
        }
    });
}

#[test]
fn a_full_context_ends_the_answer_and_then_refuses_with_the_numbers() {
    let engine = load("edge", &LoadOptions { context: Some(40), ..on_cpu(Quantize::Auto) });
    let short = answer(&engine, greedy(&[Message::user("Hello!", [])], 500));
    assert_eq!((short.finish, short.prompt_tokens.len() + short.tokens.len()), (Finish::Length, 40));

    let long = greedy(&[Message::user("Hello! ".repeat(40), [])], 1);
    let count = engine.count_tokens(&long).unwrap();
    let refused = engine.generate(long, &Cancel::new()).finish();
    assert!(matches!(refused, Err(Error::ContextFull { needed, context: 40 }) if needed == count));
}
