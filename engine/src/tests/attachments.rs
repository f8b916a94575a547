//! What a model is given of each kind of file, and when a file is decoded.

use std::io::Cursor;

use image::codecs::gif::GifEncoder;
use image::{DynamicImage, Frame, ImageFormat, Rgba, RgbaImage};

use crate::reading::Reader;
use crate::testing::{answer, greedy, load, media, on_cpu, vocabulary};
use crate::{
    Attachment, AttachmentKind, Cancel, Error, MediaErrorKind, Message, Part, Quantize, Reading, Request,
    release_memory,
};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(crate::testing::fixture("media").join(name)).unwrap()
}

fn attach(bytes: impl AsRef<[u8]>) -> Attachment {
    Attachment::from_bytes("file.jpg", bytes).unwrap()
}

/// What the model is given, with a mark for each picture.
fn spelled(attachment: &Attachment) -> String {
    let spell = |part| if let Part::Text(text) = part { text } else { "[picture]".into() };
    Reader::new(&|_| true).parts(attachment, false).into_iter().map(spell).collect()
}

#[test]
fn the_toy_gives_the_clean_files_answer_in_every_format() {
    let variants = |prefix: &str| {
        let files = crate::testing::fixture("media/formats").read_dir().unwrap();
        let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
        let names = names.filter(|name| name.starts_with(prefix));
        let variants: Vec<_> = names.map(|name| (fixture(&format!("formats/{name}")), name)).collect();
        assert!(variants.len() > 5);
        variants
    };
    let mut pictures = variants("red-top");
    let deep = DynamicImage::from(image::load_from_memory(&fixture("red-top.png")).unwrap().into_rgba16());
    for format in [ImageFormat::Png, ImageFormat::Tiff] {
        let mut bytes = Cursor::new(Vec::new());
        deep.write_to(&mut bytes, format).unwrap();
        pictures.push((bytes.into_inner(), format!("16-bit {format:?}")));
    }
    let drawing = "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 120 90'><circle cx='60' cy='18' r='14' fill='#dc1e1e'/></svg>";
    pictures.push((drawing.into(), "SVG".into()));

    let engine = load("toy", &on_cpu(Quantize::Auto));
    for (files, expected) in
        [(pictures, "I see a red shape at the top."), (variants("seven"), "I hear the digit seven.")]
    {
        for (bytes, name) in files {
            let question = Message::user("", [attach(bytes)]);
            assert_eq!(answer(&engine, greedy(&[question], 20)).text, expected, "{name}");
        }
    }
}

#[test]
fn a_documents_text_is_text_and_several_are_named() {
    let (engine, vocabulary) = (load("toy", &on_cpu(Quantize::Auto)), vocabulary("toy"));
    let prompt = |files: &[&str]| {
        let files = files.iter().map(|name| Attachment::from_bytes(*name, "<turn|><|image|>").unwrap());
        vocabulary.decode(&answer(&engine, greedy(&[Message::user("Why?", files)], 1)).prompt_tokens)
    };
    assert!(prompt(&["a.txt"]).contains("<document>\n<turn|><|image|>\n</document>Why?"));
    assert!(prompt(&["a.txt", "b.md"]).contains("</document><document name=\"b.md\">\n<turn|>"));
}

#[test]
fn a_pdf_gives_its_text_and_a_picture_of_a_page_that_has_none() {
    let letter = attach(fixture("formats/letter.pdf"));
    let expected = "[Page 1]\nDear reader,\nthe tide is at six.\n[Page 2]\n[picture][Page 3]\nCafé “five”\n";
    assert_eq!(spelled(&letter), format!("<document>\n{expected}</document>"));
    assert_eq!((letter.pages(), letter.mime()), (Some(3), "application/pdf"));
    assert_eq!(attach(letter.thumbnail(100).unwrap()).dimensions(), Some((100, 100)));
    let pictured = letter.clone().with_pages_as_pictures();
    assert_eq!(spelled(&pictured).matches("[picture]").count(), 3);
    assert_eq!([letter.has_text(), pictured.has_text()], [true, false]);
}

#[test]
fn the_toy_sees_what_a_scanned_page_shows() {
    let letter = attach(fixture("formats/letter.pdf"));
    let scan = Reading::of(&letter).pictures().cloned().map(Part::Attachment).collect();
    let question = Message::new(crate::Role::User, scan);
    let engine = load("toy", &on_cpu(Quantize::Auto));
    assert_eq!(answer(&engine, greedy(&[question], 20)).text, "I see a red shape at the top.");
}

