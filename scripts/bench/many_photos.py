#!/usr/bin/env python3
"""Measures the peak memory of bezel-cli and its decoders together, as the number of 12-megapixel photos grows.

It prints a Markdown table, and fails if a run fails or goes over 600 MB. Linux only. Needs ffmpeg.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ADDRESS_SPACE_CAP = 3 * 10**9
TARGET_MB = 600


def photos(folder: Path, count: int) -> list[Path]:
    """Each has bytes of its own after the picture, so none can stand in for another."""
    first = folder / "photo.jpg"
    source = ["-f", "lavfi", "-i", "testsrc2=s=4000x3000,noise=alls=12", "-frames:v", "1", "-q:v", "4"]
    subprocess.run(["ffmpeg", "-v", "error", *source, first], check=True)
    files = [folder / f"{number}.jpg" for number in range(count)]
    for file in files:
        file.write_bytes(first.read_bytes() + file.name.encode())
    return files


def resident_mb(process: int) -> float:
    """Of a process and all below it."""
    total = 0.0
    with contextlib.suppress(OSError):
        total += int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            total += sum(resident_mb(int(child)) for child in children.read_text().split())
    return total


def measure(binary: Path, flags: list[str], files: list[Path]) -> tuple[float, float]:
    """The seconds and the peak in megabytes."""
    model = ["--model", str(ROOT / "tests/fixtures/checkpoints/toy"), "--backend", "cpu", "--no-cache"]
    attached = [f"--attach={file}" for file in files]
    command = ["prlimit", f"--as={ADDRESS_SPACE_CAP}", str(binary), "ask", *model, "--max-tokens=4", *flags, *attached]
    started, peak = time.perf_counter(), 0.0
    with subprocess.Popen([*command, "?"], stdout=subprocess.DEVNULL) as run:
        while run.poll() is None:
            peak = max(peak, resident_mb(run.pid))
            time.sleep(0.01)
    if run.returncode != 0:
        sys.exit(f"{len(files)} photos with {flags} gave status {run.returncode}")
    return time.perf_counter() - started, peak


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", type=Path, default=ROOT / "target/release/bezel-cli")
    parser.add_argument("--counts", type=int, nargs="+", default=[1, 10, 50])
    arguments = parser.parse_args()
    highest = 0.0
    with tempfile.TemporaryDirectory() as scratch:
        files = photos(Path(scratch), max(arguments.counts))
        print("| asked | photos | seconds | peak memory, MB |\n| --- | --- | --- | --- |")
        # With the smallest budget, 50 photos fit the toy's context.
        for name, flags in [("each", ["--each"]), ("in one message", ["--image-tokens=4"])]:
            for count in arguments.counts:
                seconds, peak = measure(arguments.bin, flags, files[:count])
                highest = max(highest, peak)
                print(f"| {name} | {count} | {seconds:.2f} | {peak:.0f} |", flush=True)
    return 1 if highest > TARGET_MB else 0


if __name__ == "__main__":
    sys.exit(main())
