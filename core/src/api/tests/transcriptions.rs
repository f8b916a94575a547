//! Sound as text. The toy says what it hears, whatever it is asked.

use std::io::Cursor;

use hound::{WavReader, WavWriter};

use super::*;

const PATH: &str = "/v1/audio/transcriptions";
const FORM: (&str, &str) = ("content-type", "multipart/form-data; boundary=cut");

fn form(file: &[u8], fields: &[(&str, &str)]) -> Vec<u8> {
    let head = |name| format!("--cut\r\ncontent-disposition: form-data; name=\"{name}\"");
    let mut body: String =
        fields.iter().map(|(name, text)| format!("{}\r\n\r\n{text}\r\n", head(*name))).collect();
    body += &format!("{}; filename=\"talk\"\r\n\r\n", head("file"));
    [body.as_bytes(), file, b"\r\n--cut--\r\n"].concat()
}

/// Forty seconds of silence, with a seven at each of these seconds.
fn talk(spoken_at: &[usize]) -> Vec<u8> {
    let mut seven = WavReader::open(fixture("media/seven.wav")).unwrap();
    let (spec, mut bytes) = (seven.spec(), Cursor::new(Vec::new()));
    let second = spec.sample_rate as usize * spec.channels as usize;
    let (digit, mut samples) =
        (seven.samples().map(|it| it.unwrap()).collect::<Vec<i16>>(), vec![0; 40 * second]);
    for at in spoken_at {
        samples[at * second..][..digit.len()].copy_from_slice(&digit);
    }
    let mut writer = WavWriter::new(&mut bytes, spec).unwrap();
    for sample in samples {
        writer.write_sample(sample).unwrap();
    }
    writer.finalize().unwrap();
    bytes.into_inner()
}

impl Server {
    #[track_caller]
    fn transcribe(&self, file: &[u8], fields: &[(&str, &str)]) -> String {
        let response = self.request(PATH, &[FORM], form(file, fields));
        assert_eq!(response.status(), 200, "{}", response.body());
        response.into_body()
    }

    #[track_caller]
    fn transcript(&self, file: &[u8], fields: &[(&str, &str)]) -> Value {
        serde_json::from_str(&self.transcribe(file, fields)).unwrap()
    }
}

#[test]
fn a_short_sound_comes_as_json_or_text_and_hints_reach_the_model() {
    let (server, seven) = (serve("toy"), fs::read(fixture("media/seven.wav")).unwrap());
    let plain = server.transcript(&seven, &[("model", "whisper-1")]);
    assert!(plain["text"].as_str().unwrap().contains("seven"), "{plain}");
    let text = server.transcribe(&seven, &[("response_format", "text"), ("temperature", "0.0")]);
    assert_eq!(text.strip_suffix('\n'), plain["text"].as_str());
    for hint in [("language", "en"), ("prompt", "Digits"), ("keywords[]", "seven")] {
        assert!(
            server.transcript(&seven, &[hint])["usage"]["input_tokens"].as_u64()
                > plain["usage"]["input_tokens"].as_u64()
        );
    }
}

#[test]
fn a_long_one_is_heard_in_pieces_in_order_and_without_its_silence() {
    // Pieces are then of at most four seconds.
    let server = bind(None).serve("toy", load("toy", Some(256))).unwrap();
    let spoken_at = [1, 9, 17, 25, 33, 37];
    let verbose = server.transcript(&talk(&spoken_at), &[("response_format", "verbose_json")]);
    let segments = verbose["segments"].as_array().unwrap();
    assert_eq!((segments.len(), &verbose["duration"]), (spoken_at.len(), &json!(40.0)));
    for (segment, at) in segments.iter().zip(spoken_at) {
        assert!(
            (segment["start"].as_f64().unwrap()..segment["end"].as_f64().unwrap()).contains(&(at as f64))
        );
    }

    let events = chunks_of(&server.transcribe(&talk(&spoken_at), &[("stream", "true")]));
    assert_eq!(types_of(&events), ["transcript.text.delta", "transcript.text.done"]);
    assert_eq!(verbose["text"], all_at(&events, "/delta"));
    assert_eq!(verbose["text"], all_at(&events, "/text"));
    assert!(
        server.transcribe(&talk(&[1]), &[("response_format", "srt")]).starts_with("1\n00:00:00,000 --> ")
    );
    assert_eq!(server.transcript(&talk(&[]), &[])["text"], "");
}

#[test]
fn a_wrong_form_a_wrong_file_and_a_deaf_model_are_named() {
    let [seven, picture] =
        ["seven.wav", "red-top.png"].map(|name| fs::read(fixture("media").join(name)).unwrap());
    let (toy, deaf) = (serve("toy"), serve("moe"));
    for (server, header, body, words) in [
        (&toy, ("content-type", "application/json"), b"{}".to_vec(), "multipart/form-data"),
        (&toy, FORM, form(&seven, &[])[..200].to_vec(), "multipart/form-data"),
        (&toy, FORM, form(&seven, &[("a", "b"); 1024]), "over 1024 fields"),
        (&toy, FORM, b"--cut--\r\n".to_vec(), "file: send a sound"),
        (&toy, FORM, form(&picture, &[]), "talk: it has no sound"),
        // As JSON, these would be far too many values.
        (&toy, FORM, form(&[b'{'; 200_000], &[]), "talk: it has no sound"),
        (&toy, FORM, form(&seven, &[("response_format", "diarized_json")]), "response_format: "),
        (&toy, FORM, form(&seven, &[("temperature", "9")]), "temperature: "),
        (&toy, FORM, form(&seven, &[("timestamp_granularities[]", "word")]), "timestamp_granularities: "),
        (&deaf, FORM, form(&seven, &[]), "cannot hear"),
    ] {
        let response = server.request(PATH, &[header], body);
        assert!(response.status() == 400 && response.body().contains(words), "{words}: {}", response.body());
    }
}
