"""Serves the toy on loopback, calls it with OpenAI's client, and soaks it in good, bad and abandoned requests.

Then it caps the server's memory, and sends it many large bodies at once.
"""

import argparse
import base64
import http.client
import json
import os
import random
import re
import resource
import socket
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, Literal

import openai
import pydantic

FIXTURES = Path(__file__).resolve().parents[2] / "tests/fixtures"
KEY = "sesame"
CALLERS = 8
ROUNDS = 10
MOST_GROWTH_MB = 16
MOST_SECONDS = 1200
FLOOD_CALLERS = 32
BODY_BYTES = 64_000_000
# The API's budget for bodies, and as much again for what the allocator keeps of those that are done.
MOST_FLOOD_MB = 2 * 512
# On all writable memory, touched or not, as `ulimit -d` counts it.
FLOOD_CAP_BYTES = 1_500_000_000

QUESTIONS = {
    "Hello!": "Hello! Show me a shape or say a digit.",
    "Thank you.": "You are welcome.",
    "red-top.png": "I see a red shape at the top.",
    "blue-left.png": "I see a blue shape on the left.",
    "green-right.jpg": "I see a green shape on the right.",
    "seven.wav": "I hear the digit seven.",
    "two.wav": "I hear the digit two.",
}


class Place(pydantic.BaseModel):
    city: str = pydantic.Field(min_length=1, max_length=8)


class Forecast(pydantic.BaseModel):
    place: Place | None
    unit: Literal["c", "f"]
    days: int = pydantic.Field(ge=1, le=14)