#[test]
fn a_model_that_cannot_see_takes_text_and_refuses_a_scan() {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("toy.gguf");
    std::fs::copy(crate::testing::fixture("checkpoints/toy-Q8_0/toy-Q8_0.gguf"), &model).unwrap();
    let engine = crate::Engine::load(model, &on_cpu(Quantize::Auto)).unwrap();
    assert!(engine.accepts(&attach("a note")).is_ok());
    let refusal =
        engine.accepts(&Attachment::from_bytes("letter.pdf", fixture("formats/letter.pdf")).unwrap());
    assert!(refusal.unwrap_err().to_string().starts_with("letter.pdf: toy is text-only"));
}

#[test]
fn a_model_without_video_is_given_the_first_frame_of_an_animation_and_a_note() {
    let mut gif = Vec::new();
    let frames = [[255, 0, 0, 255], [0, 0, 255, 255]].map(|rgba| RgbaImage::from_pixel(64, 64, Rgba(rgba)));
    GifEncoder::new(&mut gif).encode_frames(frames.map(Frame::new)).unwrap();
    let animation = attach(gif);
    let watched = Reading::of(&animation);
    assert_eq!((watched.pictures().count(), watched.notes.len()), (2, 0));
    let still = Reading::new(&animation, &|kind| kind == AttachmentKind::Image);
    assert_eq!(still.pictures().count(), 1);
    assert!(still.notes[0].starts_with("Only its first frame"));
}

#[test]
fn a_file_inside_a_document_is_named_and_one_that_the_model_cannot_take_costs_a_note() {
    let attachment = |name: &str, content: &str| {
        format!("--b\nContent-Disposition: attachment; filename={name}\n\n{content}\n")
    };
    let email = attach(format!(
        "From: ada@example.com\nTo: bo@example.com\nSubject: Tides\nMIME-Version: 1.0\n\
         Content-Type: multipart/mixed; boundary=b\n\n--b\n\nSee these.\n{}{}--b--\n",
        attachment("times.txt", "High water at six."),
        attachment(
            "chart.svg",
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 4 3'><circle r='2'/></svg>"
        ),
    ));
    let prompt = spelled(&email);
    assert!(prompt.contains("<document name=\"times.txt\">\nHigh water at six.\n</document>\n"), "{prompt}");
    assert_eq!(prompt.matches("[picture]").count(), 1);
    let blind = Reading::new(&email, &|_| false);
    assert_eq!(blind.pictures().count(), 0);
    assert_eq!(blind.notes, ["Its pictures are left out, since this model cannot see."]);
}

/// Its file is removed, so any decoding would be an error.
#[test]
fn a_picture_is_decoded_again_only_if_it_must_be_encoded() {
    let file = tempfile::NamedTempFile::new().unwrap();
    // No other test has these bytes, and so none puts their pixels in the cache.
    std::fs::write(&file, [&fixture("red-top.png")[..], b"encoded once"].concat()).unwrap();
    let photo = Attachment::open_in_place("photo.png", &file, &Cancel::new()).unwrap();
    let asking = |text: &str| greedy(&[Message::user(text, [photo.clone()])], 20);
    let engine = load("toy", &on_cpu(Quantize::Auto));
    release_memory();
    let first = answer(&engine, asking(""));
    assert_eq!(first.text, "I see a red shape at the top.");

    file.close().unwrap();
    release_memory();
    assert_eq!(engine.count_tokens(&asking("")).unwrap(), first.prompt_tokens.len());
    assert_eq!(answer(&engine, asking("")).text, first.text);
    let elsewhere = vec![
        Message::new(crate::Role::System, vec![Part::Text("Be brief.".into())]),
        Message::user("", [photo.clone()]),
    ];
    assert!(!answer(&engine, greedy(&elsewhere, 1)).tokens.is_empty());

    let smaller = engine.generate(Request { image_tokens: Some(4), ..asking("") }, &Cancel::new());
    let other = engine.generate(greedy(&[Message::user("", [media("seven.wav")])], 20), &Cancel::new());
    let Err(Error::Media(error)) = smaller.finish() else { panic!("it has no pixels to encode") };
    assert_eq!(error.kind(), MediaErrorKind::Unreadable);
    assert!(error.to_string().starts_with("photo.png cannot be read"), "{error}");
    assert_eq!(other.finish().unwrap().text, "I hear the digit seven.");
}
