//! The text of PowerPoint's shapes.

use super::Record;
use crate::decoders::structured::markdown::{Script, one_line};
use crate::decoders::structured::office::binary::{latin1, u16_at, u32_at, utf16};

const HEADER: usize = 0x0f9f;
const WIDE_TEXT: usize = 0x0fa0;
const STYLES: usize = 0x0fa1;
const NARROW_TEXT: usize = 0x0fa8;

// A run of styles has a mask of the fields that follow. These are the bits of each field, and its size.
const BEFORE_TABS: [(usize, usize); 12] = [
    (0xf, 2),
    (0x10, 2),
    (0x20, 4),
    (0x40, 2),
    (0x80, 2),
    (0x100, 2),
    (0x400, 2),
    (0x800, 2),
    (0x1000, 2),
    (0x2000, 2),
    (0x4000, 2),
    (0x8000, 2),
];
const TABS: usize = 0x10_0000;
const AFTER_TABS: [(usize, usize); 3] = [(0x1_0000, 2), (0xe_0000, 2), (0x20_0000, 2)];
const BEFORE_POSITION: [(usize, usize); 7] = [
    (0xffff, 2),
    (0x1_0000, 2),
    (0x2_0000, 2),
    (0x4_0000, 4),
    (0x20_0000, 2),
    (0x40_0000, 2),
    (0x80_0000, 2),
];
const POSITION: usize = 0x8_0000;

/// As Markdown, one for each shape that has any.
pub(super) fn texts<'a>(records: impl Iterator<Item = Record<'a>>) -> Vec<String> {
    let mut shapes: Vec<(bool, String)> = Vec::new();
    for record in records {
        match (record.kind, shapes.last_mut()) {
            (HEADER, _) => shapes.push((matches!(u32_at(record.body, 0), 0 | 6), String::new())),
            (WIDE_TEXT, Some((_, text))) => *text = utf16(record.body),
            (NARROW_TEXT, Some((_, text))) => *text = latin1(record.body),
            (STYLES, Some((_, text))) => *text = with_scripts(text, record.body),
            _ => {}
        }
    }
    let markdown = |(is_title, text): (bool, String)| match text
        .replace(['\r', '\x0b'], "\n")
        .replace('\0', "")
        .trim()
    {
        // A star stands for the slide's number or the date.
        "" | "*" => None,
        text if is_title => Some(format!("## {}", one_line(text))),
        text => Some(text.into()),
    };
    shapes.into_iter().filter_map(markdown).collect()
}

/// The runs of paragraphs come first and those of characters second. Each kind covers the text and one more.
fn with_scripts(text: &str, styles: &[u8]) -> String {
    let size = |mask: usize, fields: &[(usize, usize)]| -> usize {
        fields.iter().filter(|(bits, _)| mask & bits != 0).map(|(_, bytes)| bytes).sum()
    };
    let mut units: Vec<u16> = text.encode_utf16().collect();
    let (mut at, mut covered) = (0, 0);
    while covered <= units.len() && at < styles.len() {
        let mask = u32_at(styles, at + 6);
        covered += u32_at(styles, at);
        at += 10 + size(mask, &BEFORE_TABS);
        at += if mask & TABS != 0 { 2 + 4 * u16_at(styles, at) } else { 0 } + size(mask, &AFTER_TABS);
    }
    let mut rest = &mut units[..];
    while at < styles.len() {
        let (len, mask) = (u32_at(styles, at).min(rest.len()), u32_at(styles, at + 4));
        let run;
        (run, rest) = rest.split_at_mut(len);
        at += 8 + size(mask, &BEFORE_POSITION);
        if mask & POSITION != 0 {
            match u16_at(styles, at) as i16 {
                0 => {}
                1.. => Script::Super.apply_in_place(run),
                _ => Script::Sub.apply_in_place(run),
            }
            at += 2;
        }
    }
    String::from_utf16_lossy(&units)
}
