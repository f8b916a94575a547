use std::sync::Arc;

use serde_json::{Map, json};

use super::tools_in_words::in_words;
use super::*;
use crate::models::ModelSpec;
use crate::testing::{checkpoint, media};
use crate::{Message, Part, Request, Tool, ToolCall};

fn builder(name: &str) -> PromptBuilder {
    PromptBuilder::new(Arc::new(ModelSpec::new(checkpoint(name)).unwrap())).unwrap()
}

fn calling(text: &str, ids: &[&str]) -> Message {
    Message::assistant(text)
        .with_tool_calls(ids.iter().map(|&id| ToolCall::new(id, id, Map::new())).collect())
}

fn result(id: &str, text: &str) -> Message {
    Message::tool_result(id, vec![Part::Text(text.into())])
}

#[track_caller]
fn assert_prompt(builder: &PromptBuilder, request: &Request, expected: &str) {
    let ids = builder.build(request).unwrap().ids;
    let spelt: String = ids.iter().map(|&id| builder.vocabulary.spell(id)).collect();
    let expected = expected.replace('§', "<|\"|>");
    assert_eq!((&spelt, ids), (&expected, builder.vocabulary.encode_marked_up(&expected)));
}

#[test]
fn tools_are_declared_after_the_system_text_and_only_the_larger_sizes_get_an_empty_thought() {
    let tools = vec![Tool::new("f", "Does.", json!(null))];
    let request =
        Request { tools, ..Request::new(vec![Message::system(" Be brief."), Message::user("q", [])]) };
    let prompt = "<bos><|turn>system\nBe brief.<|tool>declaration:f{description:§Does.§}<tool|><turn|>\n\
                  <|turn>user\nq<turn|>\n<|turn>model\n";
    assert_prompt(&builder("edge"), &request, prompt);
    assert_prompt(&builder("unified"), &request, &format!("{prompt}<|channel>thought\n<channel|>"));
}

/// No header follows a result, and so nothing is taken off the prompt's end for one.
#[test]
fn a_round_stays_in_the_models_turn_with_its_results_in_the_order_of_the_calls() {
    let answer = calling("So.", &["a", "b", "c"]).with_thought("Hm.");
    let mut request = Request::new(vec![Message::user("q", []), answer, result("b", "2"), result("a", "1")]);
    let round = "So.<|tool_call>call:a{}<tool_call|><|tool_call>call:b{}<tool_call|><|tool_call>call:c{}<tool_call|>\
                 <|tool_response>response:a{value:§1§}<tool_response|><|tool_response>response:b{value:§2§}<tool_response|>\
                 <|tool_response>response:c{value:§cancelled§}<tool_response|>";
    let (builder, question) = (builder("unified"), "<|turn>user\nq<turn|>\n<|turn>model\n");
    let thought = "<|channel>thought\nHm.\n<channel|>";
    assert_prompt(&builder, &request, &format!("<bos>{question}{thought}{round}"));

    request.think = true;
    let start = format!("<bos><|turn>system\n<|think|>\n<turn|>\n{question}");
    assert_prompt(&builder, &request, &format!("{start}{thought}{round}<|channel>thought\n"));

    request.messages.extend([Message::assistant("Done."), Message::user("q", [])]);
    assert_prompt(&builder, &request, &format!("{start}{round}Done.<turn|>\n{question}"));
}

#[test]
fn no_declaration_call_or_result_can_spell_a_control_token() {
    let builder = builder("edge");
    let controls = |text: &str| {
        let fields = Map::from_iter([(format!("{text}:"), json!([text]))]);
        let schema = json!({ "properties": { format!("{text}:"): { "description": text, "enum": [text] } } });
        let call = ToolCall::new("1", text, fields.clone());
        let answer = Message::assistant("").with_thought(text).with_tool_calls(vec![call.clone(), call]);
        let messages = vec![
            Message::user(text, []),
            answer,
            result("1", text),
            Message::structured_tool_result("1", fields),
        ];
        let request = Request { tools: vec![Tool::new(text, text, schema)], ..Request::new(messages) };
        let ids = builder.build(&request).unwrap().ids;
        ids.into_iter().filter(|&id| builder.vocabulary.is_control(id)).collect::<Vec<_>>()
    };
    for control in builder.vocabulary.control_texts() {
        assert_eq!(controls(control), controls("a"), "{control}");
    }
}

#[test]
fn a_picture_follows_its_result() {
    let builder = builder("edge");
    let parts = vec![Part::Attachment(media("red-top.png")), Part::Text("see".into())];
    let messages = vec![Message::user("q", []), calling("", &["a"]), Message::tool_result("a", parts)];
    let prompt = builder.build(&Request::new(messages)).unwrap();
    let before = &prompt.ids[..prompt.blocks[0].positions.start];
    assert!(before.ends_with(&builder.vocabulary.encode_marked_up("see<|\"|>}<tool_response|><|image>")));
}

#[test]
fn a_result_that_no_call_waits_for_is_refused() {
    let builder = builder("edge");
    for after in [vec![], vec![calling("", &["b"])], vec![calling("", &["a"]), result("a", "1")]] {
        let messages = [vec![Message::user("q", [])], after, vec![result("a", "2")]].concat();
        let error = builder.build(&Request::new(messages.clone())).unwrap_err().to_string();
        assert!(error.starts_with(&format!("message {} is a tool's result", messages.len())), "{error}");
    }
}

#[test]
fn a_model_with_no_syntax_for_tools_is_told_in_words() {
    let messages = vec![Message::user("q", []), calling("", &["f"]), result("f", "cold")];
    let request = Request { tools: vec![Tool::new("f", "Does.", json!(null))], ..Request::new(messages) };
    let texts: Vec<String> =
        in_words(&request).unwrap().messages.iter().map(|it| it.texts().collect()).collect();
    assert!(texts[0].contains("f: Does."));
    assert_eq!(texts[1..], ["q", r#"{"name": "f", "arguments": {}}"#, "The result of f: cold\n"]);
}
