"""Several requests at once, to either engine's OpenAI API."""

import json
import socket
import subprocess
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from .engines import Engine, Failure

ANSWER_TOKENS = 128


def tokens_a_second(engine: Engine, model: Path, questions: list[str]) -> float:
    """Of all the answers together, from the first request to the last answer's end."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]

    def ask(question: str) -> int:
        body = {"messages": [{"role": "user", "content": question}], "max_tokens": ANSWER_TOKENS, "temperature": 0}
        return int(post(port, body)["usage"]["completion_tokens"])

    with tempfile.TemporaryFile("w+", errors="replace") as log:
        command = [str(word) for word in engine.server(model, port, len(questions))]
        server = subprocess.Popen(command, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 300
            while not answers(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise OSError("it did not start")
                time.sleep(0.2)
            started = time.perf_counter()
            with ThreadPoolExecutor(len(questions)) as clients:
                return sum(clients.map(ask, questions)) / (time.perf_counter() - started)
        except OSError as error:
            log.seek(0)
            raise Failure(f"{command[0]}: {error}\n{log.read()[-800:]}") from error
        finally:
            server.kill()
            server.wait()


def answers(port: int) -> bool:
    try:
        return bool(post(port, {"messages": [{"role": "user", "content": "ready"}], "max_tokens": 1}))
    except OSError:
        return False


def post(port: int, body: dict[str, Any]) -> Any:
    address, headers = f"http://127.0.0.1:{port}/v1/chat/completions", {"Content-Type": "application/json"}
    message = urllib.request.Request(address, json.dumps({"model": "e2b-random-Q4_0", **body}).encode(), headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(message, timeout=900) as response:
        return json.load(response)
