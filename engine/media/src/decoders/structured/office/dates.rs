//! Excel's dates and times as the sheet shows them.
//!
//! anydoc writes all of them as 2024-03-01, which gives "March 2024" a day that the sheet does not show. So
//! their formats are swapped for one that leaves a marked number, which is written out here. Formats that
//! depend on the reader's language or calendar are left to anydoc.

use std::collections::BTreeMap;

use chrono::{NaiveDate, NaiveDateTime, TimeDelta};

use super::sheets::Sheet;

/// Unicode sets it aside for a program's own use.
const MARK: char = '\u{fdd0}';

/// The formats that a file need not spell out, by id.
const BUILT_IN: [(usize, &str); 7] = [
    (15, "d-mmm-yy"),
    (16, "d-mmm"),
    (17, "mmm-yy"),
    (18, "h:mm AM/PM"),
    (19, "h:mm:ss AM/PM"),
    (20, "h:mm"),
    (21, "h:mm:ss"),
];

#[derive(Default)]
pub(super) struct Dates {
    /// The workbook's own, by id.
    pub formats: BTreeMap<usize, String>,
    pub counts_from_1904: bool,
}

enum Token {
    Literal(char),
    /// One of `ymdhs`, and how often it stands.
    Field(char, usize),
    AmPm,
}

impl Dates {
    /// The formats for anydoc to use in place of those with the same ids.
    pub fn stand_ins(&self) -> Vec<(usize, String)> {
        // It would show the dates of East Asia and Thailand as plain numbers.
        let regional = (27..=36).chain(50..=58).chain(71..=81).filter(|id| !self.formats.contains_key(id));
        let unusual = self.formats.iter().filter(|(_, code)| tokens(code).is_none() && is_date(code));
        let regional =
            regional.chain(unusual.map(|(&id, _)| id)).map(|id| (id, "yyyy-mm-dd hh:mm:ss".into()));
        self.patterns()
            .into_keys()
            .map(|id| (id, format!("\"{MARK}{id}{MARK}\"General")))
            .chain(regional)
            .collect()
    }

    /// Writes out the marked numbers.
    pub fn show(&self, sheets: &mut [Sheet]) {
        let patterns = self.patterns();
        for cell in sheets.iter_mut().flat_map(|sheet| &mut sheet.rows).flatten() {
            let Some((id, number)) = cell.strip_prefix(MARK).and_then(|it| it.split_once(MARK)) else {
                continue;
            };
            let shown = || Some(self.time(number.parse().ok()?)?.format(patterns.get(&id.parse().ok()?)?));
            *cell = shown().map_or(number.into(), |it| it.to_string());
        }
    }

    fn patterns(&self) -> BTreeMap<usize, String> {
        let own = self.formats.iter().map(|(&id, code)| (id, code.as_str()));
        let codes: BTreeMap<usize, &str> = BUILT_IN.into_iter().chain(own).collect();
        codes.into_iter().filter_map(|(id, code)| Some((id, pattern(&tokens(code)?)?))).collect()
    }

    fn time(&self, days: f64) -> Option<NaiveDateTime> {
        let (year, month, day) = match self.counts_from_1904 {
            true => (1904, 1, 1),
            // Excel counts a 29 February 1900.
            false if days < 60.0 => (1899, 12, 31),
            false => (1899, 12, 30),
        };
        let start = NaiveDate::from_ymd_opt(year, month, day)?.and_hms_opt(0, 0, 0)?;
        let is_date = (0.0..2_958_466.0).contains(&days);
        is_date.then(|| start + TimeDelta::seconds((days * 86_400.0).round() as i64))
    }
}

/// Whether a month and a day or a year stand outside the code's quotes and brackets.
fn is_date(code: &str) -> bool {
    let unquoted: String = code.split('"').step_by(2).collect();
    let letters = unquoted.split(['[', ']']).step_by(2).collect::<String>().to_ascii_lowercase();
    letters.contains('m')
        && letters.contains(['d', 'y'])
        && !letters.contains(['#', '0', '?'])
        && !letters.contains("general")
}

