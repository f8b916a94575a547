"""Asks the starter to read small text in a screenshot, as one tile and as many."""

import argparse
import json
import os
import subprocess
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont

STARTER = "HuggingFaceTB/SmolVLM-256M-Instruct"
LINE = "The parcel code is 48213"
QUESTION = "What is the parcel code?"
TOKENS = 16


def ask(cli: str, picture: Path, *flags: str) -> Any:
    command = [cli, "ask", "--model", STARTER, "--backend", "cpu", "--temperature", "0", "--json", *flags]
    command += ["--max-tokens", str(TOKENS), "--attach", str(picture), QUESTION]
    return json.loads(subprocess.check_output(command, env=os.environ | {"BEZEL_HOME": str(picture.parent)}))


def compare_with_transformers(ours: Any, picture: Path) -> None:
    transformers = import_module("transformers")
    processor = transformers.AutoProcessor.from_pretrained(STARTER)
    model = transformers.AutoModelForImageTextToText.from_pretrained(STARTER, dtype="float32")
    messages = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": QUESTION}]}]
    prompt = processor.apply_chat_template(messages, add_generation_prompt=True)
    inputs = processor(text=prompt, images=[Image.open(picture)], return_tensors="pt")
    theirs = model.generate(**inputs, max_new_tokens=TOKENS, do_sample=False)[0].tolist()
    assert ours["prompt_token_ids"] + ours["token_ids"] == theirs, processor.decode(theirs[-TOKENS:])
    print(f"{len(ours['prompt_token_ids'])} prompt ids and {len(ours['token_ids'])} tokens are those of transformers")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", required=True)
    parser.add_argument("--transformers", action="store_true", help="also compare the ids with transformers'")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        picture, screenshot = Path(folder) / "screenshot.png", Image.new("RGB", (1920, 900), "white")
        ImageDraw.Draw(screenshot).text((560, 200), LINE, "black", ImageFont.load_default(16))
        screenshot.save(picture)
        coarse, fine = ask(arguments.bin, picture), ask(arguments.bin, picture, "--image-tokens", "1120")
        print(f"one tile: {coarse['text']!r}; many: {fine['text']!r}")
        assert "48213" in fine["text"] and "48213" not in coarse["text"]
        if arguments.transformers:
            compare_with_transformers(
                ask(arguments.bin, picture, "--image-tokens", "1120", "--quantize", "none"), picture
            )


if __name__ == "__main__":
    main()
