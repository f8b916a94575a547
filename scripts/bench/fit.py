#!/usr/bin/env python3
"""Asks each model about the sample picture and sound, and compares its peak memory with Bezel's estimate.

It fails if a log-probability is not finite, or if the estimate is more than 15% off.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]
MOST_ERROR = 0.15
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def measure(cli: str, model: Path, home: str) -> bool:
    environment = os.environ | {"BEZEL_HOME": home}
    subprocess.run([cli, "models", "--add", model], env=environment, check=True, capture_output=True)
    listed = json.loads(subprocess.check_output([cli, "models", "--json"], env=environment))["models"]
    summary = next(entry for entry in listed if Path(entry["path"]).samefile(model))

    command = [cli, "ask", "--model", str(model), "--backend", "cpu", "--max-tokens", "8", "--json", "--logprobs", "5"]
    for sense, sample in (("sees", "sample.png"), ("hears", "sample.wav")):
        command += ["--attach", str(REPO / "assets" / sample)] if summary[sense] else []
    with subprocess.Popen([*command, "What is this?"], env=environment, stdout=subprocess.PIPE) as ask:
        assert ask.stdout
        answer = json.load(ask.stdout)
        peak = os.wait4(ask.pid, 0)[2].ru_maxrss * RSS_UNIT

    estimate: int = summary["memoryBytes"]
    is_finite = all(math.isfinite(value) for step in answer["logprobs"] for _, value in step)
    print(
        f"{model.name} ({summary['quantization']}): estimate {estimate / 1e9:.2f} GB, peak {peak / 1e9:.2f} GB,",
        f"{estimate / peak - 1:+.1%}; log-probabilities {'finite' if is_finite else 'NOT FINITE'}",
    )
    return is_finite and abs(estimate / peak - 1) <= MOST_ERROR


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--bin", default=str(REPO / "target/release/bezel-cli"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        outcomes = [measure(arguments.bin, model, home) for model in arguments.models]
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
