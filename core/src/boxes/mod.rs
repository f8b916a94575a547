//! Where a model points: the `box_2d` lists in its answer, on the pictures that it was shown.

mod lists;
mod scene;
#[cfg(test)]
mod tests;

use serde_json::{Value, json};

pub use self::lists::{Listed, Segment, segments};
pub use self::scene::{Mark, Scene, View};

/// The left, top, right and bottom of a rectangle, as shares of its picture's width and height.
pub type Area = [f32; 4];

/// Of a picture in which things are to be found. Gemma 4 finds more from this budget up.
pub(crate) const BUDGET_FOR_FINDING: u32 = 560;

const MOST_BOXES: usize = 50;
/// Enough for that many.
pub(crate) const MOST_TOKENS_OF_A_LIST: usize = 64 * MOST_BOXES;

/// Of a list of boxes. With a `picture`, from 1, each box says that it is on that one.
pub(crate) fn schema(picture: Option<usize>) -> Value {
    let coordinate = json!({ "type": "integer", "minimum": 0, "maximum": lists::SCALE as u32 });
    let mut item = json!({
        "type": "object",
        "properties": {
            "box_2d": { "type": "array", "items": coordinate, "minItems": 4, "maxItems": 4 },
            "label": { "type": "string", "maxLength": 60 },
        },
        "required": ["box_2d", "label"],
    });
    if let Some(picture) = picture {
        item["properties"]["picture"] = json!({ "const": picture });
        item["required"] = json!(["box_2d", "label", "picture"]);
    }
    json!({ "type": "array", "items": item, "maxItems": MOST_BOXES })
}
