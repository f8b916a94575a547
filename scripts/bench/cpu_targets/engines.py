"""Runs Bezel and llama.cpp, each on the CPU alone."""

import base64
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from typing import Any

RSS_UNITS_A_MIB = 1 << 20 if sys.platform == "darwin" else 1 << 10
IMAGE_TOKENS = 280
# The one that `bezel-cli bench --attach` asks.
QUESTION = "What is this? Answer in one sentence."


class Failure(Exception):
    """A run that went wrong."""


@dataclass(frozen=True)
class Run:
    output: str
    log: str
    seconds: float
    peak_mib: float


@dataclass(frozen=True)
class Speed:
    prefill: float
    decode: float
    peak_mib: float


def run(*command: object, **environment: object) -> Run:
    words = [str(word) for word in command]
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    with tempfile.TemporaryFile("w+", errors="replace") as out, tempfile.TemporaryFile("w+", errors="replace") as err:
        started = time.perf_counter()
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=out, stderr=err, env=variables)
        # Unlike `wait`, this gives the peak memory of the one process.
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        result = Run(out.read(), err.read(), seconds, usage.ru_maxrss / RSS_UNITS_A_MIB)
    if process.returncode != 0:
        raise Failure(f"{words[0]} ended with {process.returncode}:\n{result.output[-800:]}{result.log[-800:]}")
    return result


@dataclass(frozen=True)
class Bezel:
    binary: Path
    threads: int
    scratch: Path

    def run(self, command: str, model: Path, *flags: object, home: Path | None = None) -> Run:
        """Unless it is given a `home`, it starts with no caches."""
        device = ["--backend", "cpu", "--threads", self.threads]
        with tempfile.TemporaryDirectory(dir=self.scratch) as empty:
            return run(self.binary, command, "--model", model, *device, "--json", *flags, BEZEL_HOME=home or empty)

    def speed(self, model: Path, prompt: int, generated: int, depth: int) -> Speed:
        sizes = ["--prompt-tokens", prompt, "--gen-tokens", generated, "--depth", depth]
        result = self.run("bench", model, *sizes, "--repeat", 1)
        report = json.loads(result.output)
        return Speed(report["prefill_tok_s"], report["decode_tok_s"], result.peak_mib)

    def start_seconds(self, model: Path) -> float:
        return self.run("ask", model, QUESTION, "--max-tokens", 1).seconds

    def first_token_seconds(self, model: Path, attachment: Path, typing_seconds: int = 0) -> float:
        result = self.run("bench", model, "--attach", attachment, "--typing-seconds", typing_seconds)
        return float(json.loads(result.output)["first_token_ms"]) / 1000


@dataclass(frozen=True)
class Llama:
    folder: Path
    threads: int
    # For a build that is too old to hear.
    server_stand_in: Path | None = None

    def command(self, program: str, model: Path) -> list[object]:
        return [self.folder / program, "-m", model, "-t", self.threads, "--device", "none", "--flash-attn", 1]

    def speed(self, model: Path, prompt: int, generated: int, depth: int) -> Speed:
        # Without a mapping it needs least memory, and has nothing to warm up.
        flags = ["--mmap", 0, "--no-warmup", "--ubatch-size", 512, "-r", 1, "-o", "json", "-v"]
        result = run(*self.command("llama-bench", model), *flags, "-p", prompt, "-n", generated, "-d", depth)
        if "CPU_REPACK model buffer" not in result.log:
            raise Failure("llama.cpp repacked no weights, so it was built without this processor's kernels")
        prefill, *decode = (test["avg_ts"] for test in json.loads(result.output))
        return Speed(prefill, sum(decode), result.peak_mib)

    def start_seconds(self, model: Path) -> float:
        flags = ["-p", QUESTION, "-n", 1, "-c", 4096, "--no-warmup", "--no-conversation", "--fit", "off"]
        return run(*self.command("llama-completion", model), *flags).seconds

    def write_logits(self, model: Path, text: Path, tokens: int, out: Path) -> None:
        """Keeps the first `tokens` of the text, and the log-probabilities after each of their second half."""
        flags = ["-f", text, "-c", tokens, "-b", tokens, "--chunks", 1, "--no-warmup", "--kl-divergence-base", out]
        run(*self.command("llama-perplexity", model), *flags)

    def first_token_seconds(self, model: Path, attachment: Path) -> float:
        """From a request to its answer of one token, on a server that has loaded the model and its encoders."""
        mmproj = next(model.parent.glob("*mmproj*.gguf"), None)
        if mmproj is None:
            raise Failure(f"there is no mmproj beside {model}")
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]
        flags = ["--mmproj", mmproj, "--image-max-tokens", IMAGE_TOKENS, "-c", 4096, "-np", 1, "--no-warmup"]
        command = [*self.command("llama-server", model), *flags, "--host", "127.0.0.1", "--port", port]
        if self.server_stand_in:
            command[:1] = [sys.executable, self.server_stand_in]
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            server = subprocess.Popen([str(word) for word in command], stdout=log, stderr=log)
            try:
                wait_until_loaded(server, port)
                started = time.perf_counter()
                request(port, "v1/chat/completions", question_about(attachment))
                return time.perf_counter() - started
            except OSError as error:
                log.seek(0)
                raise Failure(f"llama-server: {error}\n{log.read()[-800:]}") from error
            finally:
                server.kill()
                server.wait()


def request(port: int, route: str, body: dict[str, Any] | None = None) -> None:
    data = json.dumps(body).encode() if body else None
    message = urllib.request.Request(f"http://127.0.0.1:{port}/{route}", data, {"Content-Type": "application/json"})
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(message, timeout=900).close()


def wait_until_loaded(server: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + 300
    while True:
        try:
            return request(port, "health")
        except OSError:
            if server.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def question_about(attachment: Path) -> dict[str, Any]:
    data, text = base64.b64encode(attachment.read_bytes()).decode(), {"type": "text", "text": QUESTION}
    sound = {"type": "input_audio", "input_audio": {"data": data, "format": "wav"}}
    picture = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}
    content = [text, sound] if attachment.suffix == ".wav" else [picture, text]
    return {"messages": [{"role": "user", "content": content}], "max_tokens": 1}
