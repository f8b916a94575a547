//! One picture and one sound in every format, as other programs wrote them.

use std::io::Cursor;

use image::codecs::png::PngEncoder;
use image::{DynamicImage, ImageEncoder, ImageFormat, Rgb, RgbImage};
use moxcms::ColorProfile;

use super::{attach, fixture, fixture_path, picture, samples_of};
use crate::Attachment;

/// Each under a false name.
fn variants(prefix: &str) -> Vec<(String, Attachment)> {
    let files = fixture_path("formats")
        .read_dir()
        .unwrap()
        .map(|file| file.unwrap().file_name().into_string().unwrap());
    let named = files.filter(|name| name.starts_with(prefix)).map(|name| {
        let attachment = Attachment::from_bytes("file.jpg", fixture(&format!("formats/{name}")));
        (name.clone(), attachment.unwrap_or_else(|error| panic!("{name}: {error}")))
    });
    let variants: Vec<_> = named.collect();
    assert!(variants.len() > 5);
    variants
}

fn pictures() -> Vec<(String, Attachment)> {
    let deep = DynamicImage::from(image::load_from_memory(&fixture("red-top.png")).unwrap().into_rgba16());
    let encoded = [ImageFormat::Png, ImageFormat::Tiff].map(|format| {
        let mut bytes = Cursor::new(Vec::new());
        deep.write_to(&mut bytes, format).unwrap();
        (format!("16-bit {format:?}"), attach(bytes.into_inner()))
    });
    variants("red-top").into_iter().chain(encoded).collect()
}

#[test]
fn every_picture_has_the_clean_ones_pixels() {
    let clean = attach(fixture("red-top.png"));
    for (name, variant) in pictures() {
        assert_eq!(variant.dimensions(), clean.dimensions(), "{name}");
        let (variant, clean) = (picture(&variant), picture(&clean));
        let pairs = variant.rgb().iter().zip(clean.rgb());
        let error = pairs.clone().map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / pairs.len() as f64;
        assert!(error < 1.5, "{name} is off by {error}");
    }
}

#[test]
fn every_sound_has_the_clean_ones_length_and_timing() {
    let clean = attach(fixture("seven.wav"));
    let clean = &samples_of(&clean);
    let mut faults = Vec::new();
    for (name, variant) in variants("seven") {
        // These record neither the codec's warm-up nor the padding of its last packet.
        let has_no_edits = ["seven-aac.aac", "seven-aac-fragments.mp4"].contains(&&*name);
        let samples = &samples_of(&variant);
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let likeness =
            |lag: usize| dot(&samples[lag..], clean) / (dot(samples, samples) * dot(clean, clean)).sqrt();
        let likeness = likeness(if has_no_edits { 1024 / 3 } else { 0 });
        // The last packet is heard whole, with the silence that fills it.
        let packet = if name == "seven-adpcm.wav" { 2041 } else { 1024 };
        if likeness < 0.9 || !(clean.len() - 16..clean.len() + packet).contains(&samples.len()) {
            faults.push(format!("{name}: {likeness} alike, {} samples for {}", samples.len(), clean.len()));
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn every_format_is_refused_when_it_is_cut_off() {
    // Streams with no length, of which any part is a sound file too.
    let are_streams = ["seven-aac.aac", "seven-opus-live.webm"];
    for (name, _) in variants("red-top").into_iter().chain(variants("seven")) {
        let bytes = fixture(&format!("formats/{name}"));
        let result = Attachment::from_bytes(&name, &bytes[..bytes.len() * 2 / 3]);
        assert!(
            are_streams.contains(&&*name) || result.is_err_and(|error| error.to_string().contains("cut off")),
            "{name}"
        );
    }
}

#[test]
fn a_colour_profile_is_applied() {
    let seen = |profile: Vec<u8>| {
        let mut bytes = Vec::new();
        let mut encoder = PngEncoder::new(&mut bytes);
        encoder.set_icc_profile(profile).unwrap();
        RgbImage::from_pixel(1, 1, Rgb([200, 100, 60])).write_with_encoder(encoder).unwrap();
        picture(&attach(bytes)).rgb().to_vec()
    };
    // Worked out from the two sets of primaries.
    let wide = seen(ColorProfile::new_display_p3().encode().unwrap());
    assert!(wide.iter().zip([215, 93, 46]).all(|(a, b)| a.abs_diff(b) <= 1), "{wide:?}");
    assert_eq!(seen(ColorProfile::new_srgb().encode().unwrap()), [200, 100, 60]);
    assert_eq!(seen(b"no profile".to_vec()), [200, 100, 60]);
}
