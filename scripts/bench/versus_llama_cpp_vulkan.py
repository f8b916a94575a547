#!/usr/bin/env python3
"""Times the wgpu backend beside llama.cpp's Vulkan build, on the same GGUF file and the same GPU.

The two take turns, and a figure is the median of the rounds. It prints a Markdown table, a row at a time.
Needs llama-bench from a build with Vulkan: a `*-vulkan-*` release, or `cmake -DGGML_VULKAN=ON`.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
GENERATED = 128
DECODE_GOAL, PREFILL_GOAL = 1.2, 1.0


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    program = "bezel-cli.exe" if sys.platform == "win32" else "bezel-cli"
    parser.add_argument("--model", type=Path, required=True, help="a GGUF file that fits the GPU whole")
    parser.add_argument("--llama-bench", type=Path, required=True)
    parser.add_argument("--bin", type=Path, default=ROOT / "target/release" / program)
    parser.add_argument("--adapter", help="part of the GPU's name, where there are several")
    parser.add_argument("--llama-device", default="Vulkan0", help="the same GPU in `llama-bench --list-devices`")
    parser.add_argument("--prompts", type=int, nargs="+", default=[32, 512], metavar="N", help="[default: 32 512]")
    parser.add_argument("--depths", type=int, nargs="+", default=[0, 4096], metavar="N", help="[default: 0 4096]")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if min(arguments.rounds, *arguments.prompts) < 1 or min(arguments.depths) < 0:
        parser.error("--rounds and --prompts must be at least 1, and --depths at least 0")
    for path in (arguments.model, arguments.llama_bench, arguments.bin):
        if not path.is_file():
            parser.error(f"{path} is not a file")
    return arguments


def report_of(program: Path, *flags: object) -> Any:
    with tempfile.TemporaryDirectory() as home:
        command = [str(word) for word in (program.resolve(), *flags)]
        environment = os.environ | {"BEZEL_HOME": home}
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", env=environment, check=False)
    if done.returncode != 0:
        sys.exit(f"{program} ended with {done.returncode}:\n{done.stderr[-800:]}")
    return json.loads(done.stdout)


def bezel_speed(arguments: argparse.Namespace, prompt: int, generated: int, depth: int) -> float:
    device = ["--backend", "wgpu", *(["--adapter", arguments.adapter] if arguments.adapter else [])]
    sizes = ["--prompt-tokens", prompt, "--gen-tokens", generated, "--depth", depth]
    report = report_of(arguments.bin, "bench", "--model", arguments.model, *device, *sizes, "--repeat", 3, "--json")
    return float(report["prefill_tok_s" if prompt else "decode_tok_s"])


def llama_test(arguments: argparse.Namespace, prompt: int, generated: int, depth: int) -> Any:
    device = ["--device", arguments.llama_device, "--n-gpu-layers", 999, "--flash-attn", 1]
    sizes = ["-p", prompt, "-n", generated, "-d", depth]
    [test] = report_of(arguments.llama_bench, "-m", arguments.model, *device, *sizes, "-r", 3, "-o", "json")
    if "Vulkan" not in test["backends"]:
        sys.exit(f"{arguments.llama_bench} ran on {test['backends']}, and not on Vulkan")
    return test


def main() -> None:
    arguments = parse_arguments()
    peer = llama_test(arguments, 1, 0, 0)
    print(f"{arguments.model.name} on {peer['gpu_info']}, with llama.cpp {peer['build_commit']}\n")
    print("| tokens/s | Bezel | llama.cpp | ratio | goal |\n| --- | --- | --- | --- | --- |", flush=True)
    for depth in arguments.depths:
        for prompt, generated in [*((prompt, 0) for prompt in arguments.prompts), (0, GENERATED)]:
            ours, theirs = [], []
            for _ in range(arguments.rounds):
                ours.append(bezel_speed(arguments, prompt, generated, depth))
                theirs.append(statistics.median(llama_test(arguments, prompt, generated, depth)["samples_ts"]))
            bezel, llama = statistics.median(ours), statistics.median(theirs)
            name, goal = (f"prefill of {prompt}", PREFILL_GOAL) if prompt else ("decode", DECODE_GOAL)
            print(f"| {name} at depth {depth} | {bezel:.1f} | {llama:.1f} | {bezel / llama:.2f} | {goal} |", flush=True)


if __name__ == "__main__":
    main()
