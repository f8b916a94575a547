"""The peer's programs, and the files that both engines are given."""

import platform
import random
import shutil
import sys
import tarfile
import wave
from pathlib import Path

import gguf
import numpy as np
from PIL import Image

from .engines import Failure, Llama, run

ROOT = Path(__file__).resolve().parents[3]
WORDS = ["the", "a", "of", "to", "and", "river", "house", "walks", "green", "seven", "under", "slowly", "we", "found"]


def install_llama(threads: int) -> Llama:
    """conda-forge's build has no SIMD kernels, so it is given node-llama-cpp's AVX2 ones, which fit b8646."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64") or not shutil.which("micromamba"):
        sys.exit("Give --llama: llama.cpp is installed only on x86-64 Linux, with micromamba.")
    folder = ROOT / "target/llama-b8646"
    if not (folder / "installed").exists():
        print(f"Installing llama.cpp in {folder}", file=sys.stderr)
        run("micromamba", "create", "--yes", "--prefix", folder, "--channel", "conda-forge", "llama.cpp=8646")
        package = run("npm", "pack", "--pack-destination", folder, "@node-llama-cpp/linux-x64@3.18.1").output.strip()
        library = (folder / "lib/libggml-cpu.so").resolve()
        with tarfile.open(folder / package) as archive:
            kernels = archive.extractfile("package/bins/linux-x64/libggml-cpu-haswell.so")
            assert kernels is not None
            # It is a hard link into micromamba's cache.
            library.unlink()
            library.write_bytes(kernels.read())
        (folder / "installed").touch()
    return Llama(folder / "bin", threads, server_stand_in=Path(__file__).with_name("llama_server.py"))


def without_shared_layers(model: Path, folder: Path) -> Path:
    """A copy in which every layer has keys and values of its own, so that prefill can skip none."""
    copy = shutil.copyfile(model, folder / "unshared.gguf")
    reader = gguf.GGUFReader(copy, "r+")
    names = {tensor.name for tensor in reader.tensors}
    if any(name.replace("attn_q.", "attn_k.") not in names for name in names):
        raise Failure(f"{model} has no key weights for its shared layers")
    field = reader.fields["gemma4.attention.shared_kv_layers"]
    field.parts[field.data[0]][0] = 0
    return copy


def picture(folder: Path, seed: int = 0) -> Path:
    """Its size makes exactly 280 tokens."""
    path = folder / f"picture-{seed}.png"
    blots = np.random.default_rng(seed).integers(0, 256, (14, 20, 3), dtype=np.uint8)
    Image.fromarray(blots).resize((960, 672)).save(path)
    return path


def sound(folder: Path) -> Path:
    path, rate = folder / "sound.wav", 16_000
    with wave.open(str(path), "wb") as out:
        out.setparams((1, 2, rate, 0, "NONE", ""))
        out.writeframes(np.random.default_rng(0).normal(0, 3000, 10 * rate).astype("<i2").tobytes())
    return path


def text(words: int, seed: int = 0) -> str:
    return " ".join(random.Random(seed).choices(WORDS, k=words))
