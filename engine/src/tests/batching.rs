//! Requests that run together each give what they give alone.

use std::sync::{Arc, mpsc};

use super::faulty::{self, Fault};
use crate::testing::{answer, greedy, load, media, on_cpu, vocabulary};
use crate::{Cancel, Error, Event, Finish, Generation, LoadOptions, Message, Quantize, Request};

/// Of every kind, with equal and mixed lengths, each with its own seed and settings.
fn requests() -> Vec<Request> {
    let questions = [
        Message::user("What is this?", [media("red-top.png")]),
        Message::user("What is this?", [media("blue-left.png")]),
        Message::user("Only words.", []),
        Message::user("What do you hear?", [media("two.wav")]),
        Message::user("Which is larger?", [media("noise.png"), media("green-right.jpg")]),
        Message::user("Many more words. ".repeat(30), []),
        Message::user("", [media("red-top.png"), media("seven.wav")]),
    ];
    let request = |(number, question): (usize, Message)| {
        let request = greedy(&[question], 10 + number);
        Request {
            seed: Some(number as u64),
            sampling: request.sampling.filter(|_| number % 2 == 0),
            ..request
        }
    };
    questions.into_iter().cycle().take(10).enumerate().map(request).collect()
}

#[test]
fn at_every_width_each_answer_equals_its_solo_run() {
    for name in ["edge", "unified"] {
        let options = LoadOptions { prefill_chunk: Some(48), ..on_cpu(Quantize::Auto) };
        let solo = load(name, &options);
        let alone: Vec<_> = requests().into_iter().map(|request| answer(&solo, request)).collect();
        for width in [2, 3, 4, 5, 6, 7, 8, 10] {
            let engine = load(name, &options);
            let started =
                requests().into_iter().take(width).map(|request| engine.generate(request, &Cancel::new()));
            for (generation, alone) in started.collect::<Vec<_>>().into_iter().zip(&alone) {
                let got = generation.finish().unwrap();
                assert_eq!(
                    (&got.tokens, &got.logprobs),
                    (&alone.tokens, &alone.logprobs),
                    "{name} at {width}"
                );
            }
        }
    }
}

/// Queues all the requests before the engine has got through its first step. Gives the count of its products.
fn together(name: &str, requests: Vec<Request>) -> (Vec<Generation>, impl Fn() -> usize + use<>) {
    let (release, held) = mpsc::channel::<()>();
    let (engine, products) = faulty::engine(name, [Fault::Waits(Arc::new(held.into()))]);
    let generations = requests.into_iter().map(|request| engine.generate(request, &Cancel::new())).collect();
    drop(release);
    (generations, products)
}

fn words(text: &str, tokens: usize) -> Request {
    // A stop token would end a random model's answer early.
    let stops = ["<eos>", "<turn|>", "<|tool_response>"]
        .map(|stop| (vocabulary("edge").control(stop).unwrap(), -100.0));
    Request { logit_bias: stops.into(), ..greedy(&[Message::user(text, [])], tokens) }
}

#[test]
fn streams_share_their_steps() {
    let [one, four] = [1, 4].map(|width| {
        let (generations, products) =
            together("edge", (0..width).map(|number| words(&number.to_string(), 40)).collect());
        generations
            .into_iter()
            .for_each(|generation| assert_eq!(generation.finish().unwrap().tokens.len(), 40));
        products()
    });
    assert!(four < one + one / 5, "{four} products for four, and {one} for one");
}

#[test]
fn a_long_prompt_does_not_stall_a_stream_and_the_visible_one_goes_first() {
    let long = |is_visible| {
        let request = words(&"Many more words. ".repeat(250), 1);
        request.priority.set_visible(is_visible);
        request
    };
    for requests in [vec![words("Hi", 6), long(true)], vec![long(false), words("Hi", 6)]] {
        let short = usize::from(requests[0].max_tokens == Some(1));
        let (generations, _) = together("edge", requests);
        let events: Vec<Vec<Event>> = generations.into_iter().map(Iterator::collect).collect();
        let read = events[1 - short]
            .iter()
            .filter_map(|event| if let Event::Progress { done, .. } = event { Some(done) } else { None });
        let read: Vec<_> = read.collect();
        let small_steps = read.windows(2).filter(|pair| pair[1] - pair[0] == 64).count();
        assert!((4..=5).contains(&small_steps) && read.len() > 6, "{read:?}");
    }
}

#[test]
fn one_that_is_dropped_or_refused_leaves_the_others_alone() {
    let alone = answer(&load("edge", &on_cpu(Quantize::Auto)), words("Hi", 30));
    let refused = Request { logit_bias: vec![(9999, 1.0)], ..words("No", 30) };
    let (mut generations, _) = together("edge", vec![words("Hi", 30), refused, words("Dropped", 100_000)]);
    generations.pop().unwrap().find(|event| matches!(event, Event::Token { .. })).unwrap();
    assert!(matches!(generations.pop().unwrap().finish(), Err(Error::Unsupported(_))));
    assert_eq!(generations.pop().unwrap().finish().unwrap().logprobs, alone.logprobs);
}

#[test]
fn with_memory_for_one_conversation_requests_take_turns() {
    let (engine, products) = faulty::engine("edge", [Fault::Holds { bytes: 1 << 20 }]);
    answer(&engine, words("Hi", 20));
    let one = products();
    let generations = ["A", "B", "C"].map(|text| engine.generate(words(text, 20), &Cancel::new()));
    assert!(generations.into_iter().all(|generation| generation.finish().unwrap().finish == Finish::Length));
    assert_eq!(products(), 4 * one);
}

#[test]
fn a_stop_text_ends_the_answer_before_it() {
    let request = Request { stop: vec!["shape or".into()], ..greedy(&[Message::user("Hi", [])], 40) };
    let completion = answer(&load("toy", &on_cpu(Quantize::Auto)), request);
    assert_eq!((completion.finish, completion.text.as_str()), (Finish::Stop, "Hello! Show me a "));
}
