//! A model that is split answers as the CPU alone does.

use super::*;
use crate::testing::{answer, greedy, load, media, on_cpu};
use crate::{Draft, Placement};

/// On the exact path, in which the two sides differ only in the order of their sums.
const TOLERANCE: f32 = 0.02;

fn exact(gpu_layers: Option<usize>, cpu_experts: bool) -> LoadOptions {
    LoadOptions { gpu_layers, cpu_experts, ..on_cpu(Quantize::None) }
}

fn about(picture: &str) -> Request {
    greedy(&[Message::user("What do you see?", [media(picture)])], 6)
}

fn assert_alike(got: &Completion, expected: &Completion, placement: Placement) {
    assert_eq!(got.tokens, expected.tokens, "{placement}");
    for (got, expected) in got.logprobs.iter().zip(&expected.logprobs) {
        assert!((got[0].1 - expected[0].1).abs() <= TOLERANCE, "{placement}: {got:?}, not {expected:?}");
    }
}

#[test]
fn exactly_the_layers_that_were_asked_for_go_on_the_gpu() {
    let expected = answer(&load("toy", &exact(None, false)), about("red-top.png"));
    let mut dispatches = Vec::new();
    for asked in 0..=6 {
        let rig = Rig::loading("toy", &exact(Some(asked), true), Options::default());
        let placement = rig.engine.info().placement;
        assert_eq!((placement.gpu_layers, placement.cpu_experts), (asked.min(5), false));
        assert_alike(&answer(&rig.engine, about("red-top.png")), &expected, placement);
        dispatches.push(rig.monitors.first().map_or(0, |monitor| monitor.counters().dispatches));
    }
    assert!(dispatches[0] == 0 && dispatches[..6].is_sorted_by(|a, b| a < b), "{dispatches:?}");
    assert_eq!(dispatches[5], dispatches[6]);
}

#[test]
fn experts_on_the_cpu_take_one_read_back_a_layer_and_no_video_memory() {
    let question = || greedy(&[Message::user("Hello!", [])], 4);
    let expected = answer(&load("moe", &exact(None, false)), question());
    let [whole, split] = [false, true].map(|cpu_experts| {
        let rig = Rig::loading("moe", &exact(None, cpu_experts), Options::default());
        let (placement, loaded) = (rig.engine.info().placement, rig.monitors[0].counters());
        assert_eq!((placement.gpu_layers, placement.cpu_experts), (5, cpu_experts));
        assert_alike(&answer(&rig.engine, question()), &expected, placement);
        (loaded.memory_bytes, rig.monitors[0].counters().read_backs)
    });
    let tensors = crate::testing::checkpoint("moe").tensors;
    let experts = tensors.iter().filter(|(name, _)| name.contains(".experts."));
    assert!(whole.0 - split.0 >= experts.map(|(_, weights)| weights.size() as u64).sum());
    assert_eq!(split.1 - whole.1, 5 * expected.tokens.len() as u64);
}

#[test]
fn batches_and_drafts_work_when_split() {
    let cpu = load("edge", &exact(None, false));
    let draft = Draft::Assistant(fixture("checkpoints/edge-assistant"));
    // With one layer, the assistant reads a cache on each side.
    let rig = Rig::loading("edge", &LoadOptions { draft, ..exact(Some(1), false) }, Options::default());
    let placement = rig.engine.info().placement;
    let requests = || {
        ["Hello!", "Name a colour.", "Count to ten, slowly."]
            .map(|text| greedy(&[Message::user(text, [])], 6))
    };

    let together = requests().map(|request| rig.engine.generate(request, &Cancel::new()));
    for (generation, request) in together.into_iter().zip(requests()) {
        assert_alike(&generation.finish().unwrap(), &answer(&cpu, request), placement);
    }
    let [alone, ..] = requests();
    let drafted = answer(&rig.engine, alone.clone());
    assert!(drafted.drafts.proposed > 0);
    assert_alike(&drafted, &answer(&cpu, alone), placement);
}

#[test]
fn a_saved_cache_is_taken_up_by_another_split() {
    let cache_dir = tempfile::tempdir().unwrap();
    let ask = |gpu_layers, messages: &[Message]| {
        let options =
            LoadOptions { cache_dir: Some(cache_dir.path().into()), ..exact(Some(gpu_layers), false) };
        let rig = Rig::loading("toy", &options, Options::default());
        let request = Request { chat: Some("chat".into()), ..greedy(messages, 4) };
        (answer(&rig.engine, request), rig.engine.info().placement)
    };
    let mut messages = vec![Message::user("Many more words. ".repeat(120), [])];
    let (first, _) = ask(1, &messages);
    assert!(first.prompt_tokens.len() > 512, "only {} tokens, too few to save", first.prompt_tokens.len());
    messages.extend([Message::assistant(first.text), Message::user("Hello!", [])]);
    let (warm, placement) = ask(2, &messages);
    assert!(warm.reused_tokens + 16 > first.prompt_tokens.len(), "{}", warm.reused_tokens);
    assert_alike(&warm, &answer(&load("toy", &exact(None, false)), greedy(&messages, 4)), placement);
}

#[test]
fn a_model_that_is_too_large_is_split_to_stay_within_the_limit() {
    let question = || greedy(&[Message::user("Hello!", [])], 4);
    for model in ["unified", "moe"] {
        let expected = answer(&load(model, &exact(None, false)), question());
        let whole = Rig::loading(model, &exact(None, false), Options::default());
        let limit = whole.monitors[0].counters().memory_bytes * 9 / 10;
        let options = Options { max_memory_bytes: Some(limit), ..Options::default() };
        let rig = Rig::loading(model, &exact(None, false), options);
        let got = answer(&rig.engine, question());
        let info = rig.engine.info();
        assert!(info.placement.is_split() && info.notices.is_empty(), "{info:?}");
        assert_alike(&got, &expected, info.placement);
        let [monitor] = &rig.opened.lock()[..] else { panic!("{model} was placed more than once") };
        assert!(monitor.counters().peak_memory_bytes <= limit);
    }
}
