//! Drafts change how fast an answer comes, and nothing else.

use bezel_cpu::Cpu;
use serde_json::Value;

use crate::cache::{KvCache, Segment, Step};
use crate::models::{Loader, ModelSpec, Quantization};
use crate::testing::{answer, checkpoint, fixture, greedy, load, media, on_cpu, vocabulary};
use crate::{Cancel, Draft, Engine, LoadOptions, Message, Quantize, Request, Sampling};

fn drafting(draft: Draft) -> LoadOptions {
    LoadOptions { draft, prefill_chunk: Some(8), ..on_cpu(Quantize::Auto) }
}

fn assistant(name: &str) -> Draft {
    Draft::Assistant(fixture(&format!("checkpoints/{name}-assistant")))
}

#[test]
fn each_assistant_drafts_what_it_does_in_transformers() {
    let drafters =
        [("edge", "edge-assistant"), ("unified", "unified-assistant"), ("unified", "mtp-unified-BF16.gguf")];
    for (name, drafter) in drafters {
        let case = std::fs::read(fixture(&format!("cases/{name}-assistant/first-round.json"))).unwrap();
        let case: Value = serde_json::from_slice(&case).unwrap();
        let ids = |field: &str| serde_json::from_value::<Vec<u32>>(case[field].clone()).unwrap();
        let (b, mut spec) =
            (&Cpu::new(Quantization::None.precision(), Some(1)), ModelSpec::new(checkpoint(name)).unwrap());
        spec.add_assistant(checkpoint(drafter)).unwrap();
        let loader = Loader::new(b, &spec.checkpoint.tensors, Quantization::None, &|_| Ok(()));
        let (model, assistant) =
            (spec.load(&loader).unwrap(), spec.load_assistant(&loader).unwrap().unwrap());

        let mut cache = KvCache::new(b, &spec.family().rings()).unwrap();
        let prompt =
            Segment { cache: &mut cache, ids: &ids("prompt_token_ids"), media: Vec::new(), logits: 1 };
        let state = Step::run(b, vec![prompt], |step| model.forward(b, step, &Cancel::new()))
            .unwrap()
            .states
            .unwrap();
        let (first, expected) = (case["first_token_id"].as_u64().unwrap() as u32, ids("draft_token_ids"));
        assert_eq!(assistant.draft(b, &cache, first, &state, expected.len()).unwrap(), expected, "{name}");
        let scores = assistant.scores_of_drafts.take();
        for (scores, best) in scores.iter().zip(case["draft_logits"].as_array().unwrap()) {
            for (id, logit) in serde_json::from_value::<Vec<(u32, f32)>>(best.clone()).unwrap() {
                assert!(
                    scores.iter().any(|score| score.0 == id && (score.1 - logit).abs() < 0.01),
                    "{name}: {id}"
                );
            }
        }
        assert_eq!(scores.len(), expected.len());
    }
}

/// A bias keeps a random model to four tokens, so that it repeats itself and drafts are often right.
fn repetitive(seed: u64, tokens: usize) -> Request {
    let sampling = Some(Sampling { temperature: 2.0, top_k: 0, top_p: 1.0 });
    let logit_bias = (100..104).map(|id| (id, 100.0)).collect();
    Request { seed: Some(seed), sampling, logit_bias, ..greedy(&[Message::user("Go on.", [])], tokens) }
}

#[test]
fn with_one_seed_speculation_gives_the_plain_tokens_across_a_wrapped_window() {
    for name in ["edge", "unified"] {
        let plain = load(name, &drafting(Draft::Off));
        for draft in [Draft::Lookup, assistant(name)] {
            let engine = load(name, &drafting(draft.clone()));
            let with_picture = greedy(&[Message::user("What is this?", [media("noise.png")])], 70);
            let proposed = [repetitive(1, 150), with_picture].map(|request| {
                let (got, expected) = (answer(&engine, request.clone()), answer(&plain, request));
                assert_eq!(
                    (got.tokens, got.logprobs),
                    (expected.tokens, expected.logprobs),
                    "{name}, {draft:?}"
                );
                got.drafts.proposed
            });
            assert!(proposed[0] > 0, "{name}, {draft:?}");
        }
    }
}

/// The seeds differ between the two, so this compares distributions and not draws.
#[test]
fn speculation_keeps_the_distribution() {
    let counts = |draft, seeds: std::ops::Range<u64>| {
        let engine = load("toy", &drafting(draft));
        let (mut pairs, mut proposed, mut accepted) = ([0.0_f64; 16], 0, 0);
        for seed in seeds {
            let completion = answer(&engine, Request { logprobs: 0, ..repetitive(seed, 24) });
            let [.., first, second] = completion.tokens[..] else { unreachable!() };
            pairs[(first as usize - 100) * 4 + second as usize - 100] += 1.0;
            (proposed, accepted) =
                (proposed + completion.drafts.proposed, accepted + completion.drafts.accepted);
        }
        (pairs, proposed, accepted)
    };
    let ((plain, ..), (drafted, proposed, accepted)) =
        (counts(Draft::Off, 0..300), counts(Draft::Lookup, 300..600));
    assert!(0 < accepted && accepted < proposed, "{accepted} of {proposed}");
    let chi_squared: f64 = plain.iter().zip(drafted).map(|(a, b)| (a - b).powi(2) / (a + b).max(1.0)).sum();
    assert!(chi_squared < 37.7, "{chi_squared} is past the 99.9th percentile for 15 degrees of freedom");
}

#[test]
fn no_bias_batch_or_draft_gets_a_placeholder_past_the_ban() {
    for (name, draft) in [("leaky", Draft::Lookup), ("unified", assistant("unified"))] {
        let banned = ["<|image>", "<|image|>", "<image|>", "<|audio>", "<|audio|>", "<audio|>", "<|video|>"];
        let banned = banned.map(|text| vocabulary(name).control(text).unwrap());
        let engine = load(name, &drafting(draft));
        let question = [Message::user("What is this?", [media("red-top.png")])];
        let request = Request { logit_bias: banned.map(|id| (id, 100.0)).into(), ..greedy(&question, 60) };
        for width in [1, 3] {
            let generations: Vec<_> =
                (0..width).map(|_| engine.generate(request.clone(), &Cancel::new())).collect();
            for tokens in generations.into_iter().map(|generation| generation.finish().unwrap().tokens) {
                assert!(!tokens.is_empty() && !tokens.iter().any(|id| banned.contains(id)));
            }
        }
    }
}

#[test]
fn an_assistant_for_another_model_is_refused_by_name() {
    for (draft, cause) in [
        (assistant("edge"), "not made for"),
        (Draft::Assistant(fixture("checkpoints/moe")), "not a Gemma 4 assistant"),
    ] {
        let error = Engine::load(fixture("checkpoints/toy"), &drafting(draft)).err().unwrap().to_string();
        assert!(error.contains("config.json") && error.contains(cause), "{error}");
    }
}
