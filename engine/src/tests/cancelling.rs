//! Work stops at once, and costs the next request nothing.

use std::sync::{Arc, mpsc};

use super::faulty::{self, Fault};
use crate::testing::{answer, fixture, greedy, load, media, on_cpu};
use crate::{Cancel, Engine, Error, Finish, Message, Quantize, Request};

#[test]
fn a_cancelled_load_is_an_error() {
    let cancel = Cancel::new();
    cancel.cancel();
    let loaded = Engine::load_with(fixture("checkpoints/toy"), &on_cpu(Quantize::Auto), &cancel, |_| {});
    assert!(matches!(loaded, Err(Error::Cancelled)));
}

/// From the encoder, through the prompt and the thought, to the answer.
#[test]
fn cancelling_anywhere_stops_within_a_layer_and_leaves_the_cache_sound() {
    let question = [Message::user("What do you see?", [media("red-top.png")])];
    let request = || Request { think: true, ..greedy(&question, 80) };
    let whole = answer(&load("toy", &on_cpu(Quantize::Auto)), request());
    let (mut in_prompt, mut in_thought) = (false, false);
    for product in [1, 10, 25, 40, 60, 300, 500] {
        let cancel = Cancel::new();
        let (engine, products) = faulty::engine("toy", [Fault::Cancels { product, cancel: cancel.clone() }]);
        let cut = engine.generate(request(), &cancel).finish().unwrap();
        assert_eq!(cut.finish, Finish::Cancelled);
        assert!(products() < product + 10, "{} products after {product}", products());
        assert!(whole.thought.starts_with(&cut.thought) && whole.text.starts_with(&cut.text));
        in_prompt |= cut.tokens.is_empty();
        in_thought |= !cut.thought.is_empty() && cut.thought != whole.thought;
        assert_eq!(answer(&engine, request()).logprobs, whole.logprobs);
    }
    assert!(in_prompt && in_thought);
}

#[test]
fn dropping_a_generation_cancels_it() {
    let (release, held) = mpsc::channel::<()>();
    let (engine, products) = faulty::engine("edge", [Fault::Waits(Arc::new(held.into()))]);
    drop(engine.generate(greedy(&[Message::user("Hi", [])], 100), &Cancel::new()));
    drop(release);
    drop(engine);
    assert!(products() < 10);
}
