"""Model files with real headers over holes, which read as zeros and take no room."""

import json
import math
import struct
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gguf
import numpy as np

Shapes = Mapping[str, Sequence[int]]
# A name, a shape with its outermost axis first, a type and a size in bytes.
GgufTensor = tuple[str, Sequence[int], gguf.GGMLQuantizationType, int]


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def write_json(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value), encoding="utf-8")


def write_safetensors(path: Path, shapes: Shapes, values: Mapping[tuple[str, int], float] | None = None) -> None:
    """BF16 tensors in the order given. `values` are by tensor and flat index."""
    listing, starts, end = {}, {}, 0
    for name, shape in shapes.items():
        starts[name], end = end, end + 2 * math.prod(shape)
        listing[name] = {"dtype": "BF16", "shape": list(shape), "data_offsets": [starts[name], end]}
    header = json.dumps(listing).encode()
    with path.open("wb") as file:
        first = file.write(struct.pack("<Q", len(header)) + header)
        file.truncate(first + end)
        for (name, index), value in (values or {}).items():
            file.seek(first + starts[name] + 2 * index)
            file.write(struct.pack("<f", value)[2:])


def write_gguf(path: Path, keys: Mapping[str, Any], tensors: Sequence[GgufTensor]) -> None:
    """Only `rope_freqs.weight` has values, as it holds a setting."""
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = gguf.GGUFWriter(path, "gemma4")
    for key, value in keys.items():
        if not key.startswith("GGUF.") and key != "general.architecture":
            writer.add_key_value(key, value, gguf.GGUFValueType.get_type(value))
    for name, shape, kind, size in tensors:
        writer.add_tensor_info(name, shape, np.dtype(np.float32), size, kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    writer.close()
    with path.open("r+b") as file:
        end = path.stat().st_size
        for name, shape, _, size in tensors:
            start = end + -end % 32
            end = start + size
            if name == "rope_freqs.weight":
                file.seek(start)
                file.write(np.where(np.arange(shape[0]) < shape[0] // 4, 1, 1e30).astype("<f4").tobytes())
        file.truncate(end)


def ask(cli: str, model: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    """One greedy token on the CPU."""
    flags = ["--backend", "cpu", "--quantize", "none", "--temperature", "0", "--max-tokens", "1", "--json"]
    command = [cli, "ask", "--model", str(model), *flags, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def answer(cli: str, model: Path, *arguments: str) -> Any:
    result = ask(cli, model, *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)
