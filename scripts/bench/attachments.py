#!/usr/bin/env python3
"""Measures how quickly bad files are refused, and how decoding grows with a file, under a 2 GB memory cap.

It prints two Markdown tables. Linux only. Needs ffmpeg, and about 2 GB of disk.
"""

import argparse
import os
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures"
MEMORY_CAP = 2 * 10**9


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    status: int
    complaint: str


def attach(binary: Path, file: Path) -> Run:
    """This model sees and cannot hear, so a sound is decoded and then turned down."""
    model = ["--model", str(FIXTURES / "checkpoints/moe"), "--backend", "cpu", "--no-cache"]
    started = time.perf_counter()
    child = subprocess.Popen(
        ["prlimit", f"--as={MEMORY_CAP}", binary, "ask", *model, "--max-tokens", "1", "--attach", file, "?"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    complaint = child.stderr.read().strip() if child.stderr else ""
    _, status, usage = os.wait4(child.pid, 0)
    return Run(time.perf_counter() - started, usage.ru_maxrss / 1000, os.waitstatus_to_exitcode(status), complaint)


def ffmpeg(source: str, *arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-f", "lavfi", "-i", source, *map(str, arguments)], check=True)


def pdf(pages: int, content: bytes) -> bytes:
    numbers = range(4, 4 + pages)
    kids = " ".join(f"{number} 0 R" for number in numbers)
    head = f"%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n2 0 obj <</Type/Pages/Kids[{kids}]>> endobj\n"
    stream = b"3 0 obj <</Length %d/Filter/FlateDecode>>\nstream\n%s\nendstream endobj\n" % (len(content), content)
    rest = "".join(f"{number} 0 obj <</Type/Page/Parent 2 0 R/Contents 3 0 R>> endobj\n" for number in numbers)
    return head.encode() + stream + f"{rest}trailer <</Root 1 0 R>>\n%%EOF\n".encode()


def wav_header(seconds: int) -> bytes:
    size = seconds * 192_000
    layout = struct.pack("<IHHIIHH", 16, 1, 2, 48_000, 192_000, 4, 16)
    return b"RIFF" + struct.pack("<I", size + 36) + b"WAVEfmt " + layout + b"data" + struct.pack("<I", size)


def bad_files(folder: Path) -> Iterator[Path]:
    def write(name: str, content: bytes, size: int | None = None) -> Path:
        (folder / name).write_bytes(content)
        os.truncate(folder / name, size or len(content))
        return folder / name

    spaces = zlib.compressobj()
    bomb = b"".join(spaces.compress(b" " * 10**7) for _ in range(300)) + spaces.flush()
    silent_mp3_frame = b"\xff\xe3\x18\xc0" + bytes(68)
    yield FIXTURES / "media/claims-900-megapixels.png"
    yield FIXTURES / "media/formats/locked.pdf"
    yield write("empty.jpg", b"")
    yield write("3-GB-of-zeros.png", b"", 3 * 10**9)
    yield write("5-GB.wav", wav_header(1), 5 * 10**9)
    yield write("4-hours.wav", wav_header(4 * 3600), 44 + 4 * 3600 * 192_000)
    yield write("cut-off-at-2-hours.wav", wav_header(9000), 7200 * 192_000)
    yield write("4-hours.mp3", silent_mp3_frame * 200_000)
    yield write("3-GB.log", b"a line\n" * 2_000_000, 3 * 10**9)
    yield write("5000-pages.pdf", pdf(5000, zlib.compress(b"")))
    yield write("unpacks-to-3-GB.pdf", pdf(1, bomb))
    yield write("cut-off.mp4", (FIXTURES / "video/quick.mp4").read_bytes()[:5000])
    ffmpeg("color=s=16x16:r=0.01", "-t", 4 * 3600, folder / "4-hours.mp4")
    yield folder / "4-hours.mp4"
    for suffix in ("jpg", "png"):
        whole = picture(folder / f"whole.{suffix}", 100).read_bytes()
        yield write(f"100-megapixels-cut-off.{suffix}", whole[: len(whole) * 9 // 10])


def picture(file: Path, megapixels: int) -> Path:
    height = 2 * round((megapixels * 10**6 * 3 / 4) ** 0.5 / 2)
    ffmpeg(f"testsrc2=s={height * 2 // 3 * 2}x{height}", "-frames:v", 1, file)
    return file


def sound(file: Path, minutes: int) -> Path:
    one_minute = file.with_stem("minute")
    ffmpeg("sine=f=440:r=48000", "-ac", 2, "-t", 60, one_minute)
    listing = file.with_suffix(".txt")
    listing.write_text(f"file '{one_minute.name}'\n" * minutes)
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-f", "concat", "-i", listing, "-c", "copy", file], check=True)
    return file


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", type=Path, default=ROOT / "target/release/bezel-cli")
    binary, faults = parser.parse_args().bin, 0
    with tempfile.TemporaryDirectory() as scratch:
        print("| file | seconds | MB | message |\n| --- | --- | --- | --- |")
        for file in bad_files(Path(scratch)):
            run = attach(binary, file)
            faults += run.status != 1 or file.name not in run.complaint
            print(f"| {file.name} | {run.seconds:.2f} | {run.peak_mb:.0f} | {run.complaint[-90:]} |", flush=True)

        print("\n| file | sizes | seconds | ratio | MB |\n| --- | --- | --- | --- | --- |")
        kinds: list[tuple[Callable[[Path, int], Path], int, str, list[str]]] = [
            (picture, 19, "megapixels", ["jpg", "png"]),
            (sound, 12, "minutes", ["wav", "mp3", "m4a", "opus"]),
        ]
        for make, size, unit, suffixes in kinds:
            for suffix in suffixes:
                file = Path(scratch, f"good.{suffix}")
                small, large = (attach(binary, make(file, size * factor)) for factor in (1, 10))
                faults += any(run.status != 0 and "cannot hear" not in run.complaint for run in (small, large))
                times = f"{small.seconds:.2f}, {large.seconds:.2f} | {large.seconds / small.seconds:.1f}x"
                print(f"| {suffix} | {size}, {10 * size} {unit} | {times} | {small.peak_mb:.0f}, {large.peak_mb:.0f} |")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
