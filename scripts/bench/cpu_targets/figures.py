"""Each figure, as the rows that it adds to the table."""

import json
import math
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, TypeVar

from . import inputs
from .engines import QUESTION, Bezel, Failure, Llama, Speed, run

T = TypeVar("T")
Rows = Iterator[str]


@dataclass(frozen=True)
class Bench:
    bezel: Bezel
    llama: Llama
    model: Path
    k_model: Path
    scratch: Path
    rounds: int

    def in_turn(self, measure: Callable[[Bezel | Llama], T], rounds: int | None = None) -> tuple[list[T], list[T]]:
        """Each engine goes first in turn, so that a drift in the machine's speed meets both."""
        ours: list[T] = []
        theirs: list[T] = []
        sides: list[tuple[Bezel | Llama, list[T]]] = [(self.bezel, ours), (self.llama, theirs)]
        for _ in range(rounds or self.rounds):
            for engine, results in sides:
                results.append(measure(engine))
                print(f"  {type(engine).__name__}: {results[-1]}", file=sys.stderr)
            sides.reverse()
        return ours, theirs

    def speeds(self, model: Path, generated: int = 64, depth: int = 0) -> tuple[Speed, Speed]:
        def medians(runs: list[Speed]) -> Speed:
            return Speed(*(median(values) for values in zip(*(vars(run).values() for run in runs), strict=True)))

        ours, theirs = self.in_turn(lambda engine: engine.speed(model, 512, generated, depth), 1 if depth else None)
        return medians(ours), medians(theirs)

    def seconds(self, measure: Callable[[Bezel | Llama], float]) -> tuple[float, float]:
        ours, theirs = self.in_turn(measure)
        return median(ours), median(theirs)


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def faster(name: str, ours: float, theirs: float, target: float) -> str:
    return row(name, f"{ours:.1f} tokens/s", f"{theirs:.1f}", f"{ours / theirs:.2f}x as fast", f"{target}x")


def sooner(name: str, ours: float, theirs: float, target: float) -> str:
    return row(name, f"{ours:.2f} s", f"{theirs:.2f}", f"{theirs / ours:.2f}x sooner", f"{target}x")


def text(bench: Bench) -> Rows:
    ours, theirs = bench.speeds(bench.model)
    yield faster("prefill, 512 tokens", ours.prefill, theirs.prefill, 5)
    yield faster("decode", ours.decode, theirs.decode, 1.4)
    ratio = f"{ours.peak_mib / theirs.peak_mib:.2f}x as much"
    yield row("peak memory", f"{ours.peak_mib:.0f} MiB", f"{theirs.peak_mib:.0f}", ratio, "0.5x")


def unshared(bench: Bench) -> Rows:
    model = inputs.without_shared_layers(bench.model, bench.scratch)
    ours, theirs = bench.speeds(model, generated=0)
    model.unlink()
    yield faster("prefill, no layer skipped", ours.prefill, theirs.prefill, 1.7)


def k_quant(bench: Bench) -> Rows:
    if bench.k_model.resolve() == bench.model:
        raise Failure("give --k-model")
    ours, theirs = bench.speeds(bench.k_model)
    yield faster("prefill, Q4_K_M", ours.prefill, theirs.prefill, 4)
    yield faster("decode, Q4_K_M", ours.decode, theirs.decode, 1.3)


def depth(bench: Bench) -> Rows:
    ours, theirs = bench.speeds(bench.model, depth=4096)
    yield faster("prefill at depth 4096", ours.prefill, theirs.prefill, 4)
    yield faster("decode at depth 4096", ours.decode, theirs.decode, 1.3)


def start(bench: Bench) -> Rows:
    yield sooner("process start to first token", *bench.seconds(lambda engine: engine.start_seconds(bench.model)), 1)


def picture(bench: Bench) -> Rows:
    file = inputs.picture(bench.scratch)
    ours, theirs = bench.seconds(lambda engine: engine.first_token_seconds(bench.model, file))
    yield sooner("first token, 280-token picture", ours, theirs, 2.5)
    ahead = (bench.bezel.first_token_seconds(bench.model, file, math.ceil(1.5 * ours)) for _ in range(bench.rounds))
    yield sooner("the same, read ahead", median(ahead), theirs, 10)


