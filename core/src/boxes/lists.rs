//! Finds the lists of boxes in an answer. A model writes them loosely, and one may be cut off.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Area;

/// Of both axes, whatever the picture's shape.
pub(super) const SCALE: f32 = 1000.0;

const STRING: &str = r#""(?:[^"\\\n]|\\.)*"|'[^'\n]*'"#;
const NUMBER: &str = r#"\s*["']?(-?[0-9]+(?:\.[0-9]+)?)["']?\s*"#;

/// One with no object inside it.
static OBJECT: LazyLock<Regex> = LazyLock::new(|| regex(&format!(r#"\{{(?:{STRING}|[^{{}}"])*\}}"#)));
static CORNERS: LazyLock<Regex> = LazyLock::new(|| {
    regex(&format!(r#"["']?box_2d["']?\s*:\s*\[{NUMBER},{NUMBER},{NUMBER},{NUMBER},?\s*\]"#))
});
static FIELD: LazyLock<Regex> =
    LazyLock::new(|| regex(&format!(r#"["']?(\w+)["']?\s*:\s*({STRING}|[0-9]+)"#)));
/// To its closing fence, or to the end of the text.
static FENCED: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?ms)```([\w+#-]*)[^\S\n]*\n?(.*?)(?:`{3}|`{0,2}\z)"));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is sound")
}

/// A box as the model wrote it.
#[derive(Clone, Debug, PartialEq)]
pub struct Listed {
    pub area: Area,
    pub label: String,
    /// Which of the pictures that it was shown, from 1, if it says.
    pub picture: Option<usize>,
    /// Or which page of a document, whose other pages may have been text.
    pub page: Option<usize>,
}

/// A stretch of an answer.
#[derive(Debug, PartialEq)]
pub struct Segment<'a> {
    pub source: &'a str,
    /// Without any it is prose.
    pub boxes: Vec<Listed>,
    /// What a list holds besides its boxes and its punctuation.
    pub rest: String,
}

/// Their sources, joined, are the text.
pub fn segments(text: &str) -> Vec<Segment<'_>> {
    let mut segments = Vec::new();
    let mut done = 0;
    for fence in FENCED.captures_iter(text) {
        let whole = fence.get_match();
        push_unfenced(&mut segments, &text[done..whole.start()]);
        // A program that mentions a box is still a program.
        let is_data = matches!(fence[1].to_lowercase().as_str(), "" | "json" | "jsonl" | "json5");
        let (boxes, rest) = if is_data { boxes_and_rest(&fence[2]) } else { Default::default() };
        push(&mut segments, Segment { source: whole.as_str(), boxes, rest });
        done = whole.end();
    }
    push_unfenced(&mut segments, &text[done..]);
    segments
}

/// A list is a run of boxes with only punctuation between them.
fn push_unfenced<'a>(segments: &mut Vec<Segment<'a>>, text: &'a str) {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (range, _) in boxes_in(text) {
        match runs.last_mut() {
            Some(run) if text[run.end..range.start].chars().all(is_punctuation) => run.end = range.end,
            _ => runs.push(range),
        }
    }
    let mut done = 0;
    for run in runs {
        let start = done + text[done..run.start].trim_end_matches(is_punctuation).len();
        let after = text[run.end..].trim_start_matches(is_punctuation);
        let is_cut_off = after.starts_with('{') && !after.contains('}');
        let end = if is_cut_off { text.len() } else { text.len() - after.len() };
        push(segments, prose(&text[done..start]));
        let (boxes, rest) = boxes_and_rest(&text[start..end]);
        push(segments, Segment { source: &text[start..end], boxes, rest });
        done = end;
    }
    push(segments, prose(&text[done..]));
}

fn prose(source: &str) -> Segment<'_> {
    Segment { source, boxes: Vec::new(), rest: String::new() }
}

fn push<'a>(segments: &mut Vec<Segment<'a>>, segment: Segment<'a>) {
    if !segment.source.is_empty() {
        segments.push(segment);
    }
}

fn is_punctuation(sign: char) -> bool {
    sign.is_whitespace() || matches!(sign, '[' | ']' | ',')
}

fn boxes_and_rest(list: &str) -> (Vec<Listed>, String) {
    let (mut boxes, mut between, mut done) = (Vec::new(), Vec::new(), 0);
    for (range, listed) in boxes_in(list) {
        between.push(&list[done..range.start]);
        boxes.push(listed);
        done = range.end;
    }
    between.push(&list[done..]);
    between.retain(|text| !boxes.is_empty() && text.contains(char::is_alphanumeric));
    let rest: Vec<_> =
        between.iter().map(|text| text.trim_start_matches(is_punctuation).trim_end()).collect();
    (boxes, rest.join("\n"))
}

fn boxes_in(text: &str) -> impl Iterator<Item = (Range<usize>, Listed)> {
    OBJECT.find_iter(text).filter_map(|object| Some((object.range(), read_box(object.as_str())?)))
}

fn read_box(object: &str) -> Option<Listed> {
    let (_, numbers) = CORNERS.captures(object)?.extract();
    let [y0, x0, y1, x1] = numbers.map(|number| (number.parse().unwrap_or(0.0) / SCALE).clamp(0.0, 1.0));
    let (mut words, mut picture, mut page) = (Vec::new(), None, None);
    for (_, [key, value]) in FIELD.captures_iter(object).map(|field| field.extract()) {
        let text = serde_json::from_str(value).unwrap_or_else(|_| value.trim_matches(['"', '\'']).to_owned());
        match key {
            "picture" | "image" if text.parse::<usize>().is_ok() => picture = text.parse().ok(),
            "page" if text.parse::<usize>().is_ok() => page = text.parse().ok(),
            "label" => words.insert(0, text),
            // Such as the text that was read in the box.
            _ if value.starts_with(['"', '\'']) => words.push(text),
            _ => {}
        }
    }
    Some(Listed {
        area: [x0.min(x1), y0.min(y1), x0.max(x1), y0.max(y1)],
        label: words.join(": "),
        picture,
        page,
    })
}
