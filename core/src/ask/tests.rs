use std::collections::HashSet;
use std::path::Path;

use bezel_engine::{BackendChoice, LoadOptions, Role};

use super::fit::turns_to_keep;
use super::*;

fn toy(context: usize) -> Engine {
    let mut options = LoadOptions::default();
    (options.backend, options.threads, options.context) = (BackendChoice::Cpu, Some(1), Some(context));
    Engine::load(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/checkpoints/toy"), &options)
        .unwrap()
}

fn chat(turns: usize) -> Conversation {
    let mut messages = vec![Message::system("Be brief.")];
    for _ in 0..turns {
        messages.extend([Message::user("Thank you.", []), Message::assistant("You are welcome.")]);
    }
    messages.push(Message::user("Hi", []));
    Conversation::new(messages)
}

#[test]
fn only_whole_turns_are_dropped_and_only_when_asked() {
    let engine = toy(96);
    let dropping = Preset { overflow: Overflow::DropOldestTurns, ..Preset::default() };
    for turns in 0..12 {
        let conversation = chat(turns);
        let whole = request(&conversation, &Preset::default(), &engine).unwrap();
        assert_eq!(whole.messages.len(), conversation.messages.len());

        let Fitted { request, tokens, dropped_turns } = fit(&conversation, &dropping, &engine).unwrap();
        assert!(tokens <= 72 && tokens == engine.count_tokens(&request).unwrap());
        assert_eq!(dropped_turns > 0, engine.count_tokens(&whole).unwrap() > 72, "{turns} turns");
        assert_eq!(request.messages.len(), 2 + 2 * (turns - dropped_turns));
        assert_eq!([0, 1].map(|at| request.messages[at].role()), [Role::System, Role::User]);
    }
}

#[test]
fn text_that_cannot_fit_is_refused_by_its_bytes_unless_it_can_be_dropped() {
    let engine = toy(96);
    let long = Message::user("a".repeat(64 * 97), []);
    for overflow in [Overflow::Refuse, Overflow::DropOldestTurns] {
        let preset = Preset { overflow, ..Preset::default() };
        let refusal = request(&Conversation::new(vec![long.clone()]), &preset, &engine);
        assert!(matches!(refusal, Err(Refusal::FarTooLong { context: 96 })));

        let later = Conversation::new(vec![long.clone(), Message::assistant("No."), Message::user("Hi", [])]);
        let shown = request(&later, &preset, &engine).ok().map(|request| request.messages.len());
        assert_eq!(shown, (overflow == Overflow::DropOldestTurns).then_some(1));
    }
}

#[test]
fn a_value_out_of_range_is_refused_by_its_name() {
    let usual = Preset::default;
    for (field, preset) in [
        ("temperature", Preset { temperature: Some(2.5), ..usual() }),
        ("temperature", Preset { temperature: Some(f32::NAN), limits: Limits::Wide, ..usual() }),
        ("top_p", Preset { top_p: Some(1.1), ..usual() }),
        ("min_p", Preset { min_p: Some(-0.1), ..usual() }),
        ("presence_penalty", Preset { presence_penalty: Some(2.5), ..usual() }),
        ("frequency_penalty", Preset { frequency_penalty: Some(f32::NAN), ..usual() }),
        ("repetition_penalty", Preset { repetition_penalty: Some(0.0), ..usual() }),
        ("max_tokens", Preset { max_tokens: Some(0), ..usual() }),
        ("stop", Preset { stop: vec![String::new()], ..usual() }),
        ("logit_bias", Preset { logit_bias: vec![(1, 101.0)], ..usual() }),
    ] {
        assert!(matches!(preset.check(), Err(Refusal::Invalid { field: named, .. }) if named == field));
    }
    assert!(
        Preset { temperature: Some(2.5), max_tokens: Some(0), limits: Limits::Wide, ..usual() }
            .check()
            .is_ok()
    );
}

#[test]
fn the_cut_moves_seldom_and_keeps_most_of_what_fits() {
    let cuts: HashSet<_> = (41..=120).map(|total| total - turns_to_keep(40, total)).collect();
    assert_eq!(cuts.len(), 10);
    for total in 0..60 {
        for fitting in 0..=total {
            assert!((fitting - fitting / 4..=fitting).contains(&turns_to_keep(fitting, total)));
        }
    }
}
