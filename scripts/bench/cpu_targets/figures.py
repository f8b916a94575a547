"""Each figure, as the rows that it adds to the table."""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import TypeVar

from . import decoders, inputs, servers
from .engines import Bezel, Engine, Failure, Llama, Speed, run

T = TypeVar("T")
Rows = Iterator[str]


@dataclass(frozen=True)
class Bench:
    bezel: Bezel
    llama: Llama
    model: Path
    scratch: Path
    rounds: int

    def in_turn(self, measure: Callable[[Engine], T], is_slow: bool) -> tuple[list[T], list[T]]:
        """Each engine goes first in turn, so that a drift in the machine's speed meets both."""
        ours: list[T] = []
        theirs: list[T] = []
        sides: list[tuple[Engine, list[T]]] = [(self.bezel, ours), (self.llama, theirs)]
        for _ in range(1 if is_slow else self.rounds):
            for engine, results in sides:
                results.append(measure(engine))
                print(f"  {type(engine).__name__}: {results[-1]}", file=sys.stderr)
            sides.reverse()
        return ours, theirs

    def speeds(self, model: Path, generated: int = 64, depth: int = 0) -> tuple[Speed, Speed]:
        def medians(runs: list[Speed]) -> Speed:
            return Speed(*(median(values) for values in zip(*(vars(run).values() for run in runs), strict=True)))

        is_slow = depth > 0 or model != self.model
        ours, theirs = self.in_turn(lambda engine: engine.speed(model, generated, depth), is_slow)
        return medians(ours), medians(theirs)

    def first_token(self, file: Path, image_tokens: int = 280, is_slow: bool = False) -> tuple[float, float]:
        ours, theirs = self.in_turn(lambda engine: engine.one_token(self.model, file, image_tokens).seconds, is_slow)
        return median(ours), median(theirs)


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def faster(name: str, ours: float, theirs: float, target: float) -> str:
    return row(name, f"{ours:.1f} tokens/s", f"{theirs:.1f}", f"{ours / theirs:.2f}x as fast", f"{target}x")


def sooner(name: str, ours: float, theirs: float, target: float) -> str:
    return row(name, f"{ours:.2f} s", f"{theirs:.2f}", f"{theirs / ours:.2f}x sooner", f"{target}x")


def picture(bench: Bench) -> Rows:
    yield sooner("start to first token, a 280-token picture", *bench.first_token(inputs.picture(bench.scratch)), 3)


def text(bench: Bench) -> Rows:
    ours, theirs = bench.speeds(bench.model)
    yield faster("prefill, 512 tokens", ours.prefill, theirs.prefill, 2.7)
    yield faster("decode", ours.decode, theirs.decode, 1.6)
    ratio = f"{ours.peak_mib / theirs.peak_mib:.2f}x as much"
    yield row("peak memory", f"{ours.peak_mib:.0f} MiB", f"{theirs.peak_mib:.0f}", ratio, "0.47x")


def depth(bench: Bench) -> Rows:
    ours, theirs = bench.speeds(bench.model, depth=4096)
    yield faster("prefill at depth 4,096", ours.prefill, theirs.prefill, 2.6)
    yield faster("decode at depth 4,096", ours.decode, theirs.decode, 1.8)


def larger(bench: Bench) -> Rows:
    for whole in (decoders.MIXTURE, decoders.DENSE):
        shape, model = inputs.as_much_as_fits(whole), bench.scratch / "larger.gguf"
        decoders.write_decoder(model, shape)
        # Or the first engine would share the machine with its writing.
        run("sync")
        ours, theirs = bench.speeds(model, generated=32)
        model.unlink()
        name = f"{shape.name}, {shape.layers} of {whole.layers} layers"
        yield faster(f"prefill, {name}", ours.prefill, theirs.prefill, 2)
        yield faster(f"decode, {name}", ours.decode, theirs.decode, 1.3)


def large_picture(bench: Bench) -> Rows:
    seconds = bench.first_token(inputs.picture(bench.scratch, 2), 1120, is_slow=True)
    yield sooner("start to first token, a 1,120-token picture", *seconds, 2.5)


def sound(bench: Bench) -> Rows:
    yield sooner("start to first token, 30 s of sound", *bench.first_token(inputs.sound(bench.scratch)), 2.5)


def requests(bench: Bench) -> Rows:
    questions = [inputs.text(20, seed) for seed in range(8)]
    [ours], [theirs] = bench.in_turn(lambda it: servers.tokens_a_second(it, bench.model, questions), is_slow=True)
    yield faster("8 requests at once", ours, theirs, 1.5)


def divergences(test: str, **environment: object) -> list[float]:
    """Runs one of the engine's accuracy tests. One that misses its target fails, but has its figures."""
    cargo = ["cargo", "test", "--manifest-path", inputs.ROOT / "Cargo.toml", "--workspace", "--lib"]
    try:
        output = run(*cargo, "--", "--ignored", "--nocapture", f"accuracy::{test}", **environment).output
    except Failure as failure:
        output = str(failure)
    if not (means := re.findall(r"mean divergence (\S+)", output)):
        raise Failure(output)
    for ratios in re.findall("ratios by text.*", output):
        print(f"  {ratios}", file=sys.stderr)
    return [float(mean) for mean in means]


def starter_accuracy(bench: Bench) -> Rows:
    means = divergences("the_starter", STARTER=run(bench.bezel.binary, "pull", "starter").output.strip())
    for subject, mean in zip(("text", "a picture"), means, strict=True):
        yield row(f"KL divergence from the exact path, starter, on {subject}", f"{mean:.4f}", "", "", "under 0.01")


def accuracy(bench: Bench) -> Rows:
    words, logits = bench.scratch / "words.txt", bench.scratch / "logits"
    words.write_text(inputs.text(4000))
    bench.llama.write_logits(bench.model, words, 256, 8, logits)
    ours, theirs = divergences("llama_cpp", MODEL=bench.model, LLAMA_LOGITS=logits)
    yield row("KL divergence from the exact path", f"{ours:.4f}", f"{theirs:.4f}", f"{ours / theirs:.3f}x as far", "1x")


FIGURES = (picture, text, depth, larger, large_picture, sound, requests, accuracy, starter_accuracy)
ALL = {figure.__name__.replace("_", "-"): figure for figure in FIGURES}
