"""Responses, through OpenAI's client."""

import json
import random
from typing import Any

import chat
import openai
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import TypeAdapter
from serving import CITY, QUESTIONS, WEATHER, Forecast, Server, encoded, expect, raised


def content(question: str) -> Any:
    if not (data := encoded(question)):
        return question
    if question.endswith(".wav"):
        return chat.content(question)
    return [{"type": "input_image", "image_url": f"data:image/png;base64,{data}", "detail": "auto"}]


def asking(question: str, **more: Any) -> dict[str, Any]:
    return {"model": "any", "temperature": 0, "input": [{"role": "user", "content": content(question)}], **more}


def forcing_a_call() -> dict[str, Any]:
    tool = {"type": "function", "name": "Forecast", "parameters": Forecast.model_json_schema(), "strict": True}
    return {"tools": [tool], "tool_choice": "required", "parallel_tool_calls": False}


def check(server: Server) -> None:
    # The client itself takes whatever comes, so its types are asked too.
    events: TypeAdapter[Any] = TypeAdapter(ResponseStreamEvent)
    for body in (asking("red-top.png", reasoning={"effort": "low"}), asking("Hello!", **forcing_a_call())):
        Response.model_validate(server.openai.responses.create(**body).to_dict())
        for event in server.openai.responses.create(**body, stream=True):
            events.validate_python(event.to_dict())

    body = asking("red-top.png", reasoning={"effort": "low"}, top_logprobs=2)
    with server.openai.responses.stream(**body) as stream:
        response = stream.get_final_response()
    expect([item.type for item in response.output], ["reasoning", "message"])
    expect(response.output_text, QUESTIONS["red-top.png"])
    body["input"] += [*response.output, {"role": "user", "content": "What colour is it?"}]
    response = server.openai.responses.create(**body)
    expect("".join(token.token for token in response.output[-1].content[0].logprobs), "It is red.")

    with server.openai.responses.stream(**asking("Hello!"), text_format=Forecast) as typed:
        assert isinstance(typed.get_final_response().output_parsed, Forecast)
    parsed(server, "red-top.png", random.Random(0))
    tool_round(server, "Hello!", random.Random(0))

    again = asking("Hello!", previous_response_id=response.id)
    error = raised(openai.BadRequestError, lambda: server.openai.responses.create(**again))
    expect((error.param, "keeps no state" in error.message), ("previous_response_id", True))


def tool_loop(server: Server) -> None:
    body = asking(WEATHER, tools=[{"type": "function", "name": "get_weather", "parameters": CITY, "strict": False}])
    with server.openai.responses.stream(**body) as stream:
        [call] = stream.get_final_response().output
    assert call.type == "function_call"
    expect((call.name, json.loads(call.arguments)), ("get_weather", {"city": "Oslo"}))
    body["input"] += [call, {"type": "function_call_output", "call_id": call.call_id, "output": "warm"}]
    expect(server.openai.responses.create(**body).output_text, "It is warm.")


def whole(server: Server, question: str, _: random.Random) -> None:
    expect(server.openai.responses.create(**asking(question)).output_text, QUESTIONS[question])


def streamed(server: Server, question: str, _: random.Random) -> None:
    events = server.openai.responses.create(**asking(question, stream=True))
    expect("".join(it.delta for it in events if it.type == "response.output_text.delta"), QUESTIONS[question])


def parsed(server: Server, question: str, _: random.Random) -> None:
    assert isinstance(server.openai.responses.parse(**asking(question), text_format=Forecast).output_parsed, Forecast)


def tool_round(server: Server, question: str, _: random.Random) -> None:
    body = asking(question, **forcing_a_call())
    [call] = server.openai.responses.create(**body).output
    Forecast.model_validate_json(call.arguments)
    body["input"] += [call, {"type": "function_call_output", "call_id": call.call_id, "output": "cold"}]
    body.update({"tool_choice": "none", "max_output_tokens": 8})
    response = server.openai.responses.create(**body)
    assert response.usage.output_tokens and all(item.type != "function_call" for item in response.output)


def malformed(server: Server, question: str, rng: random.Random) -> None:
    faults: list[dict[str, Any]] = [
        {"previous_response_id": "resp_1"},
        {"tools": [{"type": "web_search"}]},
        {"input": [{"type": "function_call_output", "call_id": "1", "output": "cold"}]},
        {"text": {"format": {"type": "json_schema", "name": "set", "schema": {"uniqueItems": True}}}},
    ]
    raised(openai.BadRequestError, lambda: server.openai.responses.create(**asking(question, **rng.choice(faults))))
