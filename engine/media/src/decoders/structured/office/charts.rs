//! The charts of Word and PowerPoint, whose data anydoc gives as a table.

use roxmltree::Node;

use super::xml::{self, Edits};

const EMPTY_VALUE: &str = r#"<v xmlns="http://schemas.openxmlformats.org/drawingml/2006/chart"/>"#;

/// No chart that can be read has a wider one.
const MAX_GAP: usize = 1000;

/// anydoc takes values in their order and not by their index, so a gap would move them to other categories.
pub(super) fn mend(root: Node, edits: &mut Edits) {
    let index = |point: Node| point.attribute("idx")?.parse::<usize>().ok();
    for point in xml::all(root, "pt") {
        let expected = point.prev_sibling_element().and_then(index).map_or(0, |it| it.saturating_add(1));
        let gap = index(point).unwrap_or(0).saturating_sub(expected);
        if gap > 0 {
            edits.insert(point.range().start, EMPTY_VALUE.repeat(gap.min(MAX_GAP)));
        }
    }
    // The outer levels of categories would follow the inner one as more rows.
    for level in xml::all(root, "lvl") {
        if level.prev_sibling_element().is_some_and(|before| before.has_tag_name("lvl")) {
            edits.replace(level, "");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_in_a_series_keeps_its_place() {
        let (source, mut edits) = ("<c><pt idx='0'/><pt idx='2'/></c>", Edits::default());
        mend(xml::parse(source).unwrap().root_element(), &mut edits);
        assert_eq!(edits.apply(source).unwrap(), format!("<c><pt idx='0'/>{EMPTY_VALUE}<pt idx='2'/></c>"));
    }
}
