"""Every route and field of the local API."""

import base64
import json
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

from machine import FIXTURES, PATIENCE_S, Machine
from recording import Recording

KEY = "sesame"
CHAT = "/v1/chat/completions"
# What 0.1.0 refused, and a later release may answer.
NOW_ANSWERED = {"unknown field"}


def encoded(name: str) -> str:
    return base64.b64encode((FIXTURES / "media" / name).read_bytes()).decode()


def asking(*parts: Any, **fields: Any) -> dict[str, Any]:
    return {"model": "any", "messages": [{"role": "user", "content": list(parts)}], "temperature": 0, **fields}


def bodies() -> dict[str, Any]:
    url = f"data:image/png;base64,{encoded('red-top.png')}"
    picture = {"type": "image_url", "image_url": {"url": url}}
    sound = {"type": "input_audio", "input_audio": {"data": encoded("seven.wav"), "format": "wav"}}
    turns = [{"role": role, "content": "Hi"} for role in ("system", "developer", "user", "assistant", "user")]
    return {
        "picture": asking(picture, {"type": "text", "text": "What do you see?"}),
        "detail": asking({"type": "image_url", "image_url": {"url": url, "detail": "low"}}, max_tokens=1),
        "sound": asking(sound),
        "roles": asking(messages=turns, max_completion_tokens=1, logit_bias={"300": 100}),
        "sampling": asking(picture, temperature=0.5, top_k=1, top_p=0.9, seed=-1),
        "stop": asking(picture, stop="red"),
        "stops": asking(picture, stop=["shape", "top"]),
        "logprobs": asking(picture, logprobs=True, top_logprobs=1, max_tokens=2),
        "effort": asking(picture, reasoning_effort="high"),
        "thinking": asking(picture, chat_template_kwargs={"enable_thinking": True}),
        "idle fields": asking(picture, n=1, presence_penalty=0, tools=[], response_format={"type": "text"}, user="me"),
        "stream": asking(picture, stream=True, stream_options={"include_usage": True}, reasoning_effort="low"),
        "bad value": asking(picture, temperature=3),
        "unknown field": asking(picture, no_such_field=1),
        "too long": asking({"type": "text", "text": "red top " * 600}),
        "no object": [],
    }


def read_stream(text: str) -> dict[str, Any]:
    """How the text is cut into chunks is no promise."""
    *lines, last = (line.removeprefix("data: ") for line in text.splitlines() if line.startswith("data: "))
    chunks = [json.loads(line) for line in lines]
    deltas = [choice["delta"] for chunk in chunks for choice in chunk["choices"]]
    texts = {key: "".join(delta.get(key, "") for delta in deltas) for key in ("content", "reasoning_content")}
    return {"first": chunks[0], **texts, "ending": chunks[-2:], "last": last}


def send(url: str, method: str, path: str, body: Any = None, **headers: str) -> dict[str, Any]:
    connection = HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE_S)
    headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json", **headers}
    connection.request(method, path, None if body is None else json.dumps(body), headers)
    response = connection.getresponse()
    kind, text = response.headers.get_content_type(), response.read().decode()
    content = read_stream(text) if kind == "text/event-stream" else json.loads(text)
    return {"status": response.status, "type": kind, "body": content}


def replay(machine: Machine, recording: Recording) -> None:
    serve = ["bezel-cli", "serve", "--model", "checkpoints/toy", "--backend", "cpu", "--port", "0"]
    with machine.running(*serve, "--host", "127.0.0.1", "--api-key", KEY, "--context", "512") as server:
        url = server.stdout.readline().strip()
        for name, body in bodies().items():
            reply = send(url, "POST", CHAT, body)
            if name in NOW_ANSWERED and reply["status"] == 200:
                recording.waive(name)
            else:
                recording.hold(name, reply, {"id"})
        for path in ("/v1/models", "/v1/models/toy", "/v1/no-such-route", CHAT):
            recording.hold(f"GET {path}", send(url, "GET", path))
        recording.hold("wrong key", send(url, "GET", "/v1/models", Authorization="Bearer wrong"))
        recording.hold("web page", send(url, "GET", "/v1/models", Origin="https://example.com"))
    with machine.running(*serve, BEZEL_API_KEY="another") as server:
        recording.hold("BEZEL_API_KEY", send(server.stdout.readline().strip(), "GET", "/v1/models"))
