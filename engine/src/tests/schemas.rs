//! Random weights give answers that fit a schema, however they are decoded.

use serde_json::{Value, json};

use super::faulty::{self, Fault};
use crate::testing::{answer, fixture, load, on_cpu};
use crate::{Cancel, Completion, Draft, Error, Finish, LoadOptions, Message, Partial, Quantize, Request};

pub(super) fn schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "unit": { "enum": ["c", "f"] },
            "city": { "type": "string", "minLength": 1, "maxLength": 6 },
            "days": { "type": "integer", "minimum": 1, "maximum": 14 },
        },
        "required": ["unit", "city", "days"],
    })
}

#[track_caller]
pub(super) fn assert_fits(value: &Value) {
    let fits = value.as_object().unwrap().len() == 3
        && (value["unit"] == "c" || value["unit"] == "f")
        && (1..=6).contains(&value["city"].as_str().unwrap().chars().count())
        && (1..=14).contains(&value["days"].as_u64().unwrap());
    assert!(fits, "{value}");
}

#[track_caller]
fn assert_answer_fits(completion: &Completion) {
    assert_eq!(completion.finish, Finish::Stop);
    assert_fits(&serde_json::from_str(&completion.text).unwrap());
}

fn request(seed: u64) -> Request {
    let messages = vec![Message::user("Weather?", [])];
    Request { schema: Some(schema()), seed: Some(seed), max_tokens: Some(400), ..Request::new(messages) }
}

#[test]
fn a_seed_gives_the_same_fitting_answer_alone_in_a_batch_and_with_drafts() {
    let plain = load("edge", &on_cpu(Quantize::Auto));
    let alone = [0, 1, 2].map(|seed| answer(&plain, Request { stop: vec![":".into()], ..request(seed) }));
    let together =
        [0, 1, 2].map(|seed| plain.generate(Request { logprobs: 1, ..request(seed) }, &Cancel::new()));
    for (alone, together) in alone.iter().zip(together) {
        assert_answer_fits(alone);
        assert_eq!(together.finish().unwrap().tokens, alone.tokens);
    }
    let draft = Draft::Assistant(fixture("checkpoints/edge-assistant"));
    let drafted = answer(&load("edge", &LoadOptions { draft, ..on_cpu(Quantize::Auto) }), request(0));
    assert!(drafted.tokens == alone[0].tokens && drafted.drafts.proposed > 0);
}

#[test]
fn an_answer_that_is_cut_short_says_so_and_can_be_resumed() {
    let engine = load("leaky", &on_cpu(Quantize::Auto));
    let start = answer(&engine, Request { max_tokens: Some(9), ..request(1) });
    assert_eq!(start.finish, Finish::Length);
    let resuming = |text: &str| Request {
        resume: Some(Partial { thought: "Hm.".into(), text: text.into() }),
        ..request(1)
    };
    let mut whole = answer(&engine, resuming(&start.text));
    whole.text.insert_str(0, &start.text);
    assert_answer_fits(&whole);
    assert!(matches!(engine.generate(resuming("Well,"), &Cancel::new()).finish(), Err(Error::Schema(_))));
}

#[test]
fn the_mask_holds_after_a_move_to_another_device() {
    let (engine, _) = faulty::engine("toy", [Fault::LostAt { product: 250 }, Fault::None]);
    assert_answer_fits(&answer(&engine, request(1)));
    assert_eq!(engine.info().device.name, "Device 2");
}
