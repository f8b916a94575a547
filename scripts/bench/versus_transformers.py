#!/usr/bin/env python3
"""Asks the starter about real photos, with Bezel and with transformers in f32, and compares them.

It fails unless the prompt ids are equal, the unquantised greedy tokens are equal, and the default
path names each subject. Speeds are printed as ratios. The photos are scikit-image's samples.

Needs: pip install torch torchvision transformers scikit-image num2words
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import skimage.data
import torch
from huggingface_hub import snapshot_download
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

STARTER = "HuggingFaceTB/SmolVLM-256M-Instruct"
QUESTION = "Describe this picture."
TOKENS = 48
SUBJECTS = {"chelsea": ["cat"], "coffee": ["coffee", "espresso"], "astronaut": ["astronaut", "space"]}


@dataclass
class Answer:
    prompt: list[int]
    tokens: list[int]
    text: str
    first_token_s: float
    decode_s: float

    def decode_speed(self) -> float:
        return (len(self.tokens) - 1) / self.decode_s


class Clock:
    """A streamer that notes when each token comes. Its first call is for the prompt."""

    def __init__(self) -> None:
        self.times: list[float] = []

    def put(self, _: object) -> None:
        self.times.append(time.perf_counter())

    def end(self) -> None:
        pass


def ask_transformers(model: Any, processor: Any, photo: Path) -> Answer:
    messages = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": QUESTION}]}]
    text = processor.apply_chat_template(messages, add_generation_prompt=True)
    started, clock = time.perf_counter(), Clock()
    inputs = processor(text=text, images=[Image.open(photo)], return_tensors="pt", do_image_splitting=False)
    with torch.inference_mode():
        ids = model.generate(**inputs, max_new_tokens=TOKENS, do_sample=False, streamer=clock)[0].tolist()
    prompt = inputs["input_ids"][0].tolist()
    tokens = ids[len(prompt) :]
    return Answer(prompt, tokens, processor.decode(tokens), clock.times[1] - started, clock.times[-1] - clock.times[1])


def ask_bezel(binary: Path, folder: str, photo: Path, *flags: str) -> Answer:
    command = [str(binary), "ask", QUESTION, "--model", folder, "--attach", str(photo), "--json"]
    command += ["--temperature", "0", "--max-tokens", str(TOKENS), *flags]
    got = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    seconds = {name: value / 1000 for name, value in got["timings"].items()}
    first_token_s = seconds["encode_ms"] + seconds["prefill_ms"]
    return Answer(got["prompt_token_ids"], got["token_ids"], got["text"], first_token_s, seconds["decode_ms"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", type=Path, default=Path(__file__).resolve().parents[2] / "target/release/bezel-cli")
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    folder = snapshot_download(STARTER, ignore_patterns="onnx/*")
    processor = AutoProcessor.from_pretrained(folder)
    model = AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.float32)
    device = ["--backend", args.backend, "--threads", str(torch.get_num_threads())]

    faults, pairs = [], []
    with tempfile.TemporaryDirectory() as photos:
        for name, words in SUBJECTS.items():
            photo = Path(photos) / f"{name}.png"
            Image.fromarray(getattr(skimage.data, name)()).save(photo)
            expected = ask_transformers(model, processor, photo)
            exact = ask_bezel(args.bin, folder, photo, *device, "--quantize", "none")
            for _ in range(args.rounds):
                pairs.append((ask_bezel(args.bin, folder, photo, *device), ask_transformers(model, processor, photo)))
            default = pairs[-1][0]
            print(f"{name}\n  transformers {expected.text!r}\n  exact        {exact.text!r}")
            print(f"  default      {default.text!r}", flush=True)
            holds = {
                "the prompt ids differ": exact.prompt == expected.prompt,
                "the greedy tokens differ": exact.tokens == expected.tokens,
                "the subject is not named": any(word in default.text.lower() for word in words),
            }
            faults += [f"{name}: {fault}" for fault, held in holds.items() if not held]

    decode = [statistics.median(pair[side].decode_speed() for pair in pairs) for side in (0, 1)]
    first = [statistics.median(pair[side].first_token_s for pair in pairs) for side in (0, 1)]
    print(f"decode       {decode[0]:.1f} against {decode[1]:.1f} tokens/s: {decode[0] / decode[1]:.2f} times as fast")
    print(f"first token  {first[0]:.2f} against {first[1]:.2f} s: {first[0] / first[1]:.2f} times as long")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
