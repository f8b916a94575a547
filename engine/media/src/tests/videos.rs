//! Animations, and videos that ffmpeg makes on the spot.

use std::process::Command;
use std::time::Duration;

use image::codecs::gif::GifEncoder;
use image::{Delay, Rgba, RgbaImage};

use super::codings::coding;
use super::pictures::{CORNERS, largest_difference};
use super::{attach, picture};
use crate::{Attachment, AttachmentKind, Cancel, Content, Filter, Frame, Video};

fn video(attachment: &Attachment) -> &Video {
    let Content::Video(video) = attachment.content() else { panic!("{attachment:?} is no video") };
    video
}

fn colour(frame: &Frame) -> Vec<u8> {
    frame.picture.resized(1, 1, Filter::CatmullRom, &Cancel::new()).unwrap().rgb().to_vec()
}

fn clip(arguments: &str) -> Attachment {
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg
        .args(["-v", "error"])
        .args(arguments.split_whitespace())
        .args(["-c:v", "ffv1", "-f", "matroska", "-"]);
    let output = ffmpeg.output().expect("scripts/test installs ffmpeg");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    attach(output.stdout)
}

#[test]
fn an_animation_is_a_video_with_its_own_times() {
    for name in ["moving.gif", "moving.webp", "moving.png"] {
        let bytes = coding(name);
        assert_eq!(
            AttachmentKind::of(&bytes),
            Some(AttachmentKind::Image),
            "it is still taken where a picture is"
        );
        let attachment = attach(bytes);
        let video = video(&attachment);
        assert!(video.is_animation && attachment.notes().is_empty(), "{name}");
        assert_eq!(video.duration, Duration::from_secs(3), "{name}");
        let times: Vec<_> = video.frames.iter().map(|frame| frame.time.as_millis()).collect();
        assert_eq!(times, [0, 500, 2000], "{name}");
        for (frame, expected) in video.frames.iter().zip(CORNERS) {
            assert!(largest_difference(&colour(frame), &expected) <= 1, "{name}");
        }
    }
}

#[test]
fn a_long_animation_is_sampled_with_a_note() {
    let mut gif = Vec::new();
    let frame = |level| RgbaImage::from_pixel(2, 2, Rgba([level, 0, 0, 255]));
    let frames =
        (0..64).map(|level| image::Frame::from_parts(frame(level), 0, 0, Delay::from_numer_denom_ms(0, 1)));
    GifEncoder::new(&mut gif).encode_frames(frames).unwrap();
    let attachment = attach(gif);
    let levels: Vec<_> = video(&attachment).frames.iter().map(|frame| colour(frame)[0]).collect();
    assert_eq!(levels, (0..64).step_by(2).collect::<Vec<_>>());
    assert_eq!(attachment.notes(), ["32 of its 64 frames are shown, spread over its length."]);
}

#[test]
fn an_animation_that_breaks_off_says_so() {
    let gif = coding("moving.gif");
    let attachment = attach(&gif[..gif.len() - 12]);
    assert_eq!(video(&attachment).frames.len(), 2);
    assert!(attachment.notes().concat().starts_with("Only the first 2 of its 3 frames"));
}

#[test]
fn an_animated_avif_gives_its_first_frame_with_a_note() {
    let attachment = attach(coding("moving.avif"));
    assert!(largest_difference(&picture(&attachment).rgb()[..3], &CORNERS[0]) <= 3);
    assert_eq!(attachment.notes(), ["Only the first frame of this animation is read."]);
}

#[test]
fn a_screen_recording_is_sampled_over_time() {
    // A hundred frames in its first second, and then one every ten seconds, each as bright as it is late.
    let attachment = clip(
        "-f lavfi -i color=s=16x16:r=100:d=1.06,format=gray,setpts='if(lt(N,100),N/100,(N-99)*10)/TB',geq=lum=4*T \
         -vsync passthrough",
    );
    let late = video(&attachment).frames.iter().filter(|frame| frame.time.as_secs() > 0);
    let mut late: Vec<_> = late.map(|frame| (frame.time.as_secs() / 10 * 10, colour(frame)[0])).collect();
    assert!(late.len() > 7, "a still screen is shown again");
    late.dedup();
    assert_eq!(late[1..], [(10, 40), (20, 80), (30, 120), (40, 160), (50, 200), (60, 240)]);
}

#[test]
fn high_dynamic_range_is_tone_mapped() {
    // The sRGB colour (200, 60, 40), with white at 203 cd/m², by the formulas of ITU-R BT.2100.
    for (transfer, [y, cb, cr]) in [("smpte2084", [391, 462, 578]), ("arib-std-b67", [392, 423, 658])] {
        let attachment = clip(&format!(
            "-f lavfi -i color=s=16x16:d=0.04,format=yuv420p10le,lutyuv=y={y}:u={cb}:v={cr} \
             -color_trc {transfer} -color_primaries bt2020 -colorspace bt2020nc -color_range tv"
        ));
        let seen = colour(&video(&attachment).frames[0]);
        assert!(largest_difference(&seen, &[200, 60, 40]) <= 8, "{transfer} is {seen:?}");
    }
}

#[test]
fn a_sound_track_that_is_out_of_phase_is_heard() {
    let attachment = clip(
        "-f lavfi -i color=s=16x16:d=0.2 -f lavfi -i aevalsrc=sin(2000*t)/2|-sin(2000*t)/2:d=0.2 -c:a flac",
    );
    let sound = video(&attachment).sound.as_ref().expect("it is not silent");
    let peak = sound.read(0..sound.len()).unwrap().into_iter().fold(0.0, f32::max);
    assert!((0.49..0.55).contains(&peak), "{peak}");
}
