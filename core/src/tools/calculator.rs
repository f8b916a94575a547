//! The built-in tool. It reads no file and reaches no network, so it needs no approval.

use std::thread;
use std::time::{Duration, Instant};

use bezel_engine::{Cancel, Tool};
use fend_core::Interrupt;
use jiff::civil::Date;
use serde_json::{Map, Value, json};

const LONGEST_EXPRESSION: usize = 500;
const TIME_LIMIT: Duration = Duration::from_secs(5);
/// fend recurses for each bracket, through many large frames.
const STACK_BYTES: usize = 64 << 20;
/// These define variables and functions, with which an expression could recurse until the stack ends.
const DEFINERS: [char; 5] = ['=', ':', ';', '\\', 'λ'];

pub(super) fn declaration() -> Tool {
    let description = "Works out arithmetic, converts units and counts with dates, exactly. Examples: \
        sqrt(2) * 3^4, 15% of 80, 5 ft to cm, 70 °F to °C, today + 90 days, @2031-03-01 - today. No currencies.";
    let expression =
        json!({ "type": "string", "description": "One expression. Write a date as @YYYY-MM-DD." });
    let parameters =
        json!({ "type": "object", "properties": { "expression": expression }, "required": ["expression"] });
    Tool::new("calculate", description, parameters)
}

pub(super) fn run(arguments: &Map<String, Value>, cancel: &Cancel) -> Result<String, String> {
    let expression = arguments.get("expression").and_then(Value::as_str).ok_or("Give an expression.")?;
    calculate(expression, jiff::ZonedDateTime::now().date(), cancel)
}

struct Limit<'a> {
    cancel: &'a Cancel,
    deadline: Instant,
}

impl Interrupt for Limit<'_> {
    fn should_interrupt(&self) -> bool {
        self.cancel.is_cancelled() || Instant::now() > self.deadline
    }
}

fn calculate(expression: &str, today: Date, cancel: &Cancel) -> Result<String, String> {
    if expression.len() > LONGEST_EXPRESSION {
        return Err(format!("An expression has at most {LONGEST_EXPRESSION} characters."));
    }
    if expression.contains(DEFINERS) {
        return Err("Give one expression, with no variables, equations or functions of your own.".into());
    }
    // fend has no clock, and cannot take one date from another.
    let expression = expression.replace("@today", "today").replace("today", &format!("@{today}"));
    let expression = with_days_between(&expression).unwrap_or(expression);

    let limit = Limit { cancel, deadline: Instant::now() + TIME_LIMIT };
    let evaluate = || fend_core::evaluate_with_interrupt(&expression, &mut fend_core::Context::new(), &limit);
    let outcome = thread::scope(|scope| {
        thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, evaluate).ok()?.join().ok()
    });
    match outcome {
        Some(Ok(result)) => Ok(result.get_main_result().to_owned()),
        Some(Err(_)) if limit.should_interrupt() => Err("That takes too long to work out.".into()),
        Some(Err(cause)) => Err(cause),
        None => Err("That cannot be worked out.".into()),
    }
}

/// With its first two dates replaced by their difference, if a minus is all that stands between them.
fn with_days_between(expression: &str) -> Option<String> {
    fn date_at_start(text: &str) -> Option<(Date, &str)> {
        let (date, rest) = text.split_at_checked("YYYY-MM-DD".len())?;
        Some((date.parse().ok()?, rest))
    }
    let (before, rest) = expression.split_once('@')?;
    let (later, rest) = date_at_start(rest)?;
    let (earlier, after) =
        date_at_start(rest.trim_start().strip_prefix('-')?.trim_start().strip_prefix('@')?)?;
    Some(format!("{before}({} days){after}", later.since(earlier).ok()?.get_days()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(expression: &str) -> Result<String, String> {
        calculate(expression, jiff::civil::date(2031, 2, 1), &Cancel::new())
    }

    #[test]
    fn it_knows_numbers_units_and_dates() {
        for (expression, result) in [
            ("0.1 + 0.2", "0.3"),
            ("15% of 80", "12"),
            ("5 ft to cm", "152.4 cm"),
            ("212 °F to °C", "100 °C"),
            ("today + 28 days", "Saturday, 1 March 2031"),
            ("@2031-03-01 - today", "28 days"),
            ("(@2031-03-01 - @2031-02-01) to weeks", "4 weeks"),
        ] {
            assert_eq!(outcome(expression).as_deref(), Ok(result), "{expression}");
        }
    }

    #[test]
    fn what_has_no_answer_or_no_end_is_an_error() {
        for expression in ["1/0", "5 kg to m", "1 USD to EUR", "f = x: f x; f 1", r"(\x.x x)(\x.x x)"] {
            assert!(outcome(expression).is_err(), "{expression}");
        }
        assert!(outcome(&"1+".repeat(300)).unwrap_err().contains("at most 500"));
        assert_eq!(outcome(&format!("{}1{}", "(".repeat(249), ")".repeat(249))).as_deref(), Ok("1"));

        let stopped = Cancel::new();
        stopped.cancel();
        assert!(calculate("10^10^10", Date::ZERO, &stopped).unwrap_err().contains("too long"));
    }
}
