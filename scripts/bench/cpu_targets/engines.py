"""Runs Bezel and llama.cpp, each on the CPU alone."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

RSS_UNITS_A_MIB = 1 << 10
PROMPT_TOKENS = 512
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
        # A child would inherit this script's own peak memory, which writing a model has raised.
        Path("/proc/self/clear_refs").write_text("5")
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

    def command(self, command: str, model: Path) -> list[object]:
        return [self.binary, command, "--model", model, "--backend", "cpu", "--threads", self.threads, "--no-cache"]

    def speed(self, model: Path, generated: int, depth: int) -> Speed:
        sizes = ["--prompt-tokens", PROMPT_TOKENS, "--gen-tokens", generated, "--depth", depth]
        result = run(*self.command("bench", model), *sizes, "--repeat", 1, "--json")
        report = json.loads(result.output)
        return Speed(report["prefill_tok_s"], report["decode_tok_s"], result.peak_mib)

    def one_token(self, model: Path, attachment: Path, image_tokens: int) -> Run:
        flags = ["--attach", attachment, "--image-tokens", image_tokens, "--max-tokens", 1]
        return run(*self.command("ask", model), *flags, QUESTION)

    def server(self, model: Path, port: int, slots: int) -> list[object]:
        return [*self.command("serve", model), "--port", port]


@dataclass(frozen=True)
class Llama:
    folder: Path
    threads: int

    def command(self, program: str, model: Path) -> list[object]:
        device = ["-t", self.threads, "--device", "none", "--flash-attn", "on"]
        return [self.folder / program, "-m", model, *device, "--no-warmup"]

    def speed(self, model: Path, generated: int, depth: int) -> Speed:
        # Without a mapping it needs least memory, and has nothing to warm up.
        flags = ["--load-mode", "none", "--ubatch-size", 512, "-r", 1, "-o", "json", "-v"]
        result = run(*self.command("llama-bench", model), *flags, "-p", PROMPT_TOKENS, "-n", generated, "-d", depth)
        if "CPU_REPACK model buffer" not in result.log:
            raise Failure("llama.cpp repacked no weights, so it was built without this processor's kernels")
        prefill, decode = (test["avg_ts"] for test in json.loads(result.output))
        return Speed(prefill, decode, result.peak_mib)

    def one_token(self, model: Path, attachment: Path, image_tokens: int) -> Run:
        kind = "--audio" if attachment.suffix == ".wav" else "--image"
        media = ["--mmproj", mmproj_beside(model), kind, attachment, "--image-max-tokens", image_tokens]
        # A picture must fit one batch.
        sizes = ["-c", 4096, "--ubatch-size", 2048 if image_tokens > 512 else 512, "--fit", "off"]
        return run(*self.command("llama-mtmd-cli", model), *media, *sizes, "--jinja", "-p", QUESTION, "-n", 1)

    def server(self, model: Path, port: int, slots: int) -> list[object]:
        sizes = ["-c", 1024 * slots, "-np", slots, "--fit", "off"]
        return [*self.command("llama-server", model), *sizes, "--host", "127.0.0.1", "--port", port]

    def write_logits(self, model: Path, text: Path, tokens: int, chunks: int, out: Path) -> None:
        """Keeps the text's first `chunks` of so many tokens, and the log-probabilities in the second half of each."""
        flags = ["-f", text, "-c", tokens, "-b", tokens, "--chunks", chunks, "--kl-divergence-base", out]
        run(*self.command("llama-perplexity", model), *flags)


Engine = Bezel | Llama


def mmproj_beside(model: Path) -> Path:
    return next(model.parent.glob("*mmproj*.gguf"))
