//! What whole answers ask of the kernels.

use std::sync::mpsc;

use bezel_wgpu::{Arithmetic, Counters, Monitor};

use super::*;
use crate::models::ModelSpec;
use crate::testing::{answer, checkpoint, media};
use crate::{Cancel, Draft, Engine, LoadOptions, Message, Quantize, Request, Sampling};

/// An engine on the best adapter, with what the adapter had been asked for at the end of its self-test.
fn tested(name: &str, load: &LoadOptions, options: Options) -> (Engine, Monitor, Counters) {
    let (sender, tested) = mpsc::channel();
    let test = move |wgpu: &Wgpu, loading: &LoadContext| {
        self_test::run(wgpu, loading).unwrap();
        sender.send((wgpu.monitor(), wgpu.monitor().counters())).unwrap();
        Ok(())
    };
    let find = move |_: &LoadOptions, _: &dyn Fn(String)| {
        Ok(vec![candidate(bezel_wgpu::adapters().remove(0), options, test)])
    };
    let mut spec = ModelSpec::new(checkpoint(name)).unwrap();
    if let Draft::Assistant(_) = load.draft {
        spec.add_assistant(checkpoint(&format!("{name}-assistant"))).unwrap();
    }
    let engine = Engine::start(spec, load, find, &Cancel::new(), |_| {}).unwrap();
    let (monitor, counters) = tested.recv().unwrap();
    (engine, monitor, counters)
}

#[test]
fn the_self_test_runs_every_kernel_that_answers_use() {
    let assistant = Draft::Assistant("".into());
    for (name, quantize, draft, arithmetic) in [
        ("edge", Quantize::Bits8, assistant, Arithmetic::Floats),
        ("moe", Quantize::Bits4, Draft::Lookup, Arithmetic::Int8),
    ] {
        let load = LoadOptions { quantize, draft, ..LoadOptions::default() };
        let (engine, monitor, tested) =
            tested(name, &load, Options { arithmetic: Some(arithmetic), ..Options::default() });
        let sound = engine.info().hears.then(|| media("seven.wav"));
        let mut messages =
            vec![Message::user("What is this?", [media("red-top.png")].into_iter().chain(sound))];
        // Turns of every height of tile. The last makes the caches grow.
        for words in [0, 4, 12, 150] {
            let said = answer(
                &engine,
                Request { max_tokens: Some(4), seed: Some(1), ..Request::new(messages.clone()) },
            );
            messages.extend([Message::assistant(said.text), Message::user("one two ".repeat(words), [])]);
        }
        answer(&engine, Request { max_tokens: Some(4), seed: Some(1), ..Request::new(messages) });
        assert_eq!(monitor.counters().pipelines, tested.pipelines, "{name}");
    }
}

#[test]
fn a_shortlist_gives_the_seeded_tokens_of_whole_rows() {
    let load = LoadOptions { quantize: Quantize::Bits8, draft: Draft::Off, ..LoadOptions::default() };
    let (engine, monitor, _) = tested("edge", &load, Options::default());
    let tokens_and_bytes = |logprobs| {
        let sampling = Some(Sampling { temperature: 3.0, top_k: 40, top_p: 0.95 });
        let request = Request::new(vec![Message::user("Go on.", [])]);
        let before = monitor.counters().read_back_bytes;
        let tokens =
            answer(&engine, Request { sampling, logprobs, seed: Some(7), max_tokens: Some(16), ..request })
                .tokens;
        let bytes = (monitor.counters().read_back_bytes - before) / tokens.len() as u64;
        (tokens, bytes)
    };
    // The second and the third start from the same cache.
    let [_, (whole, row_bytes), (shortlisted, bytes)] = [0, 1, 0].map(tokens_and_bytes);
    assert_eq!(shortlisted, whole);
    assert!(whole.len() == 16 && bytes <= 8 * 60 && row_bytes > 4 * bytes, "{bytes} of {row_bytes}");
}
