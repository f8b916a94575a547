//! How far the CPU's fast path is from its exact one, on full-size models.
//! `scripts/bench/versus_llama_cpp.py` supplies the files and runs these.

use std::{env, fs};

use super::steps::{Input, on_cpu};
use crate::models::Quantization;
use crate::prompt::Prompt;
use crate::testing::{answer, fixture};
use crate::{Attachment, BackendChoice, Engine, LoadOptions, Message, Request, Sampling};

const THREADS: usize = 2;
const ABOUT_A_PICTURE: [&str; 2] = ["Describe this picture in detail.", "Write a story about this picture."];
const TOPICS: [&str; 8] = [
    "how rivers shape the land",
    "a recipe for bread",
    "sorting a list in Python",
    "the history of Rome",
    "why the sky is blue",
    "planning a trip to Japan",
    "how to solve a quadratic equation",
    "the rules of chess",
];

/// KL divergence, from pairs of log-probabilities. No term of this form is negative, so it also
/// holds over a part of the vocabulary.
fn divergence(pairs: impl Iterator<Item = (f32, f32)>) -> f64 {
    let term = |exact: f64, gap: f64| exact.exp() * (gap.exp_m1() - gap);
    pairs.map(|(exact, other)| term(exact.into(), (other - exact).into())).sum()
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect()
}

fn report_mean(divergences: &[f64], of: &str) -> f64 {
    let mean = divergences.iter().sum::<f64>() / divergences.len() as f64;
    println!("{of}: mean divergence {mean:.7} over {} tokens", divergences.len());
    mean
}

#[test]
#[ignore = "needs the starter's folder in STARTER"]
fn the_starter_stays_near_its_exact_path() {
    let folder = env::var("STARTER").unwrap();
    let options = LoadOptions { backend: BackendChoice::Cpu, ..LoadOptions::default() };
    let processor = Engine::load(&folder, &options).unwrap();
    let mut paths =
        [Quantization::None, Quantization::Bits8].map(|quantization| on_cpu(&folder, quantization, THREADS));
    let picture = Attachment::open(fixture("../../assets/sample.png")).unwrap();
    let pictures = ABOUT_A_PICTURE.map(|question| (question.to_owned(), Some(picture.clone())));
    let texts = TOPICS.map(|topic| (format!("Write a long article about {topic}."), None));

    // Of text, and of pictures.
    let mut divergences = [Vec::new(), Vec::new()];
    for (seed, (question, picture)) in (0..).zip(pictures.iter().chain(&texts).cycle()) {
        // Both paths read the model's own answer.
        let mut request = Request::new(vec![Message::user(question, picture.clone())]);
        request.sampling = Some(Sampling { temperature: 1.0, top_k: 40, top_p: 1.0 });
        (request.seed, request.max_tokens) = (Some(seed), Some(300));
        let tokens = answer(&processor, request).tokens;
        let [exact, fast] = paths.each_mut().map(|path| {
            let mut input = path.ask(question, picture.clone());
            let first = input.prompt.ids.len() - 1;
            input.prompt.ids.extend(&tokens[..tokens.len() - 1]);
            path.in_one_step(&input).split_off(first)
        });
        for (exact, fast) in exact.iter().zip(&fast) {
            divergences[usize::from(picture.is_some())]
                .push(divergence(exact.all_logprobs().zip(fast.all_logprobs())));
        }
        if divergences[0].len() >= 2000 {
            break;
        }
    }
    assert!(divergences.map(|some| report_mean(&some, "Bezel")).iter().all(|&mean| mean < 0.01));
}

#[test]
#[ignore = "needs a GGUF file in MODEL, and llama-perplexity's --kl-divergence-base in LLAMA_LOGITS"]
fn llama_cpp_is_no_nearer_to_the_exact_path() {
    // A tag, three counts, the ids of all chunks, and a row for each of a chunk's second half but its last.
    let file = fs::read(env::var("LLAMA_LOGITS").unwrap()).unwrap();
    let (counts, rest) = file.strip_prefix(b"_logits_").unwrap().split_at(12);
    let [tokens, vocabulary, chunks] = [0, 1, 2].map(|at| words(counts)[at] as usize);
    let (ids, rows) = rest.split_at(4 * tokens * chunks);
    let (ids, mut rows) = (words(ids), rows.chunks_exact(8 + 2 * vocabulary.next_multiple_of(2)));
    let mut paths = [Quantization::None, Quantization::Bits8]
        .map(|quantization| on_cpu(&env::var("MODEL").unwrap(), quantization, THREADS));

    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for chunk in ids.chunks_exact(tokens) {
        // llama.cpp starts every chunk with the text's first token, which is <bos>.
        let prompt = Prompt { ids: [&ids[..1], &chunk[1..tokens - 1]].concat(), ..Prompt::default() };
        let input = Input { prompt, embeddings: Vec::new() };
        let [exact, fast] = paths.each_mut().map(|path| path.in_one_step(&input).split_off(tokens / 2));
        for ((exact, fast), row) in exact.iter().zip(&fast).zip(&mut rows) {
            // Level zero stands for all that is too unlikely to store, so both engines leave those ids out.
            let [step, least] = [0, 1].map(|at| f32::from_bits(words(&row[..8])[at]));
            let levels = row[8..].as_chunks().0.iter().map(|&bytes| u16::from_le_bytes(bytes));
            let all = exact.all_logprobs().zip(fast.all_logprobs()).zip(levels);
            let kept: Vec<_> = all.filter(|&(_, level)| level > 0).collect();
            ours.push(divergence(kept.iter().map(|&(pair, _)| pair)));
            theirs.push(divergence(
                kept.iter().map(|&((exact, _), level)| (exact, least + step * f32::from(level))),
            ));
        }
    }
    assert_eq!(rows.len(), 0);
    let by_chunk =
        |all: &[f64]| all.chunks(all.len() / chunks).map(|some| some.iter().sum()).collect::<Vec<f64>>();
    let ratios = by_chunk(&ours).into_iter().zip(by_chunk(&theirs)).map(|(ours, theirs)| ours / theirs);
    println!("ratios by text: {:.3?}", ratios.collect::<Vec<_>>());
    assert!(report_mean(&ours, "Bezel") <= report_mean(&theirs, "llama.cpp"));
}
