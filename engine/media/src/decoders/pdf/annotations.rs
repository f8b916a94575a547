//! What lies over a page: the fields of a form, and comments.

use hayro::hayro_interpret::{RectExt, TransformExt};
use hayro::hayro_syntax::object::{self, Array, Dict, Name, Object};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Point, Rect};

use super::text::{Word, decode_string, logical_order, text_string};

const HIDDEN: u32 = 1 << 1 | 1 << 5;
const PASSWORD: u32 = 1 << 13;
const PUSH_BUTTON: u32 = 1 << 16;

/// Of a field's ancestors, which a broken file may chain in a ring.
const MAX_ANCESTORS: usize = 16;

pub(super) struct Annotation<'a> {
    dictionary: Dict<'a>,
    kind: Name<'a>,
    pub area: Rect,
    /// The pieces of text that it marks.
    marked: Vec<Rect>,
}

pub(super) enum Value {
    Text(String),
    Tick(bool),
}

fn dictionaries<'a>(page: &Page<'a>) -> impl Iterator<Item = Dict<'a>> + use<'a> {
    let all = page.raw().get::<Array>("Annots").into_iter().flat_map(|all| all.iter::<Object>());
    all.filter_map(Object::into_dict)
}

/// Those that are seen, but for links, which add no text.
pub(super) fn of<'a>(page: &Page<'a>) -> Vec<Annotation<'a>> {
    let to_page = page.initial_transform(true).to_kurbo();
    let annotation = |dictionary: Dict<'a>| {
        let kind =
            dictionary.get::<Name>("Subtype").filter(|kind| !matches!(kind.as_str(), "Link" | "Popup"))?;
        let area = to_page.transform_rect_bbox(dictionary.get::<object::Rect>("Rect")?.to_kurbo());
        let corners = dictionary.get::<Vec<f64>>("QuadPoints").unwrap_or_default();
        let bounds = |quad: &[f64; 8]| {
            let corner = |index: usize| to_page * Point::new(quad[2 * index], quad[2 * index + 1]);
            Rect::from_points(corner(0), corner(1)).union_pt(corner(2)).union_pt(corner(3))
        };
        let marked = corners.as_chunks().0.iter().map(bounds).collect();
        let is_seen = dictionary.get::<u32>("F").unwrap_or(0) & HIDDEN == 0;
        is_seen.then_some(Annotation { dictionary, kind, area, marked })
    };
    dictionaries(page).filter_map(annotation).collect()
}

pub(super) fn has_file(page: &Page) -> bool {
    dictionaries(page).any(|annotation| annotation.contains_key("FS"))
}

/// Whether a tree of names has any.
pub(super) fn names_a_file(tree: &Dict) -> bool {
    ["Names", "Kids"]
        .iter()
        .any(|key| tree.get::<Array>(key).is_some_and(|it| it.raw_iter().next().is_some()))
}

impl<'a> Annotation<'a> {
    /// A field has its entries from the nearest of its ancestors that has them.
    fn inherited(&self, key: &str) -> Option<Object<'a>> {
        let family =
            std::iter::successors(Some(self.dictionary.clone()), |field| field.get::<Dict>("Parent"));
        family.take(MAX_ANCESTORS).find_map(|field| field.get(key))
    }

    /// A field's, whether or not it has been drawn. Without one, whatever is drawn there is read.
    pub fn value(&self) -> Option<Value> {
        if self.kind.as_str() != "Widget" {
            return None;
        }
        let flags = self.inherited("Ff").and_then(Object::into_i32).unwrap_or(0) as u32;
        match self.inherited("FT")?.into_name()?.as_str() {
            "Btn" if flags & PUSH_BUTTON == 0 => Some(Value::Tick(self.is_ticked())),
            "Tx" | "Ch" if flags & PASSWORD == 0 => {
                let chosen = match self.inherited("V")? {
                    Object::Array(several) => several.iter::<Object>().collect(),
                    one => vec![one],
                };
                let texts: Vec<_> =
                    chosen.iter().filter_map(text_of).map(|text| self.shown_for(text)).collect();
                Some(texts.join(", ").trim().to_owned()).filter(|text| !text.is_empty()).map(Value::Text)
            }
            _ => None,
        }
    }

    fn is_ticked(&self) -> bool {
        let states = self.dictionary.get::<Dict>("AP").and_then(|appearances| appearances.get::<Dict>("N"));
        let is_on = |state: &str| !matches!(state, "Off" | "");
        match self.dictionary.get::<Name>("AS") {
            Some(state) => is_on(state.as_str()),
            // The buttons of a group share a value, which names the one that is chosen.
            None => self.inherited("V").as_ref().and_then(text_of).is_some_and(|value| {
                is_on(&value) && states.is_none_or(|states| states.contains_key(&value))
            }),
        }
    }

    /// A list may store a code for each of its choices.
    fn shown_for(&self, value: String) -> String {
        let options = self.inherited("Opt").and_then(Object::into_array);
        let pairs =
            options.iter().flat_map(|options| options.iter::<Object>()).filter_map(Object::into_array);
        let mut pairs =
            pairs.map(|pair| pair.iter::<Object>().filter_map(|it| text_of(&it)).collect::<Vec<_>>());
        pairs.find(|pair| pair.first() == Some(&value)).and_then(|mut pair| pair.pop()).unwrap_or(value)
    }

    /// What a field is called to someone who cannot see the page.
    pub fn description(&self) -> Option<String> {
        self.inherited("TU").as_ref().and_then(text_of).filter(|text| !text.trim().is_empty())
    }

    /// Whether it is drawn as a sign, which may be a letter of some font.
    pub fn is_icon(&self) -> bool {
        matches!(self.kind.as_str(), "Text" | "FileAttachment" | "Sound")
    }

    /// With its author, and the words that it is about.
    pub fn comment(&self, words: &[Word]) -> Option<String> {
        let is_under =
            |areas: &[Rect], word: &Word| areas.iter().any(|it| it.contains(word.place.centre_on_page()));
        let remark = text_string(&self.dictionary, "Contents").filter(|remark| !remark.trim().is_empty());
        let what = match self.kind.as_str() {
            "Widget" => return None,
            // Its text has been read where it stands.
            "FreeText" if self.dictionary.contains_key("AP") => return None,
            "StrikeOut" => "Struck out",
            _ => remark.as_ref().map(|_| "Comment")?,
        };
        let mut comment = what.to_owned();
        if let Some(author) = text_string(&self.dictionary, "T").filter(|author| !author.is_empty()) {
            comment += &format!(" by {author}");
        }
        let marked: Vec<_> =
            words.iter().filter(|word| is_under(&self.marked, word)).map(|it| &*it.text).collect();
        if !marked.is_empty() {
            comment += &format!(", at “{}”", logical_order(marked.join(" "), false));
        }
        Some(remark.iter().fold(comment, |comment, remark| format!("{comment}: {}", remark.trim())))
    }
}

fn text_of(object: &Object) -> Option<String> {
    match object {
        Object::String(text) => Some(decode_string(text)),
        Object::Name(name) => Some(decode_string(name)),
        Object::Number(number) => Some(number.as_f64().to_string()),
        Object::Stream(stream) => Some(decode_string(&stream.decoded_data().ok()?)),
        _ => None,
    }
}
