use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::tempdir;

use super::{SEES, answer, copy_of, on_cpu};
use crate::checkpoint::weight_cache::{Limits, WeightCache};
use crate::checkpoint::{Bits, Checkpoint};
use crate::testing::fixture;
use crate::{Engine, LoadOptions};

const NAME: &str = "model.language_model.embed_tokens.weight";
const ROOMY: Limits = Limits { other_models: u64::MAX, free_space: 0 };

/// Quantises one matrix through the cache, and holds it to what quantising afresh gives.
fn quantize(model: &Path, cache: &Path, limits: Limits, bits: Bits) {
    let mut tensors = Checkpoint::open(model).unwrap().tensors;
    tensors.weight_cache = Some(WeightCache::new(cache, model, limits));
    let (_, weights) = tensors.iter().find(|(name, _)| *name == NAME).unwrap();
    assert!(tensors.quantize(NAME, weights, bits).as_blocks() == bits.quantize(weights).as_blocks());
}

fn list(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn matrices(cache: &Path) -> Vec<PathBuf> {
    let files = list(&cache.join("weights")).into_iter().flat_map(|model| list(&model));
    files.filter(|file| file.extension().is_some()).collect()
}

fn set_time(path: &Path, time: SystemTime) {
    File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}

fn time(path: &Path) -> SystemTime {
    path.metadata().unwrap().modified().unwrap()
}

fn long_ago() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000)
}

#[test]
fn a_second_start_writes_nothing_and_answers_alike() {
    let cache = tempdir().unwrap();
    let options = LoadOptions { cache_dir: Some(cache.path().into()), ..on_cpu() };
    let ask = || answer(&Engine::load(fixture("checkpoints/toy"), &options).unwrap(), "red-top.png");
    assert_eq!(ask(), SEES);
    let written = matrices(cache.path());
    assert!(written.len() > 30);
    written.iter().for_each(|file| set_time(file, long_ago()));
    assert_eq!(ask(), SEES);
    assert!(matrices(cache.path()) == written && written.iter().all(|file| time(file) == long_ago()));
}

#[test]
fn a_damaged_file_is_made_again() {
    let (model, cache) = (fixture("checkpoints/toy"), tempdir().unwrap());
    quantize(&model, cache.path(), ROOMY, Bits::Four);
    quantize(&model, cache.path(), ROOMY, Bits::Eight);
    let [eight, four] = &matrices(cache.path())[..] else { panic!("each rounding has a file") };
    let sound = fs::read(eight).unwrap();
    let mut flipped = sound.clone();
    flipped[1000] ^= 1;
    for damaged in [flipped, sound[..500].to_vec(), Vec::new(), vec![0; sound.len()], fs::read(four).unwrap()]
    {
        fs::write(eight, damaged).unwrap();
        quantize(&model, cache.path(), ROOMY, Bits::Eight);
        assert!(fs::read(eight).unwrap() == sound);
    }
}

#[test]
fn a_changed_model_is_not_served_its_old_weights() {
    let (model, cache) = (copy_of("toy"), tempdir().unwrap());
    let path = model.path().join("model.safetensors");
    let mut bytes = fs::read(&path).unwrap();
    let file = safetensors::SafeTensors::deserialize(&bytes).unwrap();
    let start = file.tensor(NAME).unwrap().data().as_ptr().addr() - bytes.as_ptr().addr();
    quantize(model.path(), cache.path(), ROOMY, Bits::Eight);
    // A later row with a new time, and then the first row with that time kept.
    for sign in [start + 3001, start + 1] {
        bytes[sign] ^= 0x80;
        fs::write(&path, &bytes).unwrap();
        set_time(&path, long_ago());
        quantize(model.path(), cache.path(), ROOMY, Bits::Eight);
    }
    assert_eq!(matrices(cache.path()).len(), 1);
}

#[test]
fn a_full_or_unusable_disk_costs_only_time() {
    let (model, cache) = (fixture("checkpoints/toy"), tempdir().unwrap());
    quantize(&model, cache.path(), Limits { free_space: u64::MAX, ..ROOMY }, Bits::Eight);
    assert!(matrices(cache.path()).is_empty());
    fs::write(cache.path().join("file"), "").unwrap();
    quantize(&model, &cache.path().join("file"), ROOMY, Bits::Eight);
}

#[test]
fn models_that_are_gone_or_long_unused_give_up_their_room() {
    let (cache, [first, second, third]) = (tempdir().unwrap(), ["toy"; 3].map(copy_of));
    let use_model = |model: &Path, limits| {
        // Some file systems tell time only to the tick.
        std::thread::sleep(Duration::from_millis(20));
        quantize(model, cache.path(), limits, Bits::Eight);
        matrices(cache.path())
    };
    let [of_first] = &use_model(first.path(), ROOMY)[..] else { panic!("one matrix has one file") };
    let room_for_one = Limits { other_models: of_first.metadata().unwrap().len() * 3 / 2, ..ROOMY };
    use_model(second.path(), ROOMY);
    use_model(first.path(), ROOMY);
    let kept = use_model(third.path(), room_for_one);
    assert!(kept.len() == 2 && kept.contains(of_first));
    drop(third);

    let abandoned = of_first.with_file_name(".tmpAbc123");
    fs::write(&abandoned, "half a matrix").unwrap();
    set_time(&abandoned, long_ago());
    assert!(use_model(first.path(), ROOMY) == std::slice::from_ref(of_first) && !abandoned.exists());
}

#[test]
fn a_model_that_is_loaded_elsewhere_keeps_its_weights() {
    let (cache, other) = (tempdir().unwrap(), copy_of("toy"));
    let options = LoadOptions { cache_dir: Some(cache.path().into()), ..on_cpu() };
    let engine = Engine::load(fixture("checkpoints/toy"), &options).unwrap();
    let loaded = matrices(cache.path());
    let evict_all = || quantize(other.path(), cache.path(), Limits { other_models: 0, ..ROOMY }, Bits::Eight);
    evict_all();
    assert!(!loaded.is_empty() && loaded.iter().all(|file| file.exists()));
    drop(engine);
    evict_all();
    assert!(!loaded.iter().any(|file| file.exists()));
}
