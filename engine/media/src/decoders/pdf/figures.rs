//! Which pages the model is shown as well as read. A page costs hundreds of tokens as a picture, so scans are
//! always shown, figures up to a number, and logos never.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use hayro::kurbo::Rect;

use super::content::Content;
use super::text::Word;

/// Of pages that are shown for their figures.
const MAX_SHOWN: usize = 6;

// These are parts of a page's area.
const MIN_FIGURE: f64 = 0.02;
const MIN_SCAN: f64 = 0.4;
/// What a point of a plot or a stroke of a letter counts for, however small it is.
const MIN_SHAPE: f64 = MIN_FIGURE / 40.0;
/// What one counts for that is larger than an icon, such as a chart's bar.
const MIN_BAR: f64 = MIN_FIGURE / 2.5;
/// A single box or swoosh is decoration, however large it is.
const MAX_SHAPE: f64 = MIN_FIGURE / 1.5;

/// In points.
const ICON_SIDE: f64 = 20.0;

/// A stamp, a header or a page number is not the text of a scan.
const MAX_STAMP_CHARACTERS: usize = 500;
const MAX_CAPTION_CHARACTERS: usize = 40;

/// What is on this many pages, or on all, is part of the stationery.
const MIN_REPEATS: usize = 3;

/// Plenty to know a figure by.
const MAX_SHAPES: usize = 400;

/// What there is to see on a page.
pub(super) struct Look {
    characters: usize,
    nameless_glyphs: usize,
    has_ocr: bool,
    is_blank: bool,
    pictures: Vec<Mark>,
    shapes: Vec<Mark>,
}

struct Mark {
    /// The same wherever it is repeated.
    key: u64,
    /// Of the page's area.
    share: f64,
}

impl Look {
    pub fn of(content: &Content, words: &[Word], page: Rect) -> Self {
        let picture =
            |&(area, key): &(Rect, u128)| Mark { key: key as u64, share: area.area() / page.area() };
        let shape = |area: &Rect| {
            let mut hasher = DefaultHasher::new();
            [area.x0, area.y0, area.x1, area.y1].map(|edge| edge as i32).hash(&mut hasher);
            let is_bar = area.size().max_side() > ICON_SIDE && area.size().min_side() > ICON_SIDE / 4.0;
            let least = if is_bar { MIN_BAR } else { MIN_SHAPE };
            Mark { key: hasher.finish(), share: (area.area() / page.area()).clamp(least, MAX_SHAPE) }
        };
        let is_behind_text =
            |area: &Rect| words.iter().any(|word| area.contains(word.place.centre_on_page()));
        let shapes = content.shapes.iter().take(MAX_SHAPES);
        let (behind, bare): (Vec<_>, Vec<_>) = shapes.partition(|area| is_behind_text(area));
        // Boxes with text are a diagram's only if something else is drawn, such as the arrows between them.
        let shapes =
            bare.iter().chain(behind.iter().filter(|_| bare.len() > 1)).copied().map(shape).collect();
        let characters = words.iter().map(|word| word.text.chars().count()).sum();
        Self {
            characters,
            nameless_glyphs: content.nameless_glyphs,
            has_ocr: content.invisible_glyphs > MAX_CAPTION_CHARACTERS,
            is_blank: !content.has_paths && content.pictures.is_empty(),
            pictures: content.pictures.iter().map(picture).collect(),
            shapes,
        }
    }

    /// Whether so much of its text is unknown that the rest would mislead.
    pub fn is_illegible(&self) -> bool {
        self.nameless_glyphs > self.characters / 4
    }

    fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.pictures.iter().chain(&self.shapes)
    }
}

/// Whether each page is shown, and notes on what is not.
pub(super) fn choose(looks: &[&Look]) -> (Vec<bool>, Vec<String>) {
    let mut pages_by_key = HashMap::<u64, Vec<usize>>::new();
    for (index, look) in looks.iter().enumerate() {
        for mark in look.marks() {
            let pages = pages_by_key.entry(mark.key).or_default();
            pages.extend((pages.last() != Some(&index)).then_some(index));
        }
    }
    let is_repeated = |mark: &Mark| pages_by_key[&mark.key].len() >= looks.len().clamp(2, MIN_REPEATS);

    let (mut shown, mut figures, mut has_logos) = (Vec::new(), Vec::new(), false);
    for (index, look) in looks.iter().enumerate() {
        // A large picture that is repeated is shown once.
        let counts =
            |mark: &&Mark| !is_repeated(mark) || mark.share > 0.1 && pages_by_key[&mark.key][0] == index;
        let pictured: f64 = look.pictures.iter().filter(counts).map(|mark| mark.share).sum();
        let covered: f64 = look.marks().filter(counts).map(|mark| mark.share).sum();
        let is_scan = pictured > MIN_SCAN && look.characters < MAX_STAMP_CHARACTERS && !look.has_ocr;
        let must_be_seen = is_scan
            || look.is_illegible()
            || look.characters == 0 && !look.is_blank
            || look.characters < MAX_CAPTION_CHARACTERS && covered > MIN_FIGURE;
        shown.push(must_be_seen);
        if !must_be_seen && covered > MIN_FIGURE {
            figures.push((index, covered));
        } else if !must_be_seen {
            has_logos |= !look.pictures.is_empty();
        }
    }
    figures.sort_by(|a, b| b.1.min(MIN_SCAN).total_cmp(&a.1.min(MIN_SCAN)));
    figures.iter().take(MAX_SHOWN).for_each(|&(index, _)| shown[index] = true);

    let unshown = |test: &dyn Fn(usize) -> bool| pages((0..looks.len()).filter(|&it| !shown[it] && test(it)));
    let with_figures = unshown(&|index| figures.iter().any(|figure| figure.0 == index));
    let with_gaps = unshown(&|index| looks[index].nameless_glyphs > 0);
    let notes = [
        with_figures.map(|pages| format!("The figures on {pages} were left out. {WAY_ROUND}")),
        with_gaps.map(|pages| format!("Some signs on {pages} have no text, and were left out. {WAY_ROUND}")),
        has_logos.then(|| "Logos and other small or repeated pictures were left out.".into()),
    ];
    (shown, notes.into_iter().flatten().collect())
}

const WAY_ROUND: &str = "Give the pages as pictures to include them.";

/// Such as "pages 2, 5–9 and 12".
fn pages(indices: impl Iterator<Item = usize>) -> Option<String> {
    let numbers: Vec<_> = indices.map(|index| index + 1).collect();
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}–{last}"),
        _ => run[0].to_string(),
    };
    let ranges: Vec<_> = numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect();
    Some(match &ranges[..] {
        [] => return None,
        [one] if numbers.len() == 1 => format!("page {one}"),
        [one] => format!("pages {one}"),
        many if many.len() > 12 => format!("{} pages", numbers.len()),
        [others @ .., last] => format!("pages {} and {last}", others.join(", ")),
    })
}
