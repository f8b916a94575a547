"""Gives a hollow toy Gemma 4's real vocabulary, and holds it to the ids that llama.cpp records.

Usage: vocabulary.py CLI VOCABULARY_GGUF OUT
"""

import sys
from pathlib import Path

import gguf
from hollow import answer, write_json
from tokenizer import write_toy_gguf

SEPARATOR = "\n__ggml_vocab_test__\n"
BYTE_ORDER_MARK = "\ufeff"


def main(cli: str, source: Path, out: Path) -> None:
    fields = gguf.GGUFReader(source).fields
    tokens, types, merges = (fields[f"tokenizer.ggml.{key}"].contents() for key in ("tokens", "token_type", "merges"))
    texts = Path(f"{source}.inp").read_bytes().decode().split(SEPARATOR)
    recorded = [[int(word) for word in line.split()] for line in Path(f"{source}.out").read_text().splitlines()]
    assert len(texts) == len(recorded) == 46, (len(texts), len(recorded))

    # Without their byte order marks these repeat other tokens, as three do in Google's July QAT files.
    unmarked = ["//", "<?", "#"]
    repeating = [token[1:] if token[:1] == BYTE_ORDER_MARK and token[1:] in unmarked else token for token in tokens]
    assert len(set(repeating)) == len(tokens) - len(unmarked)
    recorded += [[tokens.index(text)] for text in unmarked]
    write_json(out / "messages.json", [{"role": "user", "content": text} for text in texts + unmarked])
    expected = [token for ids in recorded for token in [*ids, tokens.index("<bos>")]]

    for name, vocabulary in [("as published", tokens), ("with repeats", repeating)]:
        write_toy_gguf(vocabulary, types, merges, out / "real.gguf")
        got = answer(cli, out / "real.gguf", "--messages", str(out / "messages.json"))["prompt_token_ids"]
        assert got == expected, f"{name}: {got}"
        print(f"Gemma 4's vocabulary {name}: all {len(texts)} texts give the recorded ids")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