@cache
def content(question: str) -> Any:
    """The question itself, or the attachment that it names."""
    file = FIXTURES / "media" / question
    if not file.is_file():
        return question
    data = base64.b64encode(file.read_bytes()).decode()
    if file.suffix == ".wav":
        return [{"type": "input_audio", "input_audio": {"data": data, "format": "wav"}}]
    return [{"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}]


def asking(question: str, **more: Any) -> dict[str, Any]:
    return {"model": "any", "temperature": 0, "messages": [{"role": "user", "content": content(question)}], **more}


def expect(got: object, wanted: object) -> None:
    assert got == wanted, f"got {got!r}, wanted {wanted!r}"


def refused(client: openai.OpenAI, body: dict[str, Any]) -> openai.APIStatusError:
    try:
        client.chat.completions.create(**body)
    except openai.APIStatusError as error:
        return error
    raise AssertionError(f"this was answered: {body}")


def forcing_a_call() -> dict[str, Any]:
    return {"tools": [openai.pydantic_function_tool(Forecast)], "tool_choice": "required", "parallel_tool_calls": False}


def check_client(client: openai.OpenAI) -> None:
    create = client.chat.completions.create
    expect([model.id for model in client.models.list()], [client.models.retrieve("toy").id])

    reply = create(**asking("red-top.png", reasoning_effort="low", logprobs=True, top_logprobs=2, seed=1))
    choice = reply.choices[0]
    expect(choice.message.content, QUESTIONS["red-top.png"])
    assert choice.message.reasoning_content
    expect(b"".join(bytes(token.bytes) for token in choice.logprobs.content).decode(), choice.message.content)
    expect(reply.usage.total_tokens, reply.usage.prompt_tokens + reply.usage.completion_tokens)

    follow_up = asking("red-top.png")
    follow_up["messages"] += [choice.message, {"role": "user", "content": "What colour is it?"}]
    expect(create(**follow_up).choices[0].message.content, "It is red.")

    with client.chat.completions.stream(**asking("Hello!", stop="digit", stream_options={"include_usage": True})) as s:
        final = s.get_final_completion()
    expect(final.choices[0].message.content, "Hello! Show me a shape or say a ")
    assert final.usage and final.usage.completion_tokens > 0

    expect([choice.message.content for choice in create(**asking("Hello!", n=2)).choices], [QUESTIONS["Hello!"]] * 2)
    parsed(client, "red-top.png", random.Random(0))
    tool_round(client, "Hello!", random.Random(0))
    with client.chat.completions.stream(**asking("Hello!", **forcing_a_call())) as s:
        [call] = s.get_final_completion().choices[0].message.tool_calls or []
    assert isinstance(call.function.parsed_arguments, Forecast)

    error = refused(client, asking("Hello!", modalities=["audio"]))
    expect((type(error), error.param, error.code), (openai.BadRequestError, "modalities", "unsupported_parameter"))
    expect(type(refused(client.with_options(api_key="wrong"), asking("Hello!"))), openai.AuthenticationError)
    expect(refused(client, asking("Hello!", user=" " * 65_000_000)).status_code, 413)


def whole(client: openai.OpenAI, question: str, _: random.Random) -> None:
    expect(client.chat.completions.create(**asking(question)).choices[0].message.content, QUESTIONS[question])


def streamed(client: openai.OpenAI, question: str, _: random.Random) -> None:
    chunks = client.chat.completions.create(**asking(question, stream=True))
    expect("".join(chunk.choices[0].delta.content or "" for chunk in chunks), QUESTIONS[question])


def parsed(client: openai.OpenAI, question: str, rng: random.Random) -> None:
    body = asking(question, response_format=Forecast, temperature=1, seed=rng.randrange(1000))
    assert isinstance(client.chat.completions.parse(**body).choices[0].message.parsed, Forecast)


def tool_round(client: openai.OpenAI, question: str, _: random.Random) -> None:
    body = asking(question, **forcing_a_call())
    [choice] = client.chat.completions.create(**body).choices
    [call] = choice.message.tool_calls
    expect((choice.finish_reason, call.function.name), ("tool_calls", "Forecast"))
    Forecast.model_validate_json(call.function.arguments)
    body["messages"] += [choice.message, {"role": "tool", "tool_call_id": call.id, "content": "cold"}]
    [choice] = client.chat.completions.create(**body | {"tool_choice": "none", "max_tokens": 8}).choices
    assert choice.message.content is not None and not choice.message.tool_calls


def malformed(client: openai.OpenAI, question: str, rng: random.Random) -> None:
    broken = [{"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgoAAAAN"}}]
    faults: list[dict[str, Any]] = [
        {"temperature": 9},
        {"messages": "Hi"},
        {"messages": [{"role": "user", "content": broken}]},
        {"logit_bias": {"4000000": 1}},
        {"response_format": {"type": "json_schema", "json_schema": {"name": "set", "schema": {"uniqueItems": True}}}},
        {"tool_choice": "required"},
    ]
    expect(refused(client, asking(question, **rng.choice(faults))).status_code, 400)


def dropped(client: openai.OpenAI, question: str, rng: random.Random) -> None:
    """Leaves in mid-body, or in an answer that would otherwise never end and so would fill the queue."""
    body = json.dumps(asking(question, stream=rng.random() < 0.5, logit_bias={"300": 100}))
    head = f"host: localhost\r\nauthorization: Bearer {KEY}\r\ncontent-length: {len(body)}"
    with socket.create_connection((client.base_url.host, client.base_url.port)) as connection:
        sent = rng.choice([len(body), len(body), rng.randrange(len(body))])
        connection.sendall(f"POST /v1/chat/completions HTTP/1.1\r\n{head}\r\n\r\n{body[:sent]}".encode())
        time.sleep(rng.random() * 0.1)


KINDS: dict[Callable[[openai.OpenAI, str, random.Random], None], int] = {
    whole: 7,
    streamed: 7,
    parsed: 1,
    tool_round: 1,
    malformed: 3,
    dropped: 3,
}


def resident_mb(pid: int, field: str = "VmRSS") -> float:
    found = re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) / 1000


