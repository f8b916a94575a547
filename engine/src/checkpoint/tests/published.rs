//! Holds the loader to the published checkpoints, of which `.ci/checks/published` writes hollow copies.

use std::path::PathBuf;

use bezel_backend::Precision;
use bezel_cpu::Cpu;

use crate::models::{Loader, ModelSpec, Quantization};
use crate::prompt::{Extent, Source};
use crate::testing::fixture;
use crate::{Attachment, AttachmentKind, Error, inspect};

fn models(folder: &str) -> Vec<PathBuf> {
    let root = PathBuf::from(std::env::var_os("BEZEL_PUBLISHED").expect("the check names its folder"));
    let models: Vec<_> = root.join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!models.is_empty());
    models
}

#[test]
#[ignore = "needs the files of .ci/checks/published"]
fn the_loader_asks_for_exactly_the_listed_tensors() {
    for path in models("listed") {
        let (spec, cpu) = (ModelSpec::open(&path).unwrap(), Cpu::new(Precision::Exact, Some(1)));
        let tensors = &spec.checkpoint.tensors;
        let loader = Loader::new(&cpu, tensors, Quantization::None, &|_| Ok(()));
        let model = spec.load(&loader).unwrap();
        let sources = [
            (AttachmentKind::Image, "red-top.png", Extent::Pixels { width: 48, height: 48 }),
            (AttachmentKind::Audio, "seven.wav", Extent::Samples(0..640)),
        ];
        for (_, file, extent) in sources.into_iter().filter(|(kind, ..)| spec.takes(*kind)) {
            let source =
                Source { attachment: Attachment::open(fixture("media").join(file)).unwrap(), extent };
            let input = spec.family().preprocessor()(&source, &crate::Cancel::new()).unwrap();
            // An encoder has loaded by the time it first reports.
            let stopped = model.encode(&loader, &input, &mut |_, _| Err(Error::Cancelled));
            assert!(matches!(stopped, Err(Error::Cancelled)), "{stopped:?}");
        }
        let asked_for = tensors.asked_for.lock();
        let unread: Vec<_> =
            tensors.iter().map(|(name, _)| name).filter(|name| !asked_for.contains(*name)).collect();
        let is_shared = |name: &&str| {
            name.contains("language_model")
                && name.contains("self_attn")
                && !spec.family().is_decoder_tensor(name)
        };
        assert!(unread.iter().all(is_shared), "{unread:?}");
        println!(
            "{}: {} tensors read, and {} of shared layers left",
            path.display(),
            asked_for.len(),
            unread.len()
        );
    }
}

#[test]
#[ignore = "needs the files of .ci/checks/published"]
fn every_config_is_understood() {
    for path in models("configs") {
        match inspect(&path) {
            Ok(summary) => assert!(summary.sees, "{summary:?}"),
            Err(error) if path.to_string_lossy().contains("assistant") => {
                assert!(error.to_string().contains("only drafts"), "{error}");
            }
            Err(error) => panic!("{error}"),
        }
    }
}
