#!/usr/bin/env python3
"""Times what a schema's mask adds to each token at Gemma 4's real vocabulary.

A toy with that vocabulary decodes with and without one. Its steps are short, so the difference stands out of the noise.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import gguf

sys.path.append(str(Path(__file__).resolve().parents[2] / ".ci/python/published"))
from tokenizer import write_toy_gguf

ITEM = {
    "name": {"type": "string", "minLength": 8, "maxLength": 40},
    "note": {"type": "string", "minLength": 1},
    "date": {"type": "string", "format": "date"},
    "unit": {"enum": ["piece", "kilogram", "litre"]},
    "count": {"type": "integer", "minimum": 1, "maximum": 999},
}
ROW = {"type": "object", "properties": ITEM, "required": list(ITEM)}
SCHEMA = {
    "type": "object",
    "properties": {"rows": {"type": "array", "items": ROW, "minItems": 99}},
    "required": ["rows"],
}


def run(binary: str, *arguments: str) -> Any:
    command = [binary, *arguments, "--backend", "cpu", "--no-cache", "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vocabulary", type=Path, help="llama.cpp's models/ggml-vocab-gemma-4.gguf")
    parser.add_argument("--bin", default="target/release/bezel-cli")
    parser.add_argument("--tokens", default="400")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--decode", type=float, default=19.4, help="E2B's tokens a second on this machine")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        model, schema, tools = (Path(name) / file for file in ("toy.gguf", "schema.json", "tools.json"))
        fields = gguf.GGUFReader(args.vocabulary).fields
        tokens, types, merges = (
            fields[f"tokenizer.ggml.{key}"].contents() for key in ("tokens", "token_type", "merges")
        )
        write_toy_gguf(tokens, types, merges, model)
        schema.write_text(json.dumps(SCHEMA))
        tools.write_text(json.dumps([{"name": "f", "parameters": SCHEMA}]))
        kinds = {"JSON": ["--schema", str(schema)], "a call": ["--tools", str(tools), "--tool-choice", "f"]}
        added: dict[str, list[float]] = {kind: [] for kind in kinds}
        for seed in range(args.rounds):
            workload = ["--prompt-tokens", "64", "--gen-tokens", args.tokens, "--repeat", "1"]
            plain_ms = 1000 / run(args.bin, "bench", "--model", str(model), *workload)["decode_tok_s"]
            for kind, flags in kinds.items():
                limits = ["--seed", str(seed), "--max-tokens", args.tokens]
                answer = run(args.bin, "ask", "Go.", "--model", str(model), *limits, *flags)
                added[kind].append(answer["timings"]["decode_ms"] / (len(answer["token_ids"]) - 1) - plain_ms)
    for kind, times in added.items():
        milliseconds = statistics.median(times)
        print(f"{kind}: {milliseconds:.2f} ms a token, {milliseconds * args.decode / 1000:.1%} of E2B's decode")


if __name__ == "__main__":
    main()
