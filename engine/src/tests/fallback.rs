//! A device that fails costs time, but never the answer.

use super::faulty::{self, Fault};
use crate::testing::{answer, checkpoint, greedy, media};
use crate::{Cancel, Engine, Error, Event, Message, Request};

const SEEN: &str = "I see a red shape at the top.";

fn question() -> Request {
    greedy(&[Message::user("What do you see?", [media("red-top.png")])], 40)
}

#[test]
fn a_device_that_cannot_take_the_model_is_passed_over_with_the_reason() {
    for (fault, reason) in [
        (Fault::Holds { bytes: 1 << 20 }, "the model needs about"),
        (Fault::NoMemoryForWeights, "ran out of memory"),
        (Fault::Miscalculates { rows: 1 }, "wrongly in a self-test"),
        (Fault::Miscalculates { rows: 40 }, "wrongly in a self-test"),
    ] {
        let (engine, _) = faulty::engine("toy", [fault, Fault::None]);
        let info = engine.info();
        assert_eq!(info.device.name, "Device 2");
        assert!(info.device.reason.contains(reason) && info.notices[0].contains(reason), "{info:?}");
        assert_eq!(answer(&engine, question()).text, SEEN);
    }
}

#[test]
fn a_sound_device_passes_the_self_test() {
    let (engine, _) = faulty::engine("moe", [Fault::Miscalculates { rows: 0 }, Fault::None]);
    assert_eq!(engine.info().device.name, "Device 1");
}

/// The answer or its error, and the notices on the way.
fn follow(engine: &Engine) -> (Result<String, Error>, Vec<String>) {
    let (mut text, mut notices) = (String::new(), Vec::new());
    for event in engine.generate(question(), &Cancel::new()) {
        match event {
            Event::Text(more) => text += &more,
            Event::Notice(notice) => notices.push(notice),
            Event::Error(error) => return (Err(error), notices),
            _ => {}
        }
    }
    (Ok(text), notices)
}

/// In the encoder, in the prompt, and in the middle of the answer.
#[test]
fn an_answer_goes_on_where_a_device_that_stays_lost_left_it() {
    for product in [5, 45, 250] {
        let (engine, _) = faulty::engine("toy", [Fault::LostAt { product }, Fault::None]);
        let (text, notices) = follow(&engine);
        assert_eq!(text.unwrap(), SEEN);
        let [reopened, moved] = &notices[..] else { panic!("{notices:?}") };
        assert!(
            reopened.contains("opened again") && moved.contains("Device 1") && moved.contains("Device 2")
        );
        assert_eq!(engine.info().device.name, "Device 2");
    }
}

#[test]
fn the_context_follows_a_move() {
    let (engine, _) = faulty::engine("toy", [Fault::LostAt { product: 45 }, Fault::Holds { bytes: 4 << 20 }]);
    let long = || greedy(&[Message::user("Many more words. ".repeat(2000), [])], 0);
    assert!(engine.generate(long(), &Cancel::new()).finish().is_ok());
    assert_eq!((engine.info().context, follow(&engine).0.unwrap().as_str()), (131_072, SEEN));
    let context = engine.info().context;
    let refusal = engine.generate(long(), &Cancel::new()).finish();
    assert!(matches!(refusal, Err(Error::ContextFull { context: limit, .. }) if limit == context));
}

#[test]
fn a_panic_costs_the_answer_and_not_the_device() {
    let (engine, _) = faulty::engine("toy", [Fault::PanicsAt { product: 45 }, Fault::None]);
    assert!(matches!(follow(&engine).0, Err(Error::Internal(_))));
    assert_eq!(
        (answer(&engine, question()).text.as_str(), engine.info().device.name.as_str()),
        (SEEN, "Device 1")
    );
}

#[test]
fn values_that_are_not_numbers_cost_a_device_only_if_the_next_gives_none() {
    let (engine, _) = faulty::engine("toy", [Fault::Overflows, Fault::None]);
    assert_eq!((follow(&engine).0.unwrap().as_str(), engine.info().device.name.as_str()), (SEEN, "Device 2"));

    let (engine, _) = faulty::engine("toy", [Fault::Overflows, Fault::Overflows]);
    assert!(matches!(follow(&engine).0, Err(Error::NotFinite)));
    assert_eq!(engine.info().device.name, "Device 1");
}

#[test]
fn with_nothing_to_fall_back_on_a_failure_is_an_error() {
    let (engine, _) = faulty::engine("toy", [Fault::LostAt { product: 45 }]);
    assert!(matches!(follow(&engine), (Err(Error::Device(_)), notices) if notices.len() == 1));
}

#[test]
fn lack_of_memory_on_the_last_device_keeps_its_kind() {
    let (loaded, _) =
        faulty::try_engine(checkpoint("toy"), [Fault::NoMemoryForWeights, Fault::NoMemoryForWeights]);
    assert!(matches!(loaded, Err(Error::OutOfMemory(cause)) if cause.contains("no room for a weight")));
}
