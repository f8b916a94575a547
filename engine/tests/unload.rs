//! Nothing of a model stays behind it. This is a program of its own, so that no other test allocates meanwhile.

use std::alloc::System;
use std::path::Path;

use bezel_engine::{Attachment, BackendChoice, Cancel, Draft, Engine, LoadOptions, Message, Request};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// Far less than any tensor, cache or table of even the tiny checkpoints.
const MAX_GROWTH_BYTES: usize = 4096;

fn allocated() -> usize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

/// Uses every part of a model, and drops the engine before its last generation.
fn use_model(checkpoints: &Path, cache_dir: &Path, attachments: &[Attachment]) {
    let mut options = LoadOptions::default();
    options.backend = BackendChoice::Cpu;
    options.threads = Some(3);
    options.cache_dir = Some(cache_dir.into());
    options.draft = Draft::Assistant(checkpoints.join("edge-assistant"));
    let engine = Engine::load(checkpoints.join("edge"), &options).unwrap();

    let request = |text: &str, attachments: &[Attachment]| {
        let mut request = Request::new(vec![Message::user(text, attachments.to_vec())]);
        request.max_tokens = Some(8);
        request.chat = Some("chat".into());
        request
    };
    for number in 0..200 {
        engine.count_tokens(&request(&format!("A question that is number {number}"), &[])).unwrap();
    }
    engine.generate(request("What is this?", attachments), &Cancel::new()).finish().unwrap();
    engine.read_ahead(request("", attachments), &Cancel::new());
    let mut unfinished = engine.generate(request("And then?", &[]), &Cancel::new());
    unfinished.next();
    drop(engine);
}

#[test]
fn a_dropped_engine_leaves_no_memory_thread_mapping_or_file() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures");
    let attachments =
        ["red-top.png", "seven.wav"].map(|name| Attachment::open(fixtures.join("media").join(name)).unwrap());
    let (checkpoints, cache_dir) = (fixtures.join("checkpoints"), tempfile::tempdir().unwrap());

    // Libraries set up their own small tables on first use.
    use_model(&checkpoints, cache_dir.path(), &attachments);
    let before = allocated();
    for _ in 0..2 {
        use_model(&checkpoints, cache_dir.path(), &attachments);
    }
    let growth = allocated().saturating_sub(before);
    assert!(growth <= MAX_GROWTH_BYTES, "{growth} bytes stayed");

    #[cfg(target_os = "linux")]
    {
        use std::fs;

        let list = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let open_files: Vec<_> = list("/proc/self/fd").filter_map(|link| fs::read_link(link).ok()).collect();
        let held = format!("{open_files:?} {}", fs::read_to_string("/proc/self/maps").unwrap());
        assert!(
            !held.contains("checkpoints") && !held.contains(cache_dir.path().to_str().unwrap()),
            "{held}"
        );
        // A thread that has been joined may stay listed for a moment, but has given up its memory.
        let is_live = |task: &std::path::PathBuf| {
            fs::read_to_string(task.join("status")).is_ok_and(|it| it.contains("VmSize"))
        };
        let names: String = list("/proc/self/task")
            .filter(is_live)
            .filter_map(|task| fs::read_to_string(task.join("comm")).ok())
            .collect();
        assert!(!names.lines().any(|name| name == "engine" || name.starts_with("bezel-cpu")), "{names}");
    }
}
