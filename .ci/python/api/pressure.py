"""A soak in good, bad and abandoned requests of every dialect, and a flood of large bodies under a cap on memory."""

import http.client
import json
import random
import re
import resource
import socket
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import chat
import completions
import messages
import responses
import transcriptions
from serving import KEY, QUESTIONS, Server, expect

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


def dropped(server: Server, question: str, rng: random.Random) -> None:
    """Leaves in mid-body, or in an answer that would otherwise never end and so would fill the queue."""
    path, fields = rng.choice(
        [
            ("chat/completions", chat.asking(question)),
            ("responses", responses.asking(question)),
            ("messages", {"messages": [{"role": "user", "content": messages.content(question)}]}),
            ("completions", {"prompt": question, "max_tokens": 1_000_000}),
        ]
    )
    body = json.dumps(fields | {"stream": rng.random() < 0.5, "logit_bias": {"300": 100}})
    head = f"host: localhost\r\nauthorization: Bearer {KEY}\r\ncontent-length: {len(body)}"
    with socket.create_connection((server.openai.base_url.host, server.openai.base_url.port)) as connection:
        sent = rng.choice([len(body), len(body), rng.randrange(len(body))])
        connection.sendall(f"POST /v1/{path} HTTP/1.1\r\n{head}\r\n\r\n{body[:sent]}".encode())
        time.sleep(rng.random() * 0.1)


KINDS: dict[Callable[[Server, str, random.Random], None], int] = {
    **dict.fromkeys([chat.whole, chat.streamed], 4),
    **dict.fromkeys([responses.whole, responses.streamed, messages.whole, messages.streamed], 3),
    **dict.fromkeys([chat.parsed, responses.parsed, messages.parsed], 1),
    **dict.fromkeys([chat.tool_round, responses.tool_round, messages.tool_round], 1),
    **dict.fromkeys([chat.malformed, responses.malformed, messages.malformed], 2),
    **dict.fromkeys([completions.continued, transcriptions.transcribed], 2),
    dropped: 6,
}


def resident_mb(pid: int, field: str = "VmRSS") -> float:
    found = re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) / 1000


def soak(server: Server, requests: int) -> None:
    deadline = time.monotonic() + MOST_SECONDS

    def one(seed: int) -> str:
        assert time.monotonic() < deadline, "the soak ran out of time"
        rng = random.Random(seed)
        [kind] = rng.choices(list(KINDS), list(KINDS.values()))
        kind(server, rng.choice(list(QUESTIONS)), rng)
        return f"{kind.__module__}.{kind.__name__}"

    done: Counter[str] = Counter()
    memory = []
    with ThreadPoolExecutor(CALLERS) as pool:
        for first in range(ROUNDS):
            done.update(pool.map(one, range(first, requests, ROUNDS)))
            memory.append(resident_mb(server.pid))
    print(f"{done.total()} requests: {dict(sorted(done.items()))}")
    print("resident MB after each round:", *(f"{mb:.0f}" for mb in memory))
    # The early rounds fill the caches and the allocator's pools.
    growth = min(memory[-3:]) - max(memory[:3])
    assert growth < MOST_GROWTH_MB, f"memory grew by {growth:.0f} MB"


def filled(start: str, item: str, end: str, length: int = BODY_BYTES) -> bytes:
    return (start + item * ((length - len(start) - len(end)) // len(item)) + end).encode()


def flood(server: Server) -> None:
    hello = json.dumps(chat.asking("Hello!")).removesuffix("}")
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
        connection = http.client.HTTPConnection(
            server.openai.base_url.host, server.openai.base_url.port, timeout=MOST_SECONDS
        )
        connection.request("POST", "/v1/chat/completions", body, {"Authorization": f"Bearer {KEY}"})
        with connection.getresponse() as response:
            return response.status

    resource.prlimit(server.pid, resource.RLIMIT_DATA, (FLOOD_CAP_BYTES, FLOOD_CAP_BYTES))
    idle = resident_mb(server.pid)
    for name, (body, status) in kinds.items():
        # This starts the peak anew.
        Path(f"/proc/{server.pid}/clear_refs").write_text("5")
        with ThreadPoolExecutor(FLOOD_CALLERS) as pool:
            expect(set(pool.map(post, [body()] * FLOOD_CALLERS)), {status})
        growth = resident_mb(server.pid, "VmHWM") - idle
        print(f"{FLOOD_CALLERS} bodies of {name}: a peak of {growth:.0f} MB over idle")
        assert growth < MOST_FLOOD_MB
    chat.whole(server, "Hello!", random.Random(0))