def sound(bench: Bench) -> Rows:
    file = inputs.sound(bench.scratch)
    seconds = bench.seconds(lambda engine: engine.first_token_seconds(bench.model, file))
    yield sooner("first token, 10 s of sound", *seconds, 3)


def reopen(bench: Bench) -> Rows:
    def ask(texts: list[str], pictures: list[Path], home: Path | None = None) -> tuple[dict[str, Any], float]:
        """The texts are the user's and the model's in turn."""
        messages: list[dict[str, Any]] = [
            {"role": "assistant" if turn % 2 else "user", "content": [{"type": "text", "text": text}]}
            for turn, text in enumerate(texts)
        ]
        for message, path in zip(messages[::2], pictures, strict=False):
            message["content"].insert(0, {"type": "image", "path": str(path)})
        chat = bench.scratch / "chat.json"
        chat.write_text(json.dumps(messages))
        result = bench.bezel.run("ask", bench.model, "--messages", chat, "--max-tokens", 1, home=home)
        return json.loads(result.output), result.seconds

    tokens_a_word = len(ask([inputs.text(200)], [])[0]["prompt_token_ids"]) / 200
    turns = [inputs.text(round(7700 / tokens_a_word / 5), seed) for seed in range(5)]
    pictures, home = [inputs.picture(bench.scratch, seed) for seed in (1, 2)], bench.scratch / "home"
    first, _ = ask(turns, pictures, home)
    again, seconds = ask([*turns, "I see.", QUESTION], pictures, home)
    # All that the second process does after loading counts against it.
    reopened = seconds - again["timings"]["load_ms"] / 1000
    recomputed = (first["timings"]["encode_ms"] + first["timings"]["prefill_ms"]) / 1000
    name = f"reopening {len(first['prompt_token_ids']):,} tokens with two pictures, against recomputing"
    yield sooner(name, reopened, recomputed, 10)


def scale(bench: Bench) -> Rows:
    short, long = (bench.bezel.speed(bench.model, 0, 1, depth).peak_mib for depth in (2_000, 32_000))
    growth = f"{(long - short) * 1024 / 30_000:.1f} KiB more a token"
    name = "peak memory at 32,000 tokens, against 2,000"
    yield row(name, f"{long:.0f} MiB", f"{short:.0f}", growth, "only full layers grow: 6 to 9 KiB")


def divergences(test: str, **environment: object) -> list[float]:
    """Runs one of the engine's accuracy tests. One that misses its target fails, but has its figures."""
    cargo = ["cargo", "test", "--manifest-path", inputs.ROOT / "Cargo.toml", "--workspace", "--lib"]
    try:
        output = run(*cargo, "--", "--ignored", "--nocapture", f"accuracy::{test}", **environment).output
    except Failure as failure:
        output = str(failure)
    if not (means := re.findall(r"mean divergence (\S+)", output)):
        raise Failure(output)
    return [float(mean) for mean in means]


def starter_accuracy(bench: Bench) -> Rows:
    [ours] = divergences("the_starter", STARTER=run(bench.bezel.binary, "pull", "starter").output.strip())
    yield row("KL divergence from the exact path, starter", f"{ours:.4f}", "", "", "under 0.01")


def accuracy(bench: Bench) -> Rows:
    words, logits = bench.scratch / "words.txt", bench.scratch / "logits"
    words.write_text(inputs.text(1000))
    bench.llama.write_logits(bench.model, words, 256, logits)
    ours, theirs = divergences("llama_cpp", MODEL=bench.model, LLAMA_LOGITS=logits)
    yield row("KL divergence from the exact path", f"{ours:.4f}", f"{theirs:.4f}", f"{ours / theirs:.3f}x as far", "1x")


FIGURES = (text, unshared, k_quant, depth, start, picture, sound, reopen, scale, accuracy, starter_accuracy)
ALL = {figure.__name__.replace("_", "-"): figure for figure in FIGURES}
