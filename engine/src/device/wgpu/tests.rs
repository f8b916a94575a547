//! Gemma 4 through the whole engine, on the best adapter. Without a GPU that is a software one.

mod choosing;
mod split;

use std::sync::{Arc, LazyLock};

use bezel_wgpu::{Arithmetic, Counters, Monitor};
use parking_lot::Mutex;

use super::*;
use crate::models::ModelSpec;
use crate::testing::fixture;
use crate::{Cancel, Completion, Engine, Event, LoadOptions, Message, Quantize, Request, Sampling, Workload};

static ADAPTER: LazyLock<Adapter> = LazyLock::new(|| {
    bezel_wgpu::adapters()
        .into_iter()
        .next()
        .expect("there is an adapter (on Linux, install mesa-vulkan-drivers)")
});

/// An engine on the adapter, with the CPU to fall back to.
struct Rig {
    engine: Engine,
    /// Of each device that was opened at first, and of those and any later ones.
    monitors: Vec<Monitor>,
    opened: Arc<Mutex<Vec<Monitor>>>,
}

impl Rig {
    /// The self-test fails on the first `faults` devices. The engine is told of no limit on memory.
    fn new(model: &str, options: Options, faults: usize) -> Self {
        let load =
            LoadOptions { quantize: Quantize::Bits8, prefill_chunk: Some(8), ..LoadOptions::default() };
        Self::start(model, &load, options, faults, None)
    }

    fn loading(model: &str, load: &LoadOptions, options: Options) -> Self {
        Self::start(model, load, options, 0, options.max_memory_bytes)
    }

    fn start(model: &str, load: &LoadOptions, options: Options, faults: usize, memory: Option<u64>) -> Self {
        let monitors = Arc::new(Mutex::new(Vec::new()));
        let opened = monitors.clone();
        let test = move |wgpu: &Wgpu, _: &LoadContext| {
            opened.lock().push(wgpu.monitor());
            if opened.lock().len() > faults {
                Ok(())
            } else {
                Err(Error::Device("it computed wrongly".into()))
            }
        };
        let find = move |_: &LoadOptions, _: &dyn Fn(String)| {
            Ok(vec![Candidate { memory, ..candidate(ADAPTER.clone(), options, test) }, cpu::find(Some(1))])
        };
        let mut spec = ModelSpec::open(&fixture("checkpoints").join(model)).unwrap();
        if let crate::Draft::Assistant(path) = &load.draft {
            spec.add_assistant(crate::checkpoint::Checkpoint::open(path).unwrap()).unwrap();
        }
        let engine = Engine::start(spec, load, find, &Cancel::new(), |_| {}).unwrap();
        let at_first = monitors.lock().clone();
        Self { engine, monitors: at_first, opened: monitors }
    }

    fn backend(&self) -> BackendChoice {
        self.engine.info().device.backend
    }

    /// The answer to a greeting, and the notices on the way.
    fn greet(&self) -> (Completion, Vec<String>) {
        let mut request = Request::new(vec![Message::user("Hello!", [])]);
        request.sampling = Some(Sampling { temperature: 0.0, ..self.engine.info().sampling });
        let mut notices = Vec::new();
        for event in self.engine.generate(request, &Cancel::new()) {
            match event {
                Event::Notice(notice) => notices.push(notice),
                Event::Done(completion) => return (completion, notices),
                Event::Error(error) => panic!("{error}"),
                _ => {}
            }
        }
        unreachable!("a generation has an end")
    }
}

const GREETING: &str = "Hello! Show me a shape or say a digit.";

