use std::f64::consts::TAU;
use std::time::Duration;

use proptest::prelude::*;
use sha2::Digest;

use super::{DATA_LEN_FIELD, attach, fixture, samples_of, seeded, wav};
use crate::{Attachment, AttachmentKind};

const SECOND: usize = 16_000;

fn tone(hertz: f64, rate: u32, len: usize) -> Vec<f32> {
    (0..len).map(|i| (0.5 * (TAU * hertz * i as f64 / f64::from(rate)).sin()) as f32).collect()
}

/// Leaves out both ends, where the filter rings because the tone starts and stops abruptly.
fn largest_inner_difference(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    (800..a.len() - 800).map(|i| (a[i] - b[i]).abs()).fold(0.0, f32::max)
}

#[test]
fn mono_at_16_khz_passes_through_untouched() {
    let samples = tone(7_900.0, 16_000, 4_000);
    let attachment = attach(wav(16_000, 1, &samples));
    assert_eq!(samples_of(&attachment), samples);
    assert_eq!((attachment.kind(), attachment.mime()), (AttachmentKind::Audio, "audio/wav"));
    assert_eq!(attachment.duration(), Some(Duration::from_millis(250)));
    assert_eq!((attachment.dimensions(), attachment.thumbnail(64)), (None, None));
}

#[test]
fn every_rate_keeps_pitch_length_and_timing() {
    for rate in [8_000, 11_025, 22_050, 32_000, 44_100, 44_056, 48_000, 96_000] {
        let len = rate as usize / 4;
        let attachment = attach(wav(rate, 1, &tone(3_000.0, rate, len)));
        let expected = tone(3_000.0, 16_000, (len * SECOND).div_ceil(rate as usize));
        let error = largest_inner_difference(&samples_of(&attachment), &expected);
        assert!(error < 1e-3, "{rate} Hz is off by {error}");
    }
}

#[test]
fn what_16_khz_cannot_hold_is_filtered_out_and_the_rest_is_kept() {
    let convert = |hertz| samples_of(&attach(wav(48_000, 1, &tone(hertz, 48_000, 12_000))));
    assert!(largest_inner_difference(&convert(8_300.0), &[0.0; 4_000]) < 1e-4);
    assert!(largest_inner_difference(&convert(7_000.0), &tone(7_000.0, 16_000, 4_000)) < 1e-3);
}

#[test]
fn channels_are_averaged() {
    for channels in [2, 6] {
        let last_only =
            |sample| (1..=channels).map(move |channel| if channel == channels { sample } else { 0.0 });
        let samples: Vec<f32> = tone(440.0, 48_000, 12_000).into_iter().flat_map(last_only).collect();
        let expected: Vec<f32> = tone(440.0, 16_000, 4_000).iter().map(|s| s / f32::from(channels)).collect();
        let attachment = attach(wav(48_000, channels, &samples));
        assert!(largest_inner_difference(&samples_of(&attachment), &expected) < 1e-3);
    }
}

#[test]
fn flac_and_mp3_have_their_true_length_and_no_delay() {
    for (name, mime, tolerance) in [("tone-24bit.flac", "audio/flac", 1e-3), ("tone.mp3", "audio/mpeg", 0.04)]
    {
        let attachment = attach(fixture(name));
        assert_eq!(attachment.mime(), mime);
        let error = largest_inner_difference(&samples_of(&attachment), &tone(440.0, 16_000, 4_000));
        assert!(error < tolerance, "{name} is off by {error}");
    }
}

#[test]
fn mp3_files_that_were_joined_are_heard_to_the_end() {
    let seconds = |bytes: &[u8]| attach(bytes).duration().unwrap().as_secs_f64();
    let stereo = fixture("zero-44k-stereo.mp3");
    // A second of silence: 8 kHz, mono, 8 kbit/s.
    let mono = [&[0xff, 0xe3, 0x18, 0xc0], &[0; 68][..]].concat().repeat(14);
    for parts in [[&stereo, &stereo, &stereo], [&mono, &stereo, &mono]] {
        let (found, expected) =
            (seconds(&parts.map(|it| &it[..]).concat()), parts.map(|it| seconds(it)).iter().sum::<f64>());
        assert!((found - expected).abs() < 0.15, "{found} s for {expected}");
    }
}

