use super::refusals::assert_refused;
use super::{attach, fixture_path, picture};

fn drawing(content: &str) -> String {
    format!(
        "<?xml version='1.0'?>\n<!-- drawn -->\n<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 120 90'>{content}</svg>"
    )
}

#[test]
fn a_drawing_is_seen_over_white() {
    let circle = attach(drawing("<circle cx='60' cy='18' r='14' fill='#dc1e1e'/>"));
    assert_eq!((circle.mime(), circle.dimensions()), ("image/svg+xml", Some((2048, 1536))));
    let pixels = picture(&circle);
    let at = |x: usize, y: usize| &pixels.rgb()[3 * (2048 * y + x)..][..3];
    assert_eq!([at(1024, 307), at(1024, 1000)], [[0xdc, 0x1e, 0x1e], [255; 3]]);
}

#[test]
fn text_is_drawn_whatever_font_it_asks_for() {
    for family in ["sans-serif", "monospace", "No Such Font"] {
        let label = attach(drawing(&format!("<text y='50' font-family='{family}'>Sales</text>")));
        assert!(picture(&label).rgb().contains(&0), "{family}");
    }
}

#[test]
fn a_drawing_is_told_from_source_code() {
    assert_eq!(attach(drawing("").replace("drawn", "Jo <jo@example.org>")).mime(), "image/svg+xml");
    assert_eq!(attach("<svg width={size}></svg>").mime(), "text/plain");
}

#[test]
fn a_drawing_reads_no_other_file() {
    let linked = format!("<image href='{}' width='120' height='90'/>", fixture_path("red-top.png").display());
    assert!(picture(&attach(drawing(&linked))).rgb().iter().all(|&level| level == 255));
}

#[test]
fn a_broken_drawing_is_refused() {
    assert_refused(drawing("<g/>").trim_end_matches("</svg>"), "is cut off");
    assert_refused(drawing("<g></a>"), "is damaged");
    assert_refused(drawing(&("<g>".repeat(100_000) + &"</g>".repeat(100_000))), "is damaged");
}

#[test]
fn filters_are_refused_by_the_area_that_they_cover() {
    let shadows = |region: &str| {
        let squares = "<rect width='1' height='1' filter='url(#shadow)'/>".repeat(150);
        drawing(&format!("<filter id='shadow' {region}><feDropShadow/></filter>{squares}"))
    };
    assert!(picture(&attach(shadows(""))).rgb().contains(&0));
    assert_refused(shadows("filterUnits='userSpaceOnUse'"), "filters would take too long");
}
