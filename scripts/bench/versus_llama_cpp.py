#!/usr/bin/env python3
"""Measures the CPU backend against its targets, beside llama.cpp 1.0.0 on the same GGUF files.

It prints a Markdown table, a row at a time. All figures take about 25 minutes on two cores. The first run
also compiles llama.cpp for this machine and writes the models, under target/peer.
Linux. Needs: pip install gguf numpy pillow
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from cpu_targets import figures, inputs
from cpu_targets.engines import Bezel, Failure, Llama
from cpu_targets.inputs import ROOT


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("figures", nargs="*", metavar="FIGURE", help=f"of: {' '.join(figures.ALL)} [default: all]")
    parser.add_argument("--llama", type=Path, help="the folder of llama.cpp's programs [default: builds them]")
    parser.add_argument("--bin", type=Path, default=ROOT / "target/release/bezel-cli")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3, help="figures that take minutes get one round")
    arguments = parser.parse_args()
    if unknown := set(arguments.figures) - set(figures.ALL):
        parser.error(f"there is no figure called {min(unknown)}")
    if min(arguments.threads, arguments.rounds) < 1:
        parser.error("--threads and --rounds must be at least 1")
    if not arguments.bin.is_file():
        parser.error(f"{arguments.bin} is not a file")
    return arguments


def build_llama() -> Path:
    subprocess.run(["bash", "-ec", ". scripts/lib/llama-cpp.sh; need_llama_peer"], cwd=ROOT, check=True)
    return ROOT / "target/peer/build/bin"


def main() -> int:
    arguments = parse_arguments()
    threads, failures = arguments.threads, 0
    (ROOT / "target").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=ROOT / "target") as scratch:
        bench = figures.Bench(
            bezel=Bezel(arguments.bin, threads),
            llama=Llama(arguments.llama or build_llama(), threads),
            model=inputs.e2b(),
            scratch=Path(scratch),
            rounds=arguments.rounds,
        )
        print("| figure | Bezel | llama.cpp | ratio | target |\n| --- | --- | --- | --- | --- |", flush=True)
        for name in arguments.figures or figures.ALL:
            try:
                for row in figures.ALL[name](bench):
                    print(row, flush=True)
            except (Failure, OSError) as failure:
                print(f"{name} was not measured: {failure}", file=sys.stderr)
                failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
