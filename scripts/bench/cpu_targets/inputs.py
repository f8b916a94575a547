"""The files that both engines are given."""

import os
import random
import wave
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from .decoders import E2B, Shape, tensors, write_decoder
from .encoders import write_mmproj

ROOT = Path(__file__).resolve().parents[3]
WORDS = ["the", "a", "of", "to", "and", "river", "house", "walks", "green", "seven", "under", "slowly", "we", "found"]


def e2b() -> Path:
    """With its mmproj beside it. They are kept for the next run."""
    folder = ROOT / "target/peer/e2b"
    model = folder / "e2b-random-Q4_0.gguf"
    if not (folder / "written").exists():
        folder.mkdir(parents=True, exist_ok=True)
        write_decoder(model, E2B)
        write_mmproj(folder / "mmproj-e2b-random-BF16.gguf")
        (folder / "written").touch()
    return model


def as_much_as_fits(shape: Shape) -> Shape:
    """In a third of the memory, so that the file's pages stay beside an engine's own copy."""
    room = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 3
    while shape.layers > shape.period and sum(tensor.nbytes for tensor in tensors(shape)) > room:
        shape = replace(shape, layers=shape.layers - shape.period)
    return shape


def picture(folder: Path, scale: int = 1) -> Path:
    """Its size makes exactly 280 tokens, times the square of `scale`."""
    path = folder / f"picture-{scale}.png"
    blots = np.random.default_rng(0).integers(0, 256, (14, 20, 3), dtype=np.uint8)
    Image.fromarray(blots).resize((960 * scale, 672 * scale)).save(path)
    return path


def sound(folder: Path) -> Path:
    path, rate = folder / "sound.wav", 16_000
    with wave.open(str(path), "wb") as out:
        out.setparams((1, 2, rate, 0, "NONE", ""))
        out.writeframes(np.random.default_rng(0).normal(0, 3000, 30 * rate).astype("<i2").tobytes())
    return path


def text(words: int, seed: int = 0) -> str:
    return " ".join(random.Random(seed).choices(WORDS, k=words))
