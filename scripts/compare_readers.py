#!/usr/bin/env python3
"""Reads folders of PDFs and pictures with `bezel-cli read`, and compares them with Poppler, libheif and Pillow.

It prints each file that differs or is refused, and then the counts. Needs pdftotext, numpy, pillow and pillow-heif.
"""

import argparse
import io
import json
import subprocess
import tempfile
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps

LEAST_CHARACTERS = 0.98
# The mean difference of 8-bit values, between thumbnails.
MOST_DIFFERENCE = 6
THUMBNAIL = (32, 32)


def characters(text: str) -> Counter[str]:
    return Counter(character for character in unicodedata.normalize("NFKC", text) if character.isalnum())


def compare_pdf(file: Path, text: str) -> str | None:
    theirs = characters(subprocess.run(["pdftotext", file, "-"], capture_output=True, text=True, check=True).stdout)
    missing = theirs - characters(text)
    if missing.total() > (1 - LEAST_CHARACTERS) * theirs.total():
        return f"lacks {missing.total()} of {theirs.total()} letters and digits"
    return None


def as_shown(file: Path) -> Image.Image:
    """Upright, in sRGB and over white."""
    image = ImageOps.exif_transpose(Image.open(file))
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    alpha = image.convert("RGBA").getchannel("A")
    colours = image if image.mode in ("CMYK", "L") else image.convert("RGB")
    if profile := image.info.get("icc_profile"):
        try:
            source, target = ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
            colours = ImageCms.profileToProfile(colours, source, target, outputMode="RGB") or colours
        except (OSError, ImageCms.PyCMSError):
            pass  # Viewers ignore a profile that they cannot use.
    return Image.composite(colours.convert("RGB"), Image.new("RGB", image.size, "white"), alpha)


def compare_picture(file: Path, saved: Path) -> str | None:
    ours, theirs = Image.open(saved).convert("RGB"), as_shown(file)
    if abs(ours.width * theirs.height / (ours.height * theirs.width) - 1) > 0.05:
        return f"is {ours.size}, not {theirs.size}"
    small = [np.asarray(image.resize(THUMBNAIL, Image.Resampling.BOX), dtype=float) for image in (ours, theirs)]
    difference = np.abs(small[0] - small[1]).mean()
    return f"differs by {difference:.0f} of 255" if difference > MOST_DIFFERENCE else None


def outcome(binary: str, file: Path) -> tuple[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        is_pdf = file.suffix == ".pdf"
        command: list[str | Path] = [binary, "read", "--json", file, *([] if is_pdf else ["--pictures", folder])]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            return "refused", done.stderr.strip()
        try:
            if is_pdf:
                difference = compare_pdf(file, json.loads(done.stdout)["text"])
            else:
                difference = compare_picture(file, Path(folder, f"{file.name}-1.png"))
        except (OSError, ValueError, SyntaxError, subprocess.CalledProcessError) as error:
            return "read by Bezel alone", str(error)
    return ("different", difference) if difference else ("same", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--bin", default="target/release/bezel-cli")
    args = parser.parse_args()
    pillow_heif.register_heif_opener()
    Image.MAX_IMAGE_PIXELS = None
    for folder in args.folders:
        counts: Counter[str] = Counter()
        for file in sorted(folder.iterdir()):
            kind, detail = outcome(args.bin, file)
            counts[kind] += 1
            if detail:
                print(f"{kind} {file.name}: {detail}", flush=True)
        print(f"{folder}: {dict(counts)}")


if __name__ == "__main__":
    main()
