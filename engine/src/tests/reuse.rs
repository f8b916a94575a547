//! A cache that is used again gives what a cold run gives.

use super::faulty::{self, Fault};
use crate::testing::{answer, greedy, load, media, on_cpu, painted};
use crate::{Cancel, Completion, Engine, Error, Finish, LoadOptions, Message, Quantize};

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

fn wait_for(cancel: &Cancel) {
    let mut naps = (0..60_000).map(|_| std::thread::sleep(std::time::Duration::from_millis(1)));
    assert!(naps.any(|()| cancel.is_cancelled()), "the engine never got that far");
}

#[test]
fn what_was_read_ahead_is_not_encoded_or_read_again() {
    let question = |text| [Message::user(text, [media("red-top.png")])];
    let (cold, cold_products) = faulty::engine("toy", [Fault::None]);
    let expected = answer(&cold, greedy(&question("What do you see?"), 8));
    let (text_only, text_products) = faulty::engine("toy", [Fault::None]);
    answer(&text_only, greedy(&[Message::user("Hi", [])], 8));
    let encoder_products = cold_products() - text_products();
    // The question comes in the midst of the encoding, and in the midst of the reading.
    for product in [5, encoder_products + 2] {
        let reached = Cancel::new();
        let (engine, products) = faulty::engine("toy", [Fault::Cancels { product, cancel: reached.clone() }]);
        engine.read_ahead(greedy(&question("Wh"), 0), &Cancel::new());
        wait_for(&reached);
        let got = answer(&engine, greedy(&question("What do you see?"), 8));
        assert_eq!(got.logprobs, expected.logprobs);
        assert!(product == 5 || got.reused_tokens > 60);
        // Reading in two steps is all that it may add.
        assert!(products() < cold_products() + 20, "{} against {}", products(), cold_products());
    }
}

#[test]
fn taking_an_attachment_out_stops_the_reading_ahead() {
    let cancel = Cancel::new();
    let (engine, products) = faulty::engine("toy", [Fault::Cancels { product: 3, cancel: cancel.clone() }]);
    engine.read_ahead(greedy(&[Message::user("", [media("red-top.png")])], 0), &cancel);
    wait_for(&cancel);
    drop(engine);
    assert!(products() < 13);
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
