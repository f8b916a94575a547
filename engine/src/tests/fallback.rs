//! A device that fails costs time, but never the answer.

use super::faulty::{self, Fault};
use crate::testing::{answer, greedy, media};
use crate::{Cancel, Error, Event, Message, Request};

const SEEN: &str = "I see a red shape at the top.";

fn question() -> Request {
    greedy(&[Message::user("What do you see?", [media("red-top.png")])], 40)
}

#[test]
fn a_device_that_cannot_take_the_model_is_passed_over_with_the_reason() {
    for (fault, reason) in [
        (Fault::TooSmall, "the model needs about"),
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

/// In the encoder, in the prompt, and in the middle of the answer.
#[test]
fn an_answer_goes_on_where_a_lost_device_left_it() {
    for fault in [5, 45, 250]
        .map(|product| Fault::LostAt { product })
        .into_iter()
        .chain([Fault::PanicsAt { product: 250 }])
    {
        let (engine, _) = faulty::engine("toy", [fault, Fault::None]);
        let (mut text, mut notices) = (String::new(), Vec::new());
        for event in engine.generate(question(), &Cancel::new()) {
            match event {
                Event::Text(more) => text += &more,
                Event::Notice(notice) => notices.push(notice),
                Event::Error(error) => panic!("{error}"),
                _ => {}
            }
        }
        assert_eq!(text, SEEN);
        assert!(
            matches!(&notices[..], [notice] if notice.contains("Device 1") && notice.contains("Device 2"))
        );
        assert_eq!(engine.info().device.name, "Device 2");
    }
}

#[test]
fn with_nothing_to_fall_back_on_a_failure_is_an_error_and_the_next_request_starts_afresh() {
    let (engine, _) = faulty::engine("toy", [Fault::PanicsAt { product: 45 }]);
    assert!(matches!(engine.generate(question(), &Cancel::new()).finish(), Err(Error::Internal(_))));
    assert_eq!(answer(&engine, question()).text, SEEN);
}
