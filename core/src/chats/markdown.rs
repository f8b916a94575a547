//! A chat as a Markdown document.

use super::{Message, Part};
use crate::sources::{Check, Passage};

pub(crate) fn document(title: &str, messages: &[Message]) -> String {
    let mut blocks = vec![format!("# {}", escape(title))];
    for Message { text, parts, attachments, answer, .. } in messages {
        blocks.push(format!("## {}", answer.as_ref().map_or("You".into(), |answer| escape(&answer.model))));
        blocks.extend(attachments.iter().map(|attached| format!("*Attached: {}*", escape(&attached.name))));
        match answer {
            Some(_) => blocks.extend(parts.iter().map(part_block)),
            None => blocks.push(prose(text)),
        }
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

/// What a tool or a file said is fenced, so that no viewer takes it for Markdown or HTML.
fn part_block(part: &Part) -> String {
    match part {
        Part::Thought { text } if text.trim().is_empty() => String::new(),
        Part::Thought { text } => format!("> **Thought**\n>\n> {}", text.trim().replace('\n', "\n> ")),
        Part::Text { text } => prose(text),
        Part::ToolCall { name, arguments, .. } => {
            format!("**Tool call:** {}\n\n{}", escape(name), fenced("json", arguments))
        }
        Part::ToolResult { text, is_error, .. } => {
            format!("**Tool {}**\n\n{}", if *is_error { "error" } else { "result" }, fenced("text", text))
        }
        Part::Sources { sources } if sources.is_empty() => "**Sources:** none found".to_owned(),
        Part::Sources { sources } => {
            format!("**Sources**\n\n{}", sources.iter().map(passage_block).collect::<Vec<_>>().join("\n\n"))
        }
        Part::Notice { text } => format!("*{}*", escape(text)),
        Part::Note { .. } | Part::Cells { .. } => String::new(),
        Part::Checks { checks } => checks
            .iter()
            .filter_map(Check::sentence)
            .map(|it| format!("- {}\n", escape(&it)))
            .collect::<String>()
            .trim_end()
            .into(),
    }
}

fn passage_block(passage: &Passage) -> String {
    format!("\\[{}\\] {}\n\n{}", passage.number, escape(&passage.place()), fenced("text", &passage.text))
}

fn prose(text: &str) -> String {
    // An answer that was cut off inside code would swallow the rest of the document.
    let fences = text.lines().filter(|line| line.starts_with("```")).count();
    format!("{}{}", text.trim_end(), if fences % 2 == 1 { "\n```" } else { "" })
}

/// The fence is longer than any run of backticks inside it.
pub(crate) fn fenced(language: &str, text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// As plain text on one line.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if "\\`*_[]<>".contains(character) {
            escaped.push('\\');
        }
        escaped.push(if character.is_control() { ' ' } else { character });
    }
    escaped
}
