//! A chat as a Markdown document.

use super::Message;

pub(crate) fn document(title: &str, messages: &[Message]) -> String {
    let mut blocks = vec![format!("# {}", escape(title))];
    for Message { text, attachments, answer, .. } in messages {
        blocks.push(format!("## {}", answer.as_ref().map_or("You".into(), |answer| escape(&answer.model))));
        blocks.extend(attachments.iter().map(|attached| format!("*Attached: {}*", escape(&attached.name))));
        if let Some(thought) = answer.as_ref().map(|answer| answer.thought.trim()).filter(|it| !it.is_empty())
        {
            blocks.push(format!("> **Thought**\n>\n> {}", thought.replace('\n', "\n> ")));
        }
        if !text.trim().is_empty() {
            // An answer that was cut off inside code would swallow the rest of the document.
            let fences = text.lines().filter(|line| line.starts_with("```")).count();
            blocks.push(format!("{}{}", text.trim_end(), if fences % 2 == 1 { "\n```" } else { "" }));
        }
    }
    blocks.join("\n\n") + "\n"
}

fn escape(text: &str) -> String {
    let escaped = |c| "\\`*_[]<>".contains(c).then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escaped).collect()
}
