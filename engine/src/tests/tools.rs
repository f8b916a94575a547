//! Calls and rounds, from random weights.

use serde_json::{Map, Value, json};

use super::schemas::{assert_fits, schema};
use crate::testing::{answer, greedy, load, on_cpu, vocabulary};
use crate::{
    Cancel, Completion, Draft, Event, Finish, LoadOptions, Message, Part, Quantize, Request, Tool, ToolCall,
    ToolChoice,
};

fn request(tool_choice: ToolChoice, seed: u64) -> Request {
    let tools = vec![Tool::new("weather", "", schema()), Tool::new("now", "", Value::Null)];
    let messages = vec![Message::user("Weather?", [])];
    Request { tools, tool_choice, seed: Some(seed), max_tokens: Some(300), ..Request::new(messages) }
}

/// Greedy, and drawn to these control tokens.
fn favouring(model: &str, tokens: &[(&str, f32)], request: Request) -> Request {
    let vocabulary = vocabulary(model);
    let logit_bias = tokens.iter().map(|&(text, bias)| (vocabulary.control(text).unwrap(), bias)).collect();
    Request { logit_bias, sampling: greedy(&[], 0).sampling, ..request }
}

#[test]
fn a_forced_call_fits_its_schema() {
    let engine = load("edge", &LoadOptions { draft: Draft::Lookup, ..on_cpu(Quantize::Auto) });
    for seed in 0..3 {
        let named = answer(&engine, request(ToolChoice::Named("weather".into()), seed));
        let [call] = &named.tool_calls[..] else { panic!("{named:?}") };
        assert_eq!(
            (named.finish, named.text.as_str(), call.name.as_str()),
            (Finish::ToolCalls, "", "weather")
        );
        assert_fits(&json!(call.arguments));
    }
}

#[test]
fn a_turn_has_several_calls_unless_one_is_asked_for_and_ends_before_its_limit() {
    let engine = load("edge", &LoadOptions { draft: Draft::Lookup, ..on_cpu(Quantize::Auto) });
    let tools = vec![Tool::new("now", "", Value::Null)];
    let eager =
        favouring("edge", &[("<|tool_call>", 100.0)], Request { tools, ..request(ToolChoice::Required, 0) });
    let (mut calls, mut done) = (Vec::new(), Completion::default());
    for event in engine.generate(Request { max_tokens: Some(100), ..eager.clone() }, &Cancel::new()) {
        match event {
            Event::ToolCall(call) => calls.push(call),
            Event::Done(completion) => done = completion,
            _ => {}
        }
    }
    assert!(calls.len() > 1 && calls[0].id != calls[1].id);
    assert_eq!((done.finish, done.tool_calls), (Finish::ToolCalls, calls));
    assert_eq!(answer(&engine, Request { single_tool_call: true, ..eager.clone() }).tool_calls.len(), 1);

    let cut = answer(&engine, Request { max_tokens: Some(3), ..eager });
    assert_eq!((cut.finish, cut.tool_calls.len()), (Finish::Length, 0));
}

#[test]
fn malformed_calls_do_not_go_on_for_ever_and_none_begins_unless_it_may() {
    let engine = load("edge", &on_cpu(Quantize::Auto));
    let eager = |choice| favouring("edge", &[("<|tool_call>", 100.0)], request(choice, 0));
    let events: Vec<_> = engine.generate(eager(ToolChoice::Auto), &Cancel::new()).collect();
    assert_eq!(events.iter().filter(|event| matches!(event, Event::MalformedCall(_))).count(), 32);
    assert!(matches!(events.last(), Some(Event::Done(done)) if done.finish == Finish::Stop));

    let tokens = answer(&engine, Request { max_tokens: Some(5), ..eager(ToolChoice::None) }).tokens;
    assert!(!tokens.contains(&vocabulary("edge").control("<|tool_call>").unwrap()));
}

#[test]
fn the_model_stops_where_it_would_invent_a_result() {
    let request = request(ToolChoice::Required, 0);
    let done = answer(
        &load("edge", &on_cpu(Quantize::Auto)),
        favouring("edge", &[("<|tool_response>", 100.0)], request),
    );
    assert_eq!((done.finish, done.tool_calls.len()), (Finish::ToolCalls, 1));
    assert_eq!(done.tokens.last().copied(), vocabulary("edge").control("<|tool_response>"));
}

#[test]
fn a_round_reads_only_its_results() {
    for model in ["edge", "unified"] {
        let engine = load(model, &on_cpu(Quantize::Auto));
        let mut request = request(ToolChoice::Named("weather".into()), 1);
        for _ in 0..2 {
            let first = answer(&engine, request.clone());
            let result = Message::tool_result(&first.tool_calls[0].id, vec![Part::Text("cold".into())]);
            request.messages.extend([Message::assistant("").with_tool_calls(first.tool_calls), result]);
            let second = answer(&engine, Request { max_tokens: Some(1), ..request.clone() });
            // The last token was chosen, and never read.
            assert_eq!(second.reused_tokens, first.prompt_tokens.len() + first.tokens.len() - 1, "{model}");
        }
    }
}

#[test]
fn an_answer_in_the_thought_that_follows_a_result_is_the_answer() {
    let engine = load("edge", &on_cpu(Quantize::Auto));
    let call = Message::assistant("").with_tool_calls(vec![ToolCall::new("1", "now", Map::new())]);
    let mut request = Request { think: true, ..request(ToolChoice::Auto, 0) };
    request.messages.extend([call, Message::tool_result("1", Vec::new())]);
    // One word, which the penalty then leaves behind the stop token.
    request = favouring("edge", &[("<turn|>", 60.0)], request);
    request.logit_bias.push((vocabulary("edge").encode(" the").unwrap()[0], 100.0));
    request.penalties.presence = 100.0;
    let done = answer(&engine, request);
    assert_eq!((done.finish, done.text.as_str(), done.thought.as_str()), (Finish::Stop, " the", ""));
}
