//! A model's file changes while it is loaded.

#[cfg(unix)]
use std::fs;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::SystemTime;

use crate::testing::{copy_of, greedy, media, on_cpu};
use crate::{Cancel, Engine, Error, Event, Message, Quantize};

const WEIGHTS: &str = "model.safetensors";
const SEEN: &str = "I see a red shape at the top.";

/// What is said of a picture, and the error that ends it, if one does.
fn describe(engine: &Engine) -> (String, Option<Error>) {
    let request = greedy(&[Message::user("What do you see?", [media("red-top.png")])], 40);
    let mut text = String::new();
    for event in engine.generate(request, &Cancel::new()) {
        match event {
            Event::Text(more) => text += &more,
            Event::Notice(notice) => panic!("no device is to blame: {notice}"),
            Event::Error(error) => return (text, Some(error)),
            _ => {}
        }
    }
    (text, None)
}

#[track_caller]
fn assert_names(error: Option<Error>, changed: &Path) {
    assert!(matches!(&error, Some(Error::ModelChanged { file, .. }) if file == changed), "{error:?}");
}

#[test]
fn a_file_that_is_overwritten_in_place_is_named_before_and_after_its_encoder_has_loaded() {
    for has_encoder in [false, true] {
        let model = copy_of("toy");
        let path = model.path().join(WEIGHTS);
        let open = || File::options().write(true).open(&path).unwrap();
        // Some file systems tell time only to the second.
        open().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        let engine = Engine::load(model.path(), &on_cpu(Quantize::Auto)).unwrap();
        if has_encoder {
            assert_eq!(describe(&engine).0, SEEN);
        }
        let length = path.metadata().unwrap().len() as usize;
        open().write_all(&vec![0x3c; length]).unwrap();
        for _ in 0..2 {
            let (text, error) = describe(&engine);
            assert_eq!(text, "");
            assert_names(error, &path);
        }
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_is_deleted_or_renamed_over_goes_on_working() {
    for is_replaced in [false, true] {
        let model = copy_of("toy");
        let engine = Engine::load(model.path(), &on_cpu(Quantize::None)).unwrap();
        if is_replaced {
            fs::rename(model.path().join("config.json"), model.path().join(WEIGHTS)).unwrap();
        } else {
            model.close().unwrap();
        }
        assert_eq!(describe(&engine).0, SEEN);
    }
}

/// In the encoder, in the prompt, and in the middle of the answer.
#[cfg(unix)]
#[test]
fn a_file_that_is_cut_short_in_mid_step_is_named_and_no_wrong_word_is_said() {
    use super::faulty::{self, Fault};

    for product in [5, 45, 250] {
        let model = copy_of("toy");
        let file = model.path().join(WEIGHTS);
        let checkpoint = crate::checkpoint::Checkpoint::open(model.path()).unwrap();
        let (engine, _) =
            faulty::try_engine(checkpoint, [Fault::Truncates { product, file: file.clone() }, Fault::None]);
        let (text, error) = describe(&engine.unwrap());
        assert!(SEEN.starts_with(&text) && text.is_empty() == (product < 250), "{product}: {text}");
        assert_names(error, &file);
    }
}

/// The file is whole again and has its old time, as on a drive that is plugged back in.
#[cfg(unix)]
#[test]
fn zeros_from_a_lost_file_never_reach_the_weight_cache() {
    use crate::checkpoint::{Bits, Checkpoint};

    const NAME: &str = "model.language_model.embed_tokens.weight";
    let (model, cache) = (copy_of("toy"), tempfile::tempdir().unwrap());
    let path = model.path().join(WEIGHTS);
    let (whole, time) = (fs::read(&path).unwrap(), path.metadata().unwrap().modified().unwrap());
    let mut tensors = Checkpoint::open(model.path()).unwrap().tensors;
    tensors.cache_in(cache.path());
    let (_, weights) = tensors.iter().find(|(name, _)| *name == NAME).unwrap();

    fs::write(&path, "").unwrap();
    tensors.quantize(NAME, weights, Bits::Eight);
    fs::write(&path, whole).unwrap();
    File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();

    assert_names(tensors.check_files().err(), &path);
    let folder = fs::read_dir(cache.path().join("weights")).unwrap().next().unwrap().unwrap().path();
    let names: Vec<_> = fs::read_dir(folder).unwrap().map(|file| file.unwrap().file_name()).collect();
    assert_eq!(names, ["origin"]);
}