#[test]
fn a_tag_in_front_changes_neither_type_nor_sound() {
    for name in ["tone-24bit.flac", "tone.mp3"] {
        let plain = attach(fixture(name));
        let tagged = attach([b"ID3\x04\0\0\0\0\x10\0", &[0; 2048][..], &fixture(name)].concat());
        assert_eq!((tagged.mime(), samples_of(&tagged)), (plain.mime(), samples_of(&plain)));
    }
}

#[test]
fn a_wav_written_to_a_pipe_is_read_to_its_end() {
    let samples = tone(440.0, 16_000, 3_000);
    for unknown in [0, u32::MAX, 0x7fff_f000] {
        let mut bytes = wav(16_000, 1, &samples);
        bytes[4..8].copy_from_slice(&unknown.saturating_add(60).to_le_bytes());
        bytes[DATA_LEN_FIELD].copy_from_slice(&unknown.to_le_bytes());
        assert_eq!(samples_of(&attach(bytes)), samples);
    }
}

#[test]
fn a_single_sample_is_a_sound() {
    assert_eq!(samples_of(&attach(wav(44_100, 1, &[0.5]))).len(), 1);
}

#[test]
fn long_speech_is_split_in_its_pauses() {
    let mut samples = tone(200.0, 16_000, 65 * SECOND);
    let silences = [24 * SECOND..24 * SECOND + 8_000, 51 * SECOND..51 * SECOND + 8_000];
    // The gap before a consonant is as silent as a pause, and later, but it is inside a word.
    for silence in silences.iter().chain([&(29 * SECOND..29 * SECOND + 800)]) {
        samples[silence.clone()].fill(0.0);
    }
    let pieces = attach(wav(16_000, 1, &samples)).sound().unwrap().pieces(30 * SECOND);
    assert_eq!(pieces.len(), 3);
    assert!(silences[0].contains(&pieces[1].start) && silences[1].contains(&pieces[2].start), "{pieces:?}");
    assert_eq!(pieces[2].end, samples.len());
}

#[test]
fn a_large_file_is_streamed_and_gives_what_its_bytes_give() {
    let samples: Vec<f32> = (0..270 * SECOND).map(|index| (index % 1009) as f32 / 1009.0).collect();
    let mut bytes = wav(16_000, 1, &samples);
    bytes[DATA_LEN_FIELD].fill(0xff);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &bytes).unwrap();
    let streamed = Attachment::open(&file).unwrap();
    file.close().unwrap();
    assert_eq!(streamed.digest(), <[u8; 32]>::from(sha2::Sha256::digest(bytes)));
    assert!(samples_of(&streamed) == samples);
    assert!(streamed.memory_bytes() < 300_000);
    assert_eq!(samples_of(&streamed.excerpt(4_000_000..4_000_009).unwrap()), samples[4_000_000..4_000_009]);
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn pieces_lose_nothing_and_leave_no_sliver(
        samples in prop::collection::vec(-1.0f32..1.0, 1..3_000),
        max_samples in prop_oneof![1usize..10, 10usize..3_000],
    ) {
        let pieces = attach(wav(16_000, 1, &samples)).sound().unwrap().pieces(max_samples);
        prop_assert!(pieces.iter().cloned().flatten().eq(0..samples.len()));
        prop_assert_eq!(pieces.len() == 1, samples.len() <= max_samples);
        let shortest = if pieces.len() == 1 { 1 } else { max_samples.div_ceil(4) };
        prop_assert!(pieces.iter().all(|piece| (shortest..=max_samples).contains(&piece.len())), "{pieces:?}");
    }
}

#[test]
fn stereo_that_is_out_of_phase_is_heard_and_other_stereo_is_its_mean() {
    let voice = tone(440.0, 16_000, 4_000);
    for (right, loudness) in [(-1.0, 1.0), (-0.5, 0.75), (-0.25, 0.375), (0.0, 0.5), (1.0, 1.0)] {
        let stereo: Vec<_> = voice.iter().flat_map(|&sample| [sample, right * sample]).collect();
        let expected: Vec<_> = voice.iter().map(|sample| loudness * sample).collect();
        let error = largest_inner_difference(&samples_of(&attach(wav(16_000, 2, &stereo))), &expected);
        assert!(error < 1e-6, "a right channel of {right} is off by {error}");
    }
}
