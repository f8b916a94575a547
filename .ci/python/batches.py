"""Asks about two to eight files at once on a backend, and compares each answer with its solo run.

Usage: batches.py CLI BACKEND
"""

import json
import subprocess
import sys
from typing import Any

TOLERANCE = 0.08
FILES = [f"tests/fixtures/media/{name}" for name in ("red-top.png", "two.wav", "blue-left.png")] + ["rustfmt.toml"]


def ask_each(files: list[str]) -> list[Any]:
    flags = "--each --quantize none --temperature 0 --max-tokens 6 --logprobs 1 --json"
    command = [sys.argv[1], "ask", "--backend", sys.argv[2], "--model", "tests/fixtures/checkpoints/toy"]
    command += [*flags.split(), *(f"--attach={file}" for file in files)]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    return [[best for [best] in json.loads(line)["logprobs"]] for line in lines]


alone = {file: ask_each([file])[0] for file in FILES}
for width in range(2, 9):
    files = (2 * FILES)[:width]
    for file, answer in zip(files, ask_each(files), strict=True):
        for (token, logprob), (solo_token, solo_logprob) in zip(answer, alone[file], strict=True):
            assert token == solo_token and abs(logprob - solo_logprob) <= TOLERANCE, f"{file} at a width of {width}"
print("batches: 7 passed, 0 failed")
