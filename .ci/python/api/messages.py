"""Messages, through Anthropic's client."""

import random
from typing import Any, Literal

import anthropic
from anthropic.types import Message, ModelInfo, RawMessageStreamEvent
from pydantic import BaseModel, TypeAdapter
from serving import CITY, QUESTIONS, WEATHER, Forecast, Server, encoded, expect, raised


class Wind(BaseModel):
    is_strong: bool


class Outlook(BaseModel):
    """With no range or length, which the client takes out of a schema and then checks all the same."""

    wind: Wind | None
    unit: Literal["c", "f"]


def content(question: str) -> Any:
    if not (data := encoded(question)):
        return question
    # Anthropic has no block for sound, and Bezel reads any file as a document.
    kind, media_type = ("document", "audio/wav") if question.endswith(".wav") else ("image", "image/png")
    return [{"type": kind, "source": {"type": "base64", "media_type": media_type, "data": data}}]


def asking(question: str, **more: Any) -> dict[str, Any]:
    # The client has no parameter for the temperature.
    fields = {"model": "any", "max_tokens": 1024, "extra_body": {"temperature": 0}}
    return {**fields, "messages": [{"role": "user", "content": content(question)}], **more}


def forcing_a_call() -> dict[str, Any]:
    tool = {"name": "Forecast", "input_schema": Forecast.model_json_schema()}
    return {"tools": [tool], "tool_choice": {"type": "tool", "name": "Forecast"}}


def check(server: Server) -> None:
    client, thinking = server.anthropic, {"type": "enabled", "budget_tokens": 512}
    # The client itself takes whatever comes, so its types are asked too.
    expect(ModelInfo.model_validate(client.models.list().data[0].to_dict()).id, "toy")
    events: TypeAdapter[Any] = TypeAdapter(RawMessageStreamEvent)
    for body in (asking("red-top.png", thinking=thinking), asking("Hello!", **forcing_a_call())):
        Message.model_validate(client.messages.create(**body).to_dict())
        for event in client.messages.create(**body, stream=True):
            events.validate_python(event.to_dict())

    body = asking("red-top.png", thinking=thinking)
    with client.messages.stream(**body) as stream:
        expect(stream.get_final_text(), QUESTIONS["red-top.png"])
        message = stream.get_final_message()
    expect([block.type for block in message.content], ["thinking", "text"])
    counted = client.messages.count_tokens(model="any", messages=body["messages"], thinking=body["thinking"])
    expect(counted.input_tokens, message.usage.input_tokens + (message.usage.cache_read_input_tokens or 0))
    body["messages"] += [message.to_param(), {"role": "user", "content": "What colour is it?"}]
    expect(client.messages.create(**body).content[-1].text, "It is red.")

    parsed(server, "red-top.png", random.Random(0))
    tool_round(server, "Hello!", random.Random(0))
    stranger = client.with_options(api_key="wrong")
    raised(anthropic.AuthenticationError, lambda: stranger.messages.create(**asking("Hello!")))


def tool_loop(server: Server) -> None:
    body = asking(WEATHER, tools=[{"name": "get_weather", "input_schema": CITY}])
    with server.anthropic.messages.stream(**body) as stream:
        message = stream.get_final_message()
    [call] = message.content
    assert call.type == "tool_use"
    expect((message.stop_reason, call.name, call.input), ("tool_use", "get_weather", {"city": "Oslo"}))
    result = {"type": "tool_result", "tool_use_id": call.id, "content": "wet"}
    body["messages"] += [message.to_param(), {"role": "user", "content": [result]}]
    expect(server.anthropic.messages.create(**body).content[0].text, "It is wet.")


def whole(server: Server, question: str, _: random.Random) -> None:
    expect(server.anthropic.messages.create(**asking(question)).content[0].text, QUESTIONS[question])


def streamed(server: Server, question: str, _: random.Random) -> None:
    with server.anthropic.messages.stream(**asking(question)) as stream:
        expect("".join(stream.text_stream), QUESTIONS[question])


def parsed(server: Server, question: str, _: random.Random) -> None:
    message = server.anthropic.messages.parse(**asking(question), output_format=Outlook)
    assert isinstance(message.parsed_output, Outlook)


def tool_round(server: Server, question: str, _: random.Random) -> None:
    body = asking(question, **forcing_a_call())
    message = server.anthropic.messages.create(**body)
    [call] = message.content
    Forecast.model_validate(call.input)
    result = {"type": "tool_result", "tool_use_id": call.id, "content": "cold"}
    body["messages"] += [message.to_param(), {"role": "user", "content": [result]}]
    body.update({"tool_choice": {"type": "none"}, "max_tokens": 8})
    message = server.anthropic.messages.create(**body)
    assert message.stop_reason in ("end_turn", "max_tokens")


def malformed(server: Server, question: str, rng: random.Random) -> None:
    faults: list[dict[str, Any]] = [
        {"tool_choice": {"type": "any"}},
        {"stop_sequences": [""]},
        {"tools": [{"type": "web_search_20250305", "name": "web_search"}]},
        {"messages": [{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1"}]}]},
    ]
    body = asking(question, **rng.choice(faults))
    raised(anthropic.BadRequestError, lambda: server.anthropic.messages.create(**body))
