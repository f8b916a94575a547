mod codings;
mod cutting;
mod documents;
mod drawings;
mod formats;
mod long_pictures;
mod office;
mod pdf;
mod pictures;
mod refusals;
mod sounds;
mod sources;
mod structured;
mod videos;

use std::io::Cursor;
use std::path::PathBuf;

use hound::{SampleFormat, WavSpec, WavWriter};
use proptest::test_runner::{Config, RngSeed};

use crate::{Attachment, Cancel, Content, Filter, Pixels};

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn fixture_path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../../tests/fixtures/media", name].iter().collect()
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(fixture_path(name)).unwrap()
}

fn attach(bytes: impl AsRef<[u8]>) -> Attachment {
    Attachment::from_bytes("file.jpg", bytes).unwrap()
}

/// At its own size.
fn picture(attachment: &Attachment) -> Pixels {
    let Content::Image(picture) = attachment.content() else { panic!("{attachment:?} is no picture") };
    picture.resized(picture.width(), picture.height(), Filter::CatmullRom, &Cancel::new()).unwrap()
}

fn samples_of(attachment: &Attachment) -> Vec<f32> {
    attachment.samples(0..attachment.sound().unwrap().len()).unwrap()
}

/// Where [`wav`] has its rate, and the length of its samples.
const RATE_FIELD: std::ops::Range<usize> = 24..28;
const DATA_LEN_FIELD: std::ops::Range<usize> = 64..68;

/// A WAV file of interleaved 32-bit floats.
fn wav(sample_rate: u32, channels: u16, samples: &[f32]) -> Vec<u8> {
    let spec = WavSpec { channels, sample_rate, bits_per_sample: 32, sample_format: SampleFormat::Float };
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = WavWriter::new(&mut bytes, spec).unwrap();
    for &sample in samples {
        writer.write_sample(sample).unwrap();
    }
    writer.finalize().unwrap();
    bytes.into_inner()
}
