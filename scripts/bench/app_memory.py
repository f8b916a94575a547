#!/usr/bin/env python3
"""Measures the app's memory in long and heavy use, with no window, under a cap of 2 GB on each process's data.

It prints a Markdown table, and fails if a figure misses its target. Linux only. Needs Pillow, NumPy and
`cargo build --release -p bezel-released-caller --bin headless`.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
MEMORY_CAP = 2 * 10**9
PATIENCE_S = 600
PHOTOS = 40

# A name, a figure, its unit, and the most that it may be.
Row = tuple[str, float, str, float | None]


class App:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process
        self.requests = 0
        self.unread: list[dict[str, Any]] = []
        self.arrival = threading.Condition()
        self.peak_mb = 0.0
        threading.Thread(target=self.listen, daemon=True).start()
        threading.Thread(target=self.watch, daemon=True).start()

    def listen(self) -> None:
        for line in self.process.stdout or ():
            with self.arrival:
                self.unread.append(json.loads(line))
                self.arrival.notify_all()

    def watch(self) -> None:
        while self.process.poll() is None:
            self.peak_mb = max(self.peak_mb, self.memory_mb())
            time.sleep(0.01)

    def memory_mb(self) -> float:
        """Resident, with that of the decoders."""
        total, processes = 0, [str(self.process.pid)]
        for process in processes:
            with suppress(OSError):
                # Until it has started its own program, a child shows its parent's memory.
                if process == processes[0] or b"decoder" in Path(f"/proc/{process}/cmdline").read_bytes():
                    total += int(Path(f"/proc/{process}/statm").read_text().split()[1])
                for children in Path(f"/proc/{process}/task").glob("*/children"):
                    processes += children.read_text().split()
        return total * os.sysconf("SC_PAGE_SIZE") / 1e6

    def take_peak_mb(self) -> float:
        peak, self.peak_mb = self.peak_mb, 0.0
        return peak

    def take(self, is_wanted: Callable[[dict[str, Any]], bool]) -> dict[str, Any]:
        deadline = time.monotonic() + PATIENCE_S
        with self.arrival:
            while not (line := next(filter(is_wanted, self.unread), None)):
                if self.process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"the app hangs or has ended, with status {self.process.returncode}")
                self.arrival.wait(1)
            self.unread.remove(line)
            return line

    def begin(self, command: str, picked: Path | None = None, **arguments: Any) -> int:
        self.requests += 1
        request = [self.requests, command, arguments, picked and str(picked)]
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return self.requests

    def end(self, number: int) -> Any:
        outcome = self.take(lambda line: line.get("request") == number)
        if "error" in outcome:
            sys.exit(f"a command failed: {outcome['error']}")
        return outcome["result"]

    def call(self, command: str, picked: Path | None = None, **arguments: Any) -> Any:
        return self.end(self.begin(command, picked, **arguments))

    def event(self, kind: str) -> Any:
        return self.take(lambda line: line.get("event", {}).get("type") == kind)["event"]

    def forget_events(self, *kinds: str) -> None:
        with self.arrival:
            self.unread = [line for line in self.unread if line.get("event", {}).get("type") not in kinds]

    def await_model(self) -> None:
        while (state := self.event("model")["model"]["state"])["kind"] != "ready":
            if state["kind"] == "failed":
                sys.exit(state["message"])

    def new_chat(self) -> int:
        return int(self.call("open_chat", place="new")["chat"]["id"])

    def attach(self, chat: int, file: Path) -> None:
        self.call("pick_attachments", file, chat=chat)
        if refusal := self.event("attached")["refusal"]:
            sys.exit(refusal["message"])

    def await_answer(self) -> None:
        if error := self.event("answerEnded")["message"]["answer"]["error"]:
            sys.exit(error)


@contextmanager
def running(binary: Path, model: Path | None) -> Iterator[App]:
    with tempfile.TemporaryDirectory() as home:
        command = ["prlimit", f"--data={MEMORY_CAP}", str(binary), *([str(model)] if model else [])]
        environment = os.environ | {"BEZEL_HOME": home, "HF_HUB_CACHE": home, "XDG_RUNTIME_DIR": home}
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process = subprocess.Popen(command, env=environment, **pipes)
        try:
            app = App(process)
            if model:
                app.await_model()
                app.call("save_settings", settings={"answerLimit": 4})
            yield app
        finally:
            process.kill()
            process.wait()


def make_photos(folder: Path) -> list[Path]:
    noise = numpy.random.default_rng(1)
    photos = [folder / f"{number}.jpg" for number in range(PHOTOS)]
    for photo in photos:
        small = Image.fromarray(noise.integers(0, 256, (150, 200, 3), dtype=numpy.uint8))
        small.resize((4000, 3000), Image.Resampling.BILINEAR).save(photo, quality=92)
    return photos


def long_chat(app: App, photos: list[Path]) -> Iterator[Row]:
    chat, peaks = app.new_chat(), []
    for photo in photos:
        app.attach(chat, photo)
        app.call("send", chat=chat, text="What colour is it?")
        app.await_answer()
        peaks.append(app.take_peak_mb())
    half = len(peaks) // 2
    yield f"{len(photos)} turns, each with a 12-megapixel photo", max(peaks), "MB", 600
    yield "the second half's peak over the first's", max(peaks[half:]) / max(peaks[:half]), "x", 1.2


def ask_each(app: App, photos: list[Path]) -> Iterator[Row]:
    chat = app.new_chat()
    for photo in photos:
        app.attach(chat, photo)
    app.call("ask_each", chat=chat, text="What colour is it?")
    for _ in photos:
        app.await_answer()
    yield f"Ask each of {len(photos)} such photos", app.take_peak_mb(), "MB", 600


def typing(app: App, folder: Path) -> Iterator[Row]:
    words = random.Random(1).choices(["the", "red", "shape", "is", "on", "a", "digit,", "seven.\n"], k=1_500_000)
    document = folder / "long.txt"
    document.write_text(" ".join(words))
    chat, question = app.new_chat(), "What does this say of the shapes, and of the digits?"
    started = time.perf_counter()
    attaching = app.begin("pick_attachments", document, chat=chat)
    app.event("attached")
    counts = []
    for typed in range(len(question)):
        counts.append(app.begin("measure", chat=chat, text=question[:typed]))
        time.sleep(0.02)
    app.end(counts[0])
    first = time.perf_counter() - started
    for request in [attaching, *counts[1:]]:
        app.end(request)
    megabytes = document.stat().st_size / 1e6
    yield f"{len(counts)} counts at once of a {megabytes:.0f} MB document", app.take_peak_mb(), "MB", 600
    started = time.perf_counter()
    app.call("measure", chat=chat, text=question)
    yield "a later count's time over the first's", (time.perf_counter() - started) / first, "x", None


def heavy(app: App, files: list[Path]) -> Iterator[Row]:
    refusals, stops = [], []
    for file in files:
        chat, started = app.new_chat(), time.perf_counter()
        app.call("pick_attachments", file, chat=chat)
        app.event("attaching")
        refusal = app.event("attached")["refusal"]
        refusals.append(time.perf_counter() - started)
        if not refusal or file.name not in refusal["message"]:
            sys.exit(f"{file.name} is not refused by name: {refusal}")

        app.begin("pick_attachments", file, chat=chat)
        ticket = app.event("attaching")["ticket"]
        app.call("send", chat=chat, text="Hello!")
        app.await_answer()
        started = time.perf_counter()
        app.call("stop_attaching", ticket=ticket)
        app.event("attached")
        stops.append(time.perf_counter() - started)
    yield f"the slowest refusal of {len(files)} heavy files", max(refusals), "s", None
    yield "the slowest stop of one, after an answer given meanwhile", max(stops), "s", None


def measure(arguments: argparse.Namespace, folder: Path) -> Iterator[Row]:
    with running(arguments.bin, None) as app:
        app.new_chat()
        idle = app.memory_mb()
    photos = make_photos(folder)
    with running(arguments.bin, arguments.model) as app:
        yield from long_chat(app, photos)
        yield from ask_each(app, photos)
        yield from typing(app, folder)
        app.call("unload_model")
        yield "over idle, once the model is unloaded after all that", app.memory_mb() - idle, "MB", 100
    if arguments.heavy:
        with running(arguments.bin, arguments.model) as app:
            yield from heavy(app, sorted(arguments.heavy.resolve().iterdir()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", type=Path, default=ROOT / "target/release/headless")
    parser.add_argument("--model", type=Path, default=ROOT / "tests/fixtures/checkpoints/toy")
    parser.add_argument("--heavy", type=Path, help="a folder of files that must be refused")
    arguments = parser.parse_args()
    missed = False
    print("| use | figure | at most |\n| --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name, figure, unit, most in measure(arguments, Path(folder)):
            print(f"| {name} | {figure:.3g} {unit} | {most or ''} |", flush=True)
            missed |= most is not None and figure > most
    sys.exit("A figure misses its target." if missed else 0)


if __name__ == "__main__":
    main()
