//! Decoding in a child process. That needs a program whose `main` asks for it, so this has no test harness.
//!
//! Each case runs in a process of its own, so that it can count children and have its own environment.

#[cfg(unix)]
use std::fs;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, thread};

use bezel_engine::{
    Attachment, BackendChoice, Cancel, Engine, Finish, LoadOptions, MediaErrorKind, Message, Request,
    Sampling, release_memory,
};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

/// Names the function that a process is to run.
const FUNCTION: &str = "BEZEL_TEST_FUNCTION";

macro_rules! named {
    ($($(#[$only:meta])* $function:ident),* $(,)?) => {
        &[$($(#[$only])* (stringify!($function), $function)),*]
    };
}

const CASES: &[(&str, fn())] = named![
    pixels_text_sound_and_refusals_come_back_whole,
    a_drawing_that_takes_gigabytes_is_refused,
    cancelling_kills_the_decoder,
    long_recordings_wait_for_each_other_and_hold_up_no_photo,
    other_requests_go_on_while_a_page_is_drawn_and_stop_ends_it,
    a_decoder_dies_with_its_parent,
    a_picture_needs_no_temporary_folder,
    #[cfg(unix)]
    cancelling_kills_ffmpeg_too,
    #[cfg(unix)]
    a_decoder_that_crashes_costs_only_its_file,
    #[cfg(unix)]
    the_programs_file_may_be_replaced,
];

/// What the cases run in further processes.
const HELPERS: &[(&str, fn())] = named![
    decode_slowly,
    decode_without_a_disk,
    #[cfg(unix)]
    cancel_a_video,
    #[cfg(unix)]
    replace_this_program_and_decode,
];

fn main() {
    bezel_engine::run_decoder_if_asked();
    if let Ok(wanted) = env::var(FUNCTION) {
        return CASES.iter().chain(HELPERS).find(|(name, _)| *name == wanted).unwrap().1();
    }
    let filter = env::args().nth(1).filter(|argument| !argument.starts_with('-')).unwrap_or_default();
    for (name, _) in CASES.iter().filter(|(name, _)| name.contains(&filter)) {
        assert!(command(name).status().unwrap().success(), "{name} failed");
        println!("test {name} ... ok");
    }
}

fn command(function: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.env(FUNCTION, function);
    command
}

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures").join(path)
}

fn media(name: &str) -> Attachment {
    Attachment::open(fixture("media").join(name)).unwrap()
}

/// Decoded anew.
fn pixels(attachment: &Attachment) -> image::RgbImage {
    release_memory();
    let png = attachment.preview(u32::MAX, &Cancel::new()).unwrap().unwrap();
    image::load_from_memory(&png).unwrap().into_rgb8()
}

fn processes() -> System {
    let mut system = System::new();
    system.refresh_processes_specifics(
        ProcessesToUpdate::All,
        true,
        ProcessRefreshKind::nothing().without_tasks(),
    );
    system
}

fn children_of(parent: u32) -> Vec<Pid> {
    let system = processes();
    let children = system.processes().values().filter(|it| it.parent() == Some(Pid::from_u32(parent)));
    children.map(|child| child.pid()).collect()
}

fn children() -> Vec<Pid> {
    children_of(std::process::id())
}

fn has_ended(process: Pid) -> bool {
    processes().process(process).is_none_or(|it| it.status() == ProcessStatus::Zombie)
}

#[track_caller]
fn wait_until(mut is_so: impl FnMut() -> bool) {
    for _ in 0..3000 {
        if is_so() {
            return;
        }
        thread::sleep(Duration::from_millis(10));
    }
    panic!("it never came about");
}

fn only_child_of(parent: u32) -> Pid {
    wait_until(|| children_of(parent).len() == 1);
    children_of(parent)[0]
}

/// Nearly three hours of silent MP3, which no limit stops.
fn long_recording() -> Vec<u8> {
    [&[0xff, 0xe3, 0x18, 0xc0], &[0; 68][..]].concat().repeat(149_000)
}

fn pixels_text_sound_and_refusals_come_back_whole() {
    assert!(pixels(&media("noise.png")) == image::open(fixture("media/noise.png")).unwrap().into_rgb8());
    let letter = media("formats/letter.pdf");
    assert_eq!((letter.pages(), letter.has_text(), letter.mime()), (Some(3), true, "application/pdf"));
    assert!(letter.thumbnail(64).is_some());
    assert_eq!(media("tone-24bit.flac").duration(), Some(Duration::from_millis(250)));

    let error = Attachment::open(fixture("media/formats/locked.pdf")).unwrap_err();
    assert_eq!(error.kind(), MediaErrorKind::Unsupported);
    assert!(error.to_string().starts_with("locked.pdf is encrypted"), "{error}");
    assert_eq!(children(), []);
}

fn a_drawing_that_takes_gigabytes_is_refused() {
    let drawing = "<svg xmlns='http://www.w3.org/2000/svg' width='2048' height='2048'>\
        <pattern id='tile' patternUnits='userSpaceOnUse' width='20000' height='20000'>\
        <rect width='20000' height='20000'/></pattern><rect width='99' height='99' fill='url(#tile)'/></svg>";
    let error = Attachment::from_bytes("tiles.svg", drawing).unwrap_err();
    assert_eq!(error.kind(), MediaErrorKind::TooLarge);
    assert!(error.to_string().starts_with("tiles.svg is too complex"), "{error}");
}

fn cancelling_kills_the_decoder() {
    let cancel = Cancel::new();
    thread::scope(|scope| {
        let decoding = scope.spawn(|| Attachment::from_bytes_with("talk.mp3", long_recording(), &cancel));
        only_child_of(std::process::id());
        cancel.cancel();
        assert_eq!(decoding.join().unwrap().unwrap_err().kind(), MediaErrorKind::Cancelled);
    });
    assert_eq!(children(), []);
}

fn long_recordings_wait_for_each_other_and_hold_up_no_photo() {
    let (recording, cancel) = (long_recording(), Cancel::new());
    thread::scope(|scope| {
        let decode = || Attachment::from_bytes_with("talk.mp3", &recording, &cancel);
        let decodings: Vec<_> = (0..5).map(|_| scope.spawn(decode)).collect();
        wait_until(|| children().len() >= 3);
        assert!(media("green-right.jpg").dimensions().is_some());
        assert_eq!(children().len(), 3);
        cancel.cancel();
        for decoding in decodings {
            assert_eq!(decoding.join().unwrap().unwrap_err().kind(), MediaErrorKind::Cancelled);
        }
    });
}

fn other_requests_go_on_while_a_page_is_drawn_and_stop_ends_it() {
    // Its text is read at once, and its dashes take minutes to draw.
    let content = format!("BT /F 9 Tf (Plan) Tj ET [3 3] 0 d {}", "0 0 m 900000 0 l S ".repeat(3000));
    let pdf = format!(
        "%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n\
         2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj\n\
         3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R\
         /Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj\n\
         4 0 obj <</Length {}>>stream\n{content}\nendstream endobj\ntrailer <</Root 1 0 R>>\n%%EOF\n",
        content.len()
    );
    let plan = Attachment::from_bytes("plan.pdf", pdf).unwrap().with_pages_as_pictures();
    let photo = media("red-top.png");
    let mut options = LoadOptions::default();
    (options.backend, options.threads) = (BackendChoice::Cpu, Some(1));
    let engine = Engine::load(fixture("checkpoints/toy"), &options).unwrap();
    let asking = |file| {
        let mut request = Request::new(vec![Message::user("", [file])]);
        request.sampling = Some(Sampling { temperature: 0.0, top_k: 0, top_p: 1.0 });
        request
    };

    let stop = Cancel::new();
    let stuck = engine.generate(asking(plan), &stop);
    let drawer = only_child_of(std::process::id());
    let other = engine.generate(asking(photo), &Cancel::new());
    assert_eq!(other.finish().unwrap().text, "I see a red shape at the top.");
    stop.cancel();
    assert_eq!(stuck.finish().unwrap().finish, Finish::Cancelled);
    wait_until(|| has_ended(drawer));
}

fn a_decoder_dies_with_its_parent() {
    let mut parent = command("decode_slowly").spawn().unwrap();
    let decoder = only_child_of(parent.id());
    // By then it has its task, and would not notice a closed pipe by writing to it.
    thread::sleep(Duration::from_millis(300));
    assert!(!has_ended(decoder));
    parent.kill().unwrap();
    parent.wait().unwrap();
    wait_until(|| has_ended(decoder));
}

/// Its size earns it minutes, all of which its noise would take.
fn decode_slowly() {
    let drawing = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='99' height='99'>\
         <filter id='noise'>{}</filter><rect width='99' height='99' filter='url(#noise)'/>{}</svg>",
        "<feTurbulence baseFrequency='0.1' numOctaves='200'/>".repeat(20),
        " ".repeat(3_000_000)
    );
    Attachment::from_bytes("noise.svg", drawing).unwrap_err();
}

fn a_picture_needs_no_temporary_folder() {
    let no_folder = ["TMPDIR", "TMP", "TEMP"].map(|name| (name, fixture("media/seven.wav/none")));
    assert!(command("decode_without_a_disk").envs(no_folder).status().unwrap().success());
}

fn decode_without_a_disk() {
    let picture = image::RgbImage::from_fn(700, 600, |x, y| [x as u8, y as u8, 9].into());
    let mut bitmap = Cursor::new(Vec::new());
    picture.write_to(&mut bitmap, image::ImageFormat::Bmp).unwrap();
    let attachment = Attachment::from_bytes("photo.bmp", bitmap.get_ref()).unwrap();
    assert!(attachment.memory_bytes() > bitmap.get_ref().len());
    assert!(pixels(&attachment) == picture);

    let error = Attachment::from_bytes("talk.mp3", long_recording()).unwrap_err();
    assert_eq!(error.kind(), MediaErrorKind::DiskFull, "{error}");
}

#[cfg(unix)]
fn cancelling_kills_ffmpeg_too() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let ffmpeg = folder.path().join("ffmpeg");
    fs::write(&ffmpeg, "#!/bin/sh\nexec sleep 100\n").unwrap();
    fs::set_permissions(&ffmpeg, fs::Permissions::from_mode(0o755)).unwrap();
    assert!(command("cancel_a_video").env("BEZEL_FFMPEG", ffmpeg).status().unwrap().success());
}

#[cfg(unix)]
fn cancel_a_video() {
    let cancel = Cancel::new();
    thread::scope(|scope| {
        let decoding = scope.spawn(|| Attachment::open_in_place("clip", fixture("video/quick.mp4"), &cancel));
        let ffmpeg = only_child_of(only_child_of(std::process::id()).as_u32());
        cancel.cancel();
        assert_eq!(decoding.join().unwrap().unwrap_err().kind(), MediaErrorKind::Cancelled);
        wait_until(|| has_ended(ffmpeg));
    });
}

#[cfg(unix)]
fn a_decoder_that_crashes_costs_only_its_file() {
    for (signal, kind) in [
        (sysinfo::Signal::Abort, MediaErrorKind::Damaged),
        (sysinfo::Signal::Kill, MediaErrorKind::OutOfMemory),
    ] {
        let decoding = thread::spawn(|| Attachment::from_bytes("talk.mp3", long_recording()));
        let decoder = only_child_of(std::process::id());
        // By then it has turned core dumps off.
        thread::sleep(Duration::from_millis(300));
        processes().process(decoder).unwrap().kill_with(signal);
        let error = decoding.join().unwrap().unwrap_err();
        assert!(error.kind() == kind && error.to_string().starts_with("talk.mp3 "), "{error}");
    }
    assert!(media("red-top.png").dimensions().is_some());
}

#[cfg(unix)]
fn the_programs_file_may_be_replaced() {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = folder.path().join("program");
    fs::copy(env::current_exe().unwrap(), &program).unwrap();
    assert!(
        Command::new(program).env(FUNCTION, "replace_this_program_and_decode").status().unwrap().success()
    );
}

#[cfg(unix)]
fn replace_this_program_and_decode() {
    let program = env::current_exe().unwrap();
    let permissions = program.metadata().unwrap().permissions();
    fs::remove_file(&program).unwrap();
    fs::write(&program, "#!/bin/sh\nexit 1\n").unwrap();
    fs::set_permissions(&program, permissions).unwrap();
    pixels_text_sound_and_refusals_come_back_whole();
    if cfg!(target_os = "linux") {
        cancelling_kills_the_decoder();
    }
}
