"""Chat completions, through OpenAI's client."""

import json
import random
from typing import Any

import openai
from serving import CITY, QUESTIONS, WEATHER, Forecast, Server, encoded, expect, raised


def content(question: str) -> Any:
    """The question itself, or the attachment that it names."""
    if not (data := encoded(question)):
        return question
    if question.endswith(".wav"):
        return [{"type": "input_audio", "input_audio": {"data": data, "format": "wav"}}]
    return [{"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}]


def asking(question: str, **more: Any) -> dict[str, Any]:
    return {"model": "any", "temperature": 0, "messages": [{"role": "user", "content": content(question)}], **more}


def refused(client: openai.OpenAI, body: dict[str, Any]) -> openai.APIStatusError:
    return raised(openai.APIStatusError, lambda: client.chat.completions.create(**body))


def forcing_a_call() -> dict[str, Any]:
    return {"tools": [openai.pydantic_function_tool(Forecast)], "tool_choice": "required", "parallel_tool_calls": False}


def check(server: Server) -> None:
    create = server.openai.chat.completions.create
    expect(server.openai.models.list().data[0].id, server.openai.models.retrieve("toy").id)

    reply = create(**asking("red-top.png", reasoning_effort="low", logprobs=True, top_logprobs=2, seed=1))
    choice = reply.choices[0]
    expect(choice.message.content, QUESTIONS["red-top.png"])
    assert choice.message.reasoning_content
    expect(b"".join(bytes(token.bytes) for token in choice.logprobs.content).decode(), choice.message.content)
    expect(reply.usage.total_tokens, reply.usage.prompt_tokens + reply.usage.completion_tokens)

    follow_up = asking("red-top.png")
    follow_up["messages"] += [choice.message, {"role": "user", "content": "What colour is it?"}]
    expect(create(**follow_up).choices[0].message.content, "It is red.")

    with server.openai.chat.completions.stream(
        **asking("Hello!", stop="digit", stream_options={"include_usage": True})
    ) as s:
        final = s.get_final_completion()
    expect(final.choices[0].message.content, "Hello! Show me a shape or say a ")
    assert final.usage and final.usage.completion_tokens > 0

    expect([choice.message.content for choice in create(**asking("Hello!", n=2)).choices], [QUESTIONS["Hello!"]] * 2)
    parsed(server, "red-top.png", random.Random(0))
    tool_round(server, "Hello!", random.Random(0))
    with server.openai.chat.completions.stream(**asking("Hello!", **forcing_a_call())) as s:
        [call] = s.get_final_completion().choices[0].message.tool_calls or []
    assert isinstance(call.function.parsed_arguments, Forecast)

    error = refused(server.openai, asking("Hello!", modalities=["audio"]))
    expect((type(error), error.param, error.code), (openai.BadRequestError, "modalities", "unsupported_parameter"))
    expect(type(refused(server.openai.with_options(api_key="wrong"), asking("Hello!"))), openai.AuthenticationError)
    expect(refused(server.openai, asking("Hello!", user=" " * 65_000_000)).status_code, 413)


def whole(server: Server, question: str, _: random.Random) -> None:
    expect(server.openai.chat.completions.create(**asking(question)).choices[0].message.content, QUESTIONS[question])


def streamed(server: Server, question: str, _: random.Random) -> None:
    chunks = server.openai.chat.completions.create(**asking(question, stream=True))
    expect("".join(chunk.choices[0].delta.content or "" for chunk in chunks), QUESTIONS[question])


def parsed(server: Server, question: str, rng: random.Random) -> None:
    body = asking(question, response_format=Forecast, temperature=1, seed=rng.randrange(1000))
    assert isinstance(server.openai.chat.completions.parse(**body).choices[0].message.parsed, Forecast)


def tool_round(server: Server, question: str, _: random.Random) -> None:
    body = asking(question, **forcing_a_call())
    [choice] = server.openai.chat.completions.create(**body).choices
    [call] = choice.message.tool_calls
    expect((choice.finish_reason, call.function.name), ("tool_calls", "Forecast"))
    Forecast.model_validate_json(call.function.arguments)
    body["messages"] += [choice.message, {"role": "tool", "tool_call_id": call.id, "content": "cold"}]
    body.update({"tool_choice": "none", "max_tokens": 8})
    [choice] = server.openai.chat.completions.create(**body).choices
    assert choice.message.content is not None and not choice.message.tool_calls


def malformed(server: Server, question: str, rng: random.Random) -> None:
    broken = [{"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgoAAAAN"}}]
    faults: list[dict[str, Any]] = [
        {"temperature": 9},
        {"messages": "Hi"},
        {"messages": [{"role": "user", "content": broken}]},
        {"logit_bias": {"4000000": 1}},
        {"response_format": {"type": "json_schema", "json_schema": {"name": "set", "schema": {"uniqueItems": True}}}},
        {"tool_choice": "required"},
    ]
    expect(refused(server.openai, asking(question, **rng.choice(faults))).status_code, 400)


def tool_loop(server: Server) -> None:
    body = asking(WEATHER, tools=[{"type": "function", "function": {"name": "get_weather", "parameters": CITY}}])
    with server.openai.chat.completions.stream(**body) as stream:
        message = stream.get_final_completion().choices[0].message
    [call] = message.tool_calls or []
    expect((call.function.name, json.loads(call.function.arguments)), ("get_weather", {"city": "Oslo"}))
    body["messages"] += [message, {"role": "tool", "tool_call_id": call.id, "content": "cold"}]
    expect(server.openai.chat.completions.create(**body).choices[0].message.content, "It is cold.")
