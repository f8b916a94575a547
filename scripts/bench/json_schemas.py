#!/usr/bin/env python3
"""Has random weights answer to schemas drawn from JSONSchemaBench, and validates each answer that is finished.

Needs the package jsonschema, and the folder `data` of github.com/guidance-ai/jsonschemabench.
"""

import argparse
import json
import random
import subprocess
import sys
import urllib.error
import urllib.request
from collections import Counter
from pathlib import Path
from typing import Any

import jsonschema

MODEL = Path(__file__).resolve().parents[2] / "tests/fixtures/checkpoints/edge"
LEAST_ACCEPTED = 0.75
# Without a nudge, random weights seldom close a string or a bracket.
CLOSERS = {'"': 12, '<|"|>': 12, "}": 3, "]": 3, ",": 3}


def outcome(url: str, schema: Any, fields: dict[str, Any], as_call: bool) -> tuple[str, str]:
    if as_call:
        fields = fields | {"tools": [{"name": "f", "parameters": schema}], "tool_choice": {"function": {"name": "f"}}}
    else:
        fields = fields | {"response_format": {"type": "json_schema", "json_schema": {"schema": schema}}}
    body = json.dumps({"messages": [{"role": "user", "content": "Go."}], **fields}).encode()
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"{url}/chat/completions", body
        ) as reply:
            [choice] = json.load(reply)["choices"]
    except urllib.error.HTTPError as error:
        return "refused" if error.code == 400 else "failed", json.load(error)["error"]["message"]
    if choice["finish_reason"] == "length":
        return "unfinished", ""
    calls = choice["message"].get("tool_calls")
    text = calls[0]["function"]["arguments"] if calls else choice["message"]["content"]
    try:
        jsonschema.validators.validator_for(schema)(schema).validate(json.loads(text))
    except (json.JSONDecodeError, jsonschema.ValidationError) as error:
        return "rejected", f"{text!r}: {error}"
    return "valid", ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--bin", default="target/release/bezel-cli")
    parser.add_argument("--schemas", type=int, default=1000)
    parser.add_argument("--max-tokens", type=int, default=600)
    parser.add_argument("--calls", action="store_true", help="force a call with each schema as its parameters")
    args = parser.parse_args()

    files = sorted(args.data.glob("*/*.json"))
    random.Random(0).shuffle(files)
    ids = json.loads((MODEL / "tokenizer.json").read_text(encoding="utf-8"))["model"]["vocab"]
    fields = {"max_tokens": args.max_tokens, "logit_bias": {ids[token]: bias for token, bias in CLOSERS.items()}}
    counts: Counter[str] = Counter()
    command = [args.bin, "serve", "--model", str(MODEL), "--backend", "cpu", "--threads", "1", "--port", "0"]
    with subprocess.Popen([*command, "--no-cache"], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = server.stdout.readline().strip()
            for seed, file in enumerate(files[: args.schemas]):
                kind, detail = outcome(url, json.loads(file.read_bytes()), fields | {"seed": seed}, args.calls)
                counts[kind] += 1
                if detail:
                    print(f"{kind} {file.name}: {detail:.400}", flush=True)
        finally:
            server.kill()
    accepted = 1 - counts["refused"] / counts.total()
    print(f"{counts.total()} schemas, {accepted:.1%} accepted: {dict(counts)}")
    sys.exit(counts["rejected"] + counts["failed"] > 0 or accepted < LEAST_ACCEPTED)


if __name__ == "__main__":
    main()
