"""Runs llama.cpp's converter and quantiser, from the folder that scripts/lib/llama-cpp.sh sets up."""

import contextlib
import io
import logging
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import gguf
import numpy as np

LLAMA_CPP = Path(os.environ["LLAMA_CPP"])
QUANTIZE = LLAMA_CPP / "build/bin/llama-quantize"


def convert(folder: Path, out: Path, *flags: str) -> Path:
    """In this process, since importing PyTorch takes longer than a conversion."""
    out.parent.mkdir(parents=True, exist_ok=True)
    script = str(LLAMA_CPP / "source/convert_hf_to_gguf.py")
    sys.argv = [script, str(folder), "--outfile", str(out), *flags]
    logging.disable(logging.WARNING)
    with contextlib.redirect_stderr(io.StringIO()):
        runpy.run_path(script, run_name="__main__")
    return out


def quantize(source: Path, out: Path, recipe: str, *flags: str) -> Path:
    out.parent.mkdir(parents=True, exist_ok=True)
    command = [str(QUANTIZE), *flags, str(source), str(out), recipe, "1"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stderr[-2000:]
    return out


def recipes() -> set[str]:
    """Every type that the quantiser offers, without its aliases."""
    usage = subprocess.run([QUANTIZE, "--help"], capture_output=True, text=True, check=False).stdout
    return set(re.findall(r"^\s+\d+\s+or\s+(\w+)\s*: (?!alias)", usage, re.MULTILINE))


def write_importances(model: Path, out: Path) -> Path:
    """An importance matrix in which all inputs count alike. The smallest types cannot be made without one."""
    writer = gguf.GGUFWriter(out, "imatrix")
    writer.add_array("imatrix.datasets", ["none"])
    writer.add_uint32("imatrix.chunk_count", 1)
    writer.add_uint32("imatrix.chunk_size", 1)
    for tensor in gguf.GGUFReader(model).tensors:
        if len(tensor.shape) == 2 and tensor.name.startswith("blk."):
            writer.add_tensor(f"{tensor.name}.in_sum2", np.ones((1, int(tensor.shape[0])), np.float32))
            writer.add_tensor(f"{tensor.name}.counts", np.ones((1, 1), np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return out


def tensor_types(model: Path) -> dict[str, str]:
    return {tensor.name: tensor.tensor_type.name for tensor in gguf.GGUFReader(model).tensors}
