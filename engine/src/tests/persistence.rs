//! A long chat is not read again after a switch to another, or after a restart.

use std::fs;
use std::path::{Path, PathBuf};

use crate::testing::{answer, greedy, load, media, on_cpu};
use crate::{Completion, Engine, LoadOptions, Message, Quantize, Request, forget_chat};

fn history(picture: &str) -> Vec<Message> {
    vec![Message::user("Many more words. ".repeat(60), [media(picture)])]
}

fn ask(engine: &Engine, chat: &str, messages: &[Message]) -> Completion {
    answer(engine, Request { chat: Some(chat.into()), ..greedy(messages, 50) })
}

fn start(name: &str, quantize: Quantize, cache_dir: &Path) -> Engine {
    load(
        name,
        &LoadOptions { cache_dir: Some(cache_dir.into()), prefill_chunk: Some(16), ..on_cpu(quantize) },
    )
}

fn saved_files(cache_dir: &Path) -> Vec<PathBuf> {
    let folders = fs::read_dir(cache_dir.join("chats")).into_iter().flatten().flatten();
    folders.flat_map(|folder| fs::read_dir(folder.path()).unwrap()).map(|file| file.unwrap().path()).collect()
}

#[test]
fn switching_between_chats_reads_nothing_twice() {
    let engine = load("edge", &on_cpu(Quantize::Auto));
    let chats = [
        ("red", history("red-top.png")),
        ("blue", history("blue-left.png")),
        ("copy", history("red-top.png")),
    ];
    let first = chats.each_ref().map(|(chat, messages)| ask(&engine, chat, messages));
    assert_eq!(first[2].reused_tokens + 1, first[2].prompt_tokens.len());
    for ((chat, messages), first) in chats.iter().zip(first) {
        let again = ask(&engine, chat, messages);
        assert_eq!((again.reused_tokens + 1, again.logprobs), (first.prompt_tokens.len(), first.logprobs));
    }
}

#[test]
fn after_a_restart_a_follow_up_equals_a_cold_run() {
    for (name, quantize) in [("edge", Quantize::Auto), ("unified", Quantize::None)] {
        let cache_dir = tempfile::tempdir().unwrap();
        let mut messages = history("red-top.png");
        let first = ask(&start(name, quantize, cache_dir.path()), "chat", &messages);
        messages.extend([Message::assistant(first.text), Message::user("And then?", [])]);
        let warm = ask(&start(name, quantize, cache_dir.path()), "chat", &messages);
        assert!(warm.reused_tokens + 16 > first.prompt_tokens.len(), "{name}: {}", warm.reused_tokens);
        assert_eq!(warm.logprobs, ask(&load(name, &on_cpu(quantize)), "chat", &messages).logprobs);
    }
}

#[test]
fn a_cache_is_not_used_for_other_content_or_other_weights_or_when_damaged() {
    let cache_dir = tempfile::tempdir().unwrap();
    let run = |quantize, picture| ask(&start("edge", quantize, cache_dir.path()), "chat", &history(picture));
    let first = run(Quantize::Bits8, "red-top.png");
    let [file] = &saved_files(cache_dir.path())[..] else { panic!("one file") };
    let sound = fs::read(file).unwrap();
    let flipped = |at: usize| [&sound[..at], &[sound[at] ^ 1], &sound[at + 1..]].concat();
    for damaged in [Vec::new(), sound[..sound.len() / 2].to_vec(), flipped(30), flipped(sound.len() - 100)] {
        fs::write(file, damaged).unwrap();
        let again = run(Quantize::Bits8, "red-top.png");
        assert_eq!((again.reused_tokens, &again.logprobs), (0, &first.logprobs));
    }
    assert_eq!(run(Quantize::Bits8, "red-top.png").reused_tokens + 1, first.prompt_tokens.len());
    assert_eq!(run(Quantize::Bits4, "red-top.png").reused_tokens, 0);
    assert!(run(Quantize::Bits8, "blue-left.png").reused_tokens < 16);
}

#[test]
fn only_named_chats_are_kept_and_only_until_they_are_forgotten() {
    let cache_dir = tempfile::tempdir().unwrap();
    let engine = start("edge", Quantize::Auto, cache_dir.path());
    answer(&engine, greedy(&history("noise.png"), 1));
    ask(&engine, "deleted", &history("red-top.png"));
    ask(&engine, "kept", &history("blue-left.png"));
    engine.forget("deleted");
    drop(engine);
    assert_eq!(saved_files(cache_dir.path()).len(), 1);
    forget_chat(cache_dir.path(), "kept");
    assert_eq!(saved_files(cache_dir.path()).len(), 0);
}

#[test]
fn a_cache_folder_that_takes_nothing_costs_only_time() {
    let expected = ask(&load("edge", &on_cpu(Quantize::Bits8)), "chat", &history("red-top.png"));
    // Permissions do not stop root, so files stand where the folders would be.
    let cache_dir = tempfile::tempdir().unwrap();
    for name in ["chats", "chats.locks", "weights", "weights.locks", "devices"] {
        fs::write(cache_dir.path().join(name), "").unwrap();
    }
    for cache_dir in [cache_dir.path(), &cache_dir.path().join("chats")] {
        let engine = start("edge", Quantize::Bits8, cache_dir);
        assert_eq!(ask(&engine, "chat", &history("red-top.png")).logprobs, expected.logprobs);
        engine.forget("other");
    }
}
