#!/usr/bin/env python3
"""Times the two ways to get several tokens from a step, each in turn with plain decoding on the CPU."""

import argparse
import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

EXAMPLE = "The kettle was still warm, so somebody had left the house only minutes before we came."
PASSAGE = (
    "The lighthouse stands on a shelf of grey rock at the mouth of the harbour. Its keeper climbs ninety steps "
    "each evening, trims the lamp, and writes the weather in a narrow book. In winter the boats stay in for weeks, "
    "and he mends nets for his neighbours, who pay him in bread, coal and news from the mainland. When the fog "
    "comes down he rings a bronze bell every half minute until morning, and afterwards he sleeps through the day."
)
CONVERSATIONS = {
    "copying a passage": [f"Copy this text exactly: {EXAMPLE}", EXAMPLE, f"Copy this text exactly: {PASSAGE}"],
    "free prose": ["Write a long story about a fox who travels to the sea."],
}


def run(binary: Path, *arguments: object) -> Any:
    command = [str(part) for part in (binary, *arguments, "--backend", "cpu", "--json")]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def compare(name: str, speed: Callable[[str], float], settings: list[str], rounds: int) -> None:
    """`settings` are the plain one and the other. Each goes first in turn."""
    results = [{one: speed(one) for one in settings[:: 1 if turn % 2 else -1]} for turn in range(rounds)]
    plain, other = (statistics.median(result[one] for result in results) for one in settings)
    ratio = statistics.median(result[settings[1]] / result[settings[0]] for result in results)
    print(f"| {name} | {other:.1f} tokens/s | {plain:.1f} | {ratio:.2f}x |", flush=True)


def lookup(binary: Path, name: str, texts: list[str], rounds: int) -> None:
    turns = [{"role": "assistant" if turn % 2 else "user", "content": text} for turn, text in enumerate(texts)]
    messages = [{**turn, "content": [{"type": "text", "text": turn["content"]}]} for turn in turns]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "messages.json"
        file.write_text(json.dumps(messages))

        def speed(draft: str) -> float:
            flags = ["--messages", file, "--temperature", 0, "--max-tokens", 100, "--draft", draft]
            answer = run(binary, "ask", "--model", "starter", *flags)
            return float((len(answer["token_ids"]) - 1) * 1000 / answer["timings"]["decode_ms"])

        compare(f"lookup, {name}", speed, ["off", "lookup"], rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="for the batch; lookup runs on the starter, whose weights are real")
    parser.add_argument("--bin", type=Path, default=Path(__file__).resolve().parents[2] / "target/release/bezel-cli")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    def total_speed(sequences: str) -> float:
        flags = ["--prompt-tokens", 0, "--gen-tokens", 32, "--repeat", 1, "--sequences", sequences]
        return float(run(args.bin, "bench", "--model", args.model, *flags)["decode_tok_s"])

    compare("four sequences, in total", total_speed, ["1", "4"], args.rounds)
    for name, texts in CONVERSATIONS.items():
        lookup(args.bin, name, texts, 3 * args.rounds)


if __name__ == "__main__":
    main()