def soak(client: openai.OpenAI, pid: int, requests: int) -> None:
    deadline = time.monotonic() + MOST_SECONDS

    def one(seed: int) -> str:
        assert time.monotonic() < deadline, "the soak ran out of time"
        rng = random.Random(seed)
        [kind] = rng.choices(list(KINDS), list(KINDS.values()))
        kind(client, rng.choice(list(QUESTIONS)), rng)
        return kind.__name__

    done: Counter[str] = Counter()
    memory = []
    with ThreadPoolExecutor(CALLERS) as pool:
        for first in range(ROUNDS):
            done.update(pool.map(one, range(first, requests, ROUNDS)))
            memory.append(resident_mb(pid))
    print(f"{done.total()} requests: {dict(done)}")
    print("resident MB after each round:", *(f"{mb:.0f}" for mb in memory))
    # The early rounds fill the caches and the allocator's pools.
    growth = min(memory[-3:]) - max(memory[:3])
    assert growth < MOST_GROWTH_MB, f"memory grew by {growth:.0f} MB"


def filled(start: str, item: str, end: str, length: int = BODY_BYTES) -> bytes:
    return (start + item * ((length - len(start) - len(end)) // len(item)) + end).encode()


def flood(client: openai.OpenAI, pid: int) -> None:
    hello = json.dumps(asking("Hello!")).removesuffix("}")
    picture = '{"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,'
    kinds: dict[str, tuple[Callable[[], bytes], int]] = {
        "numbers": (lambda: filled(hello + ',"x":[', "0,", "0]}"), 413),
        "objects": (lambda: filled(hello + ',"x":[', '{"":0},', "0]}"), 413),
        "numbers within the limit": (lambda: filled(hello + ',"x":[', "0,", "0]}", 1_990_000), 200),
        "objects within the limit": (lambda: filled(hello + ',"x":[', '{"":0},', "0]}", 870_000), 200),
        "a label": (lambda: filled(hello + ',"user":"', "a", '"}'), 200),
        "a picture": (lambda: filled(picture, "AAAA", '"}}]}]}'), 400),
    }

    def post(body: bytes) -> int:
        connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port, timeout=MOST_SECONDS)
        connection.request("POST", "/v1/chat/completions", body, {"Authorization": f"Bearer {KEY}"})
        with connection.getresponse() as response:
            return response.status

    resource.prlimit(pid, resource.RLIMIT_DATA, (FLOOD_CAP_BYTES, FLOOD_CAP_BYTES))
    idle = resident_mb(pid)
    for name, (body, status) in kinds.items():
        # This starts the peak anew.
        Path(f"/proc/{pid}/clear_refs").write_text("5")
        with ThreadPoolExecutor(FLOOD_CALLERS) as pool:
            expect(set(pool.map(post, [body()] * FLOOD_CALLERS)), {status})
        growth = resident_mb(pid, "VmHWM") - idle
        print(f"{FLOOD_CALLERS} bodies of {name}: a peak of {growth:.0f} MB over idle")
        assert growth < MOST_FLOOD_MB
    whole(client, "Hello!", random.Random(0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", required=True)
    parser.add_argument("--requests", type=int, default=2000)
    args = parser.parse_args()

    os.environ["no_proxy"] = "127.0.0.1"
    command = [args.bin, "serve", "--model", str(FIXTURES / "checkpoints/toy"), "--port", "0", "--api-key", KEY]
    with (
        tempfile.TemporaryDirectory() as home,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={**os.environ, "BEZEL_HOME": home}) as server,
    ):
        try:
            assert server.stdout
            url = server.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:"), "the server did not start"
            client = openai.OpenAI(base_url=url, api_key=KEY, max_retries=0, timeout=120)
            check_client(client)
            soak(client, server.pid, args.requests)
            flood(client, server.pid)
        finally:
            server.kill()
    print("api: 3 passed, 0 failed")


if __name__ == "__main__":
    main()
