#!/usr/bin/env python3
"""Measures the CPU backend against its targets, most of them beside llama.cpp on the same GGUF file.

It prints a Markdown table, a row at a time. All figures take about half an hour on two cores.
Linux and macOS. Needs: pip install gguf numpy pillow xllamacpp==2026.10.11549
"""

import argparse
import sys
import tempfile
from pathlib import Path

from cpu_targets import figures, inputs
from cpu_targets.engines import Bezel, Failure, Llama
from cpu_targets.inputs import ROOT


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("figures", nargs="*", metavar="FIGURE", help=f"of: {' '.join(figures.ALL)} [default: all]")
    parser.add_argument("--model", type=Path, required=True, help="E2B in Q4_0, with its mmproj beside it")
    parser.add_argument("--k-model", type=Path, help="the same in Q4_K_M [default: named like --model]")
    parser.add_argument("--llama", type=Path, help="the folder of llama.cpp's programs [default: installs b8646]")
    parser.add_argument("--bin", type=Path, default=ROOT / "target/release/bezel-cli")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3, help="figures that take minutes get one round")
    arguments = parser.parse_args()
    if unknown := set(arguments.figures) - set(figures.ALL):
        parser.error(f"there is no figure called {min(unknown)}")
    if min(arguments.threads, arguments.rounds) < 1:
        parser.error("--threads and --rounds must be at least 1")
    for path in (arguments.model, arguments.bin):
        if not path.is_file():
            parser.error(f"{path} is not a file")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    model: Path = arguments.model.resolve()
    threads, failures = arguments.threads, 0
    (ROOT / "target").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=ROOT / "target") as scratch:
        bench = figures.Bench(
            bezel=Bezel(arguments.bin, threads, Path(scratch)),
            llama=Llama(arguments.llama, threads) if arguments.llama else inputs.install_llama(threads),
            model=model,
            k_model=arguments.k_model or model.with_name(model.name.replace("Q4_0", "Q4_K_M")),
            scratch=Path(scratch),
            rounds=arguments.rounds,
        )
        print("| figure | Bezel | against | ratio | target |\n| --- | --- | --- | --- | --- |", flush=True)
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
