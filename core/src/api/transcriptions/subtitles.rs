//! A transcript as SubRip and as WebVTT.

use std::time::Duration;

use super::Segment;

pub(super) fn srt(segments: &[Segment]) -> String {
    let cues = segments.iter().zip(1..);
    cues.map(|(segment, number)| format!("{number}\n{}\n{}\n\n", times(segment, ','), segment.text)).collect()
}

pub(super) fn vtt(segments: &[Segment]) -> String {
    let mut file = "WEBVTT\n\n".to_owned();
    for segment in segments {
        // A cue's text is markup.
        let text = segment.text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        file += &format!("{}\n{text}\n\n", times(segment, '.'));
    }
    file
}

fn times(Segment { time, .. }: &Segment, point: char) -> String {
    let stamp = |time: Duration| {
        let (seconds, millis) = (time.as_secs(), time.subsec_millis());
        format!("{:02}:{:02}:{:02}{point}{millis:03}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    };
    format!("{} --> {}", stamp(time.start), stamp(time.end))
}

#[test]
fn a_cue_has_its_hours_and_its_text_stays_text() {
    let time = Duration::from_millis(59_005)..Duration::from_millis(3_723_400);
    let segments = [Segment { time, text: "a <b> & c".into() }];
    assert_eq!(srt(&segments), "1\n00:00:59,005 --> 01:02:03,400\na <b> & c\n\n");
    assert_eq!(vtt(&segments), "WEBVTT\n\n00:00:59.005 --> 01:02:03.400\na &lt;b&gt; &amp; c\n\n");
}
