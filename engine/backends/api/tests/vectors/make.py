"""Writes quantised matrices of two rows, each followed by the f32 values that its format's own library decodes.

Needs numpy, gguf and mlx (with mlx-cpu on Linux).
"""

from importlib import import_module
from pathlib import Path

import numpy as np

gguf = import_module("gguf")
mx = import_module("mlx.core")

HERE = Path(__file__).parent
ROWS = 2
BLOCK_TYPES = ["Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0", "Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K", "IQ4_NL", "IQ4_XS"]
GRID_AND_FP4_TYPES = ["IQ3_XXS", "IQ3_S", "MXFP4", "NVFP4"]
AFFINE_BITS_AND_GROUPS = [(2, 64), (3, 32), (4, 64), (5, 128), (6, 64), (8, 32)]


def write_blocks(name: str, rng: np.random.Generator) -> None:
    """Random bytes, two blocks a row, so that every bit of a block matters."""
    kind = gguf.GGMLQuantizationType[name]
    while True:
        stored = rng.integers(0, 256, (ROWS, 2 * gguf.GGML_QUANT_SIZES[kind][1]), np.uint8)
        with np.errstate(invalid="ignore", over="ignore"):
            values = gguf.dequantize(stored, kind)
        if np.isfinite(values).all():
            break
    (HERE / f"{name.replace('_', '').lower()}.bin").write_bytes(stored.tobytes() + values.tobytes())


def write_affine(bits: int, group: int, rng: np.random.Generator) -> None:
    """Codes, scales and biases, two groups a row."""
    stored = mx.quantize(mx.array(rng.standard_normal((ROWS, 2 * group), np.float32)), group, bits)
    arrays = [*stored, mx.dequantize(*stored, group, bits)]
    (HERE / f"affine{bits}.bin").write_bytes(b"".join(np.array(array).tobytes() for array in arrays))


def write_fp4(mode: str, group: int, rng: np.random.Generator) -> None:
    """Codes and scales, two groups a row."""
    stored = mx.quantize(mx.array(rng.standard_normal((ROWS, 2 * group), np.float32)), mode=mode)
    arrays = [*stored, mx.dequantize(*stored, mode=mode, dtype=mx.float32)]
    (HERE / f"mlx-{mode}.bin").write_bytes(b"".join(np.array(array).tobytes() for array in arrays))


if __name__ == "__main__":
    generator = np.random.default_rng(1)
    for block_type in BLOCK_TYPES:
        write_blocks(block_type, generator)
    for bit_count, group_size in AFFINE_BITS_AND_GROUPS:
        write_affine(bit_count, group_size, generator)
    for block_type in GRID_AND_FP4_TYPES:
        write_blocks(block_type, generator)
    write_fp4("mxfp4", 32, generator)
    write_fp4("nvfp4", 16, generator)