#[test]
fn steady_decoding_takes_one_read_back_and_creates_nothing() {
    // Experts add a router's norm and product, two norms, and routing, two products and a sum.
    for (model, most_a_layer) in [("edge", 14), ("unified", 14), ("moe", 14 + 8)] {
        // The sliding rings are full, and the answer passes the end of a tile of keys.
        let counters_after = |generated_tokens| -> Counters {
            let rig = Rig::new(model, Options::default(), 0);
            let workload = Workload { depth: 48, ..Workload::new(0, generated_tokens) };
            rig.engine.benchmark(workload, &Cancel::new()).unwrap();
            assert_eq!(rig.backend(), BackendChoice::Wgpu);
            rig.monitors[0].counters()
        };
        let (early, late, tokens) = (counters_after(2), counters_after(22), 20);
        let created = |counters: Counters| [counters.buffers, counters.bind_groups, counters.pipelines];
        assert_eq!(created(late), created(early), "{model}");
        assert_eq!(late.read_backs - early.read_backs, tokens, "{model}");

        let config = std::fs::read(fixture("checkpoints").join(model).join("config.json")).unwrap();
        let config: serde_json::Value = serde_json::from_slice(&config).unwrap();
        let layers = config["text_config"]["num_hidden_layers"].as_u64().unwrap();
        // The embeddings and the head count against the layers too.
        let a_token = (late.dispatches - early.dispatches).div_ceil(tokens);
        assert!(
            (layers..=most_a_layer * layers).contains(&a_token),
            "{model}: {a_token} for {layers} layers"
        );
    }
}

#[test]
fn a_device_that_is_lost_in_mid_prefill_is_opened_again_each_time() {
    let rig = Rig::new("toy", Options::default(), 0);
    for loss in 0..2 {
        let monitor = rig.opened.lock()[loss].clone();
        let before = monitor.counters();
        monitor.destroy_device_after(20);

        let (answer, notices) = rig.greet();
        let after = monitor.counters();
        assert!(after.dispatches >= before.dispatches + 20 && after.read_backs == before.read_backs);
        assert_eq!((answer.text.as_str(), rig.backend()), (GREETING, BackendChoice::Wgpu));
        assert!(
            matches!(&notices[..], [notice] if notice.contains("it was lost") && notice.contains("opened again")),
            "{notices:?}"
        );
        assert_eq!(after.memory_bytes, 0);
    }
}

#[test]
fn exhausted_memory_moves_more_of_the_model_to_the_cpu() {
    let loaded = Rig::new("toy", Options::default(), 0).monitors[0].clone();
    let weights = loaded.counters().peak_memory_bytes;
    for (limit, is_whole_at_load) in [(weights - 4096, false), (weights + 4096, true)] {
        let rig = Rig::new("toy", Options { max_memory_bytes: Some(limit), ..Options::default() }, 0);
        assert_eq!(rig.engine.info().placement.is_all_on_gpu(), is_whole_at_load);
        let (answer, notices) = rig.greet();
        assert_eq!((answer.text.as_str(), rig.backend()), (GREETING, BackendChoice::Wgpu));
        assert!(rig.engine.info().placement.is_split());
        let notices = [rig.engine.info().notices, notices].concat();
        assert!(matches!(&notices[..], [notice] if notice.contains("ran out of memory")), "{notices:?}");
    }
}

#[test]
fn a_failed_self_test_picks_simpler_kernels_and_then_the_cpu() {
    for (arithmetic, faults, backend, said) in [
        (Arithmetic::Int8, 1, BackendChoice::Wgpu, "simpler kernels"),
        (Arithmetic::Int8, 2, BackendChoice::Wgpu, "plain kernels"),
        (Arithmetic::Floats, 2, BackendChoice::Cpu, "Using cpu"),
    ] {
        let rig = Rig::new("toy", Options { arithmetic: Some(arithmetic), ..Options::default() }, faults);
        let notices = rig.engine.info().notices;
        assert!(
            matches!(&notices[..], [notice] if notice.contains(said) && notice.contains("wrongly")),
            "{notices:?}"
        );
        assert_eq!((rig.greet().0.text.as_str(), rig.backend()), (GREETING, backend));
    }
}
