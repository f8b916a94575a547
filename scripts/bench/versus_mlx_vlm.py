#!/usr/bin/env python3
"""Decodes one MLX checkpoint with Bezel and with mlx-vlm in turn, on the same MLX, and prints the ratio.

mlx-vlm is installed under target/mlx on first use. It runs twice: as it comes, and in f32. MLX's CPU
build is slow in bf16, which Bezel avoids there, so the second run is the one that compares overhead alone.
"""

import argparse
import json
import statistics
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGET = HERE.parent.parent / "target"
IS_MAC = sys.platform == "darwin"

# The version that mlx-sys builds.
MLX = "mlx==0.32.2" if IS_MAC else "mlx[cpu]==0.32.2"
# It asks for a later MLX and a web server, and decodes without either.
MLX_VLM = "mlx-vlm==0.8.6"
MLX_VLM_NEEDS = ["httpx", "jinja2", "numpy", "pillow", "requests", "tqdm", "transformers"]


def output_of(*command: object) -> str:
    result = subprocess.run([str(part) for part in command], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{result.stderr}")
    return result.stdout


def install_peer() -> Path:
    """Returns a Python that has mlx-vlm."""
    folder = TARGET / "mlx" / f"{MLX_VLM}-{MLX}".replace("==", "-").replace("[cpu]", "")
    python, installed = folder / "bin/python", folder / "installed"
    if not installed.exists():
        print(f"Installing mlx-vlm in {folder}", file=sys.stderr)
        venv.create(folder, clear=True, with_pip=True)
        output_of(python, "-m", "pip", "install", MLX, *MLX_VLM_NEEDS)
        output_of(python, "-m", "pip", "install", "--no-deps", MLX_VLM)
        installed.touch()
    return python


def bezel_speed(binary: Path, model: Path, tokens: int) -> float:
    sizes = ["--prompt-tokens", 1, "--gen-tokens", tokens, "--repeat", 1]
    report = output_of(binary, "bench", "--model", model, "--backend", "mlx", *sizes, "--json")
    return float(json.loads(report)["decode_tok_s"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a Gemma 4 checkpoint in MLX's format")
    parser.add_argument("--bin", type=Path, default=TARGET / ("release" if IS_MAC else "mlx/release") / "bezel-cli")
    parser.add_argument("--tokens", type=int, default=256)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    if not args.bin.is_file():
        sys.exit(f"{args.bin} is missing. Build it with {'scripts/run' if IS_MAC else 'scripts/build-mlx'}.")

    peer = [install_peer(), HERE / "mlx_vlm_decode.py", args.model, args.tokens]
    print("tokens a second:   Bezel   mlx-vlm   mlx-vlm in f32")
    ratios, f32_ratios = [], []
    for number in range(1, args.rounds + 1):
        ours = bezel_speed(args.bin, args.model, args.tokens)
        theirs, theirs_in_f32 = float(output_of(*peer)), float(output_of(*peer, "--f32"))
        print(f"round {number:<10}{ours:8.1f}{theirs:10.1f}{theirs_in_f32:17.1f}", flush=True)
        ratios.append(ours / theirs)
        f32_ratios.append(ours / theirs_in_f32)
    print(f"Bezel / mlx-vlm: {statistics.median(ratios):.2f} ({statistics.median(f32_ratios):.2f} in f32), medians")


if __name__ == "__main__":
    main()
