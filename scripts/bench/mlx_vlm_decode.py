"""Prints mlx-vlm's decode speed in tokens a second. versus_mlx_vlm.py runs it in an environment of its own."""

import argparse
import importlib
import time
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("tokens", type=int)
    parser.add_argument("--f32", action="store_true", help="widen the activations and scales")
    args = parser.parse_args()

    mx = importlib.import_module("mlx.core")
    generate_step = importlib.import_module("mlx_vlm.generate").generate_step
    model = importlib.import_module("mlx_vlm.utils").load_model(args.model)
    if args.f32:
        model.set_dtype(mx.float32)
        mx.eval(model.parameters())

    def decode(tokens: int) -> float:
        steps = generate_step(mx.array([[1]]), model, None, None, max_tokens=tokens + 1, temperature=0)
        next(steps)
        start = time.perf_counter()
        return sum(1 for _ in steps) / (time.perf_counter() - start)

    decode(8)  # Compiles its kernels.
    print(decode(args.tokens))


if __name__ == "__main__":
    main()
