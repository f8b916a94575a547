"""Gives a hollow toy a full-size vocabulary, as `tokenizer.json` and as GGUF, and compares the ids.

Usage: tokenizer.py CLI TOKENIZER_JSON OUT
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import gguf
from hollow import GgufTensor, answer, read_json, write_gguf, write_json, write_safetensors

REPO = Path(__file__).parents[3]
TOYS = REPO / "tests/fixtures/checkpoints"
TEMPLATE = "{% for message in messages %}{{ message.content }}<bos>{% endfor %}"

# The ids that llama.cpp's tests record for Gemma 4.
RECORDED = {
    "Hello, world!": [9259, 236764, 1902, 236888],
    "Äpfel": [239122, 22744, 535],
    "ied 4 ½ months": [1178, 236743, 236812, 47041, 3794],
    "    Hello\n    Hello": [140, 9259, 107, 140, 9259],
    "\n\n\n": [109],
    "\t\n": [255968, 107],
    " this is 🦙.cpp": [672, 563, 236743, 478, 397, 404, 391, 236761, 12362],
    "нещо на Български": [1337, 12515, 1333, 4632, 165543, 3830],
    "កាន់តែពិសេសអាចខលចេញ": [234889, 63031, 219876, 66212, 239077, 237907, 144494],
    "Cửa Việt": [236780, 29719, 33154],
    "3333": [236800] * 4,
    "!!!!!!": [123947],
}


def write_folder(tokenizer: Path, size: int, folder: Path) -> None:
    config = read_json(TOYS / "toy/config.json")
    config["text_config"]["vocab_size"] = size
    write_json(folder / "config.json", config)
    shutil.copyfile(tokenizer, folder / "tokenizer.json")
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    stored = (TOYS / "toy/model.safetensors").read_bytes()
    (folder / "header").write_bytes(stored[8 : 8 + int.from_bytes(stored[:8], "little")])
    shapes = {name: entry["shape"] for name, entry in read_json(folder / "header").items() if "shape" in entry}
    for name, shape in shapes.items():
        if "embed_tokens" in name:
            shape[0] = size
    write_safetensors(folder / "model.safetensors", shapes)


def write_converted(tokenizer: Any, path: Path) -> None:
    ids, types = tokenizer["model"]["vocab"], gguf.TokenType
    added = {t["content"]: types.CONTROL if t["special"] else types.USER_DEFINED for t in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.get)
    merges = [" ".join(pair) for pair in tokenizer["model"]["merges"]]
    write_toy_gguf(tokens, [int(added.get(token, types.NORMAL)) for token in tokens], merges, path)


def write_toy_gguf(tokens: list[str], types: list[int], merges: list[str], path: Path) -> None:
    toy = gguf.GGUFReader(TOYS / "toy-Q8_0/toy-Q8_0.gguf")
    keys = {key: field.contents() for key, field in toy.fields.items() if not key.startswith("tokenizer.")} | {
        "tokenizer.ggml.model": "gemma4",
        "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.token_type": types,
        "tokenizer.ggml.merges": merges,
        "tokenizer.chat_template": TEMPLATE,
    }
    tensors: list[GgufTensor] = []
    for tensor in toy.tensors:
        rows, *rest = (int(size) for size in tensor.shape[::-1])
        grown = len(tokens) if "token_embd" in tensor.name else rows
        tensors.append((tensor.name, [grown, *rest], tensor.tensor_type, int(tensor.n_bytes) // rows * grown))
    write_gguf(path, keys, tensors)


def main(cli: str, source: Path, out: Path) -> None:
    tokenizer = read_json(source)
    ids = tokenizer["model"]["vocab"]
    write_folder(source, len(ids), out / "folder")
    write_converted(tokenizer, out / "converted.gguf")

    every_kind = "".join(list(ids)[::41]).replace("▁", " ")
    prose = (REPO / "docs/formats.md").read_text("utf-8")
    texts = [*RECORDED, every_kind, prose, *("\n" * lines + "x" for lines in range(1, 41)), "<bos><eos> <table>"]
    write_json(out / "messages.json", [{"role": "user", "content": text} for text in texts])
    original, converted = (
        answer(cli, out / model, "--messages", str(out / "messages.json"))["prompt_token_ids"]
        for model in ("folder", "converted.gguf")
    )
    recorded = [token for text in RECORDED.values() for token in [*text, ids["<bos>"]]]
    assert original[: len(recorded)] == recorded, original[: len(recorded)]
    assert original.count(ids["<bos>"]) == len(texts)
    assert converted == original
    print(f"a vocabulary of {len(ids)}: {len(RECORDED)} texts as recorded, and {len(original)} ids alike from GGUF")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