/// Gives `None` for a code that holds anything but a date and a time in English or in numbers.
fn tokens(code: &str) -> Option<Vec<Token>> {
    let mut rest = code.strip_suffix(";@").unwrap_or(code);
    let mut is_english = true;
    if let Some((language, after)) = rest.strip_prefix("[$-").and_then(|it| it.split_once(']')) {
        // From F400 on they stand for the system's formats, and for other calendars and digits.
        is_english = u16::from_str_radix(language, 16).ok().filter(|&id| id < 0xf400)? & 0x3ff == 9;
        rest = after;
    }
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        rest = match first.to_ascii_lowercase() {
            '"' => {
                let (literal, after) = after.split_once('"')?;
                tokens.extend(literal.chars().map(Token::Literal));
                after
            }
            '\\' => {
                let literal = after.chars().next()?;
                tokens.push(Token::Literal(literal));
                &after[literal.len_utf8()..]
            }
            'a' if is_english && rest.get(..5)?.eq_ignore_ascii_case("am/pm") => {
                tokens.push(Token::AmPm);
                &rest[5..]
            }
            field @ ('y' | 'm' | 'd' | 'h' | 's') => {
                let after = rest.trim_start_matches(|it: char| it.eq_ignore_ascii_case(&field));
                let count = rest.len() - after.len();
                if count > 2 && field != 'y' && !is_english {
                    return None;
                }
                tokens.push(Token::Field(field, count));
                after
            }
            other if other.is_ascii_alphanumeric() || "[];#?@*_%".contains(other) => return None,
            literal => {
                tokens.push(Token::Literal(literal));
                after
            }
        };
    }
    Some(tokens)
}

/// In the notation of `strftime`.
fn pattern(tokens: &[Token]) -> Option<String> {
    let fields: Vec<char> = tokens
        .iter()
        .filter_map(|it| if let Token::Field(field, _) = it { Some(*field) } else { None })
        .collect();
    let has_am_pm = tokens.iter().any(|it| matches!(it, Token::AmPm));
    let (mut pattern, mut index) = (String::new(), 0);
    for token in tokens {
        match *token {
            Token::Literal('%') => pattern += "%%",
            Token::Literal(literal) => pattern.push(literal),
            Token::AmPm => pattern += "%p",
            Token::Field(field, count) => {
                let is_minute = fields[..index].last() == Some(&'h') || fields.get(index + 1) == Some(&'s');
                index += 1;
                pattern += if count == 1 && field != 'y' { "%-" } else { "%" };
                pattern.push(match (field, count) {
                    ('y', ..=2) => 'y',
                    ('y', _) => 'Y',
                    ('m', ..=2) if is_minute => 'M',
                    ('m', ..=2) => 'm',
                    ('m', 3) => 'b',
                    ('m', _) => 'B',
                    ('d', ..=2) => 'd',
                    ('d', 3) => 'a',
                    ('d', _) => 'A',
                    ('h', _) if has_am_pm => 'I',
                    ('h', _) => 'H',
                    _ => 'S',
                });
            }
        }
    }
    (!fields.is_empty()).then_some(pattern)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::tests::seeded;

    fn shown(code: &str, days: f64) -> Option<String> {
        Some(Dates::default().time(days)?.format(&pattern(&tokens(code)?)?).to_string())
    }

    #[test]
    fn a_date_is_shown_as_its_format_says() {
        for (code, expected) in [
            ("DD\\.MM\\.YYYY", "05.03.2024"),
            ("[$-409]mmmm\\ d\\,\\ yyyy;@", "March 5, 2024"),
            ("[$-411]yyyy\"年\"m\"月\"d\"日\"", "2024年3月5日"),
            ("ddd mmm-yy", "Tue Mar-24"),
            ("m/d h:mm AM/PM", "3/5 6:00 PM"),
            ("mm:ss", "00:00"),
        ] {
            assert_eq!(shown(code, 45_356.75).as_deref(), Some(expected));
        }
        for code in ["General", "0.00", "[h]:mm", "[$-407]d. mmmm", "[$-F800]dddd", "ggge\"年\"", "\"days\""]
        {
            assert_eq!(shown(code, 45_356.75), None, "{code}");
        }
    }

    #[test]
    fn a_date_of_another_calendar_is_still_a_date() {
        let formats = [(164, "[$-411]ggge\"年\"m\"月\"d\"日\""), (165, "[Red]0\\ \"my days\"")];
        let dates = Dates { formats: formats.map(|(id, code)| (id, code.into())).into(), ..Dates::default() };
        let stand_ins = BTreeMap::from_iter(dates.stand_ins());
        assert!(stand_ins[&164].starts_with("yyyy") && stand_ins[&31].starts_with("yyyy"));
        assert!(!stand_ins.contains_key(&165));
    }

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn any_format_that_is_taken_can_be_shown(code in "[ymdhsAMP/%\"\\\\ 年-]{1,9}", days in 0.0..2e6) {
            prop_assert!(shown(&code, days).is_none_or(|it| !it.is_empty()));
        }
    }
}
