"""Gives a tiny checkpoint each chat template in turn, and compares Bezel's prompts with Jinja2's."""

import argparse
import itertools
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

FIXTURES = Path(__file__).resolve().parents[2] / "tests/fixtures"
PICTURE = {"type": "image", "path": str(FIXTURES / "media/red-top.png")}
SOUND = {"type": "audio", "path": str(FIXTURES / "media/two.wav")}

Conversation = list[dict[str, Any]]


def text(words: str) -> dict[str, str]:
    return {"type": "text", "text": words}


def turns(*pairs: tuple[str, object]) -> Conversation:
    return [{"role": role, "content": content} for role, content in pairs]


CONVERSATIONS = [
    turns(("user", "Hello!")),
    turns(("user", "")),
    turns(("system", " Be brief.\n"), ("user", "\n\u3000 Ünïcode 語 🎉 <b> & 'quotes'\u001f\n\n")),
    turns(("system", [text(" One. "), text("Two.")]), ("user", [text(" a "), text(" b ")])),
    turns(("user", [PICTURE, text("Both?"), SOUND]), ("assistant", "Yes."), ("user", [PICTURE])),
    turns(("user", "Why?"), ("assistant", "<|channel>thought\nHm.<channel|> Because. "), ("user", "And?")),
    turns(("user", "Go"), ("assistant", [text("<|channel>thought\nopen")]), ("assistant", "on"), ("user", "?")),
    turns(("user", "One"), ("user", "Two"), ("assistant", ""), ("system", "Late"), ("user", "Three")),
    turns(*[("user", "Again?"), ("assistant", "Again.")] * 150, ("user", "Enough")),
]


def with_system_as_string(messages: Conversation) -> Conversation:
    first, *rest = messages
    if first["role"] != "system" or isinstance(first["content"], str):
        return messages
    return [first | {"content": " ".join(part["text"].strip() for part in first["content"])}, *rest]


def from_bezel(binary: str, model: Path, messages: Conversation, think: bool) -> str:
    file = model / "messages.json"
    file.write_text(json.dumps(messages))
    command = [binary, "ask", "--model", str(model), "--messages", str(file), "--backend", "cpu"]
    flags = ["--quantize", "none", "--max-tokens", "0", "--json", *["--think"] * think]
    ids = json.loads(subprocess.run(command + flags, capture_output=True, check=True).stdout)["prompt_token_ids"]
    prompt = str(Tokenizer.from_file(str(model / "tokenizer.json")).decode(ids, skip_special_tokens=False))
    # An attachment is one placeholder in the template's output, and a marked run of them in the prompt.
    for kind in ("image", "audio"):
        prompt = prompt.replace(f"<|{kind}|>", "").replace(f"<|{kind}><{kind}|>", f"<|{kind}|>")
    return prompt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", required=True)
    parser.add_argument("templates", type=Path, nargs="+")
    parser.add_argument("--system-as-string", action="store_true", help="for a template that cannot read its parts")
    args = parser.parse_args()
    jinja = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"])
    with tempfile.TemporaryDirectory() as folder:
        model = Path(shutil.copytree(FIXTURES / "checkpoints/edge", Path(folder) / "edge"))
        for path in args.templates:
            shutil.copyfile(path, model / "chat_template.jinja")
            template = jinja.from_string(path.read_text())
            for messages, think in itertools.product(CONVERSATIONS, (False, True)):
                settings = {"bos_token": "<bos>", "add_generation_prompt": True, "enable_thinking": think}
                given = with_system_as_string(messages) if args.system_as_string else messages
                expected = template.render(messages=given, **settings)
                if (got := from_bezel(args.bin, model, messages, think)) != expected:
                    sys.exit(f"{path}:\n  Jinja2 {expected!r}\n  Bezel  {got!r}")
            print(f"{path}: {2 * len(CONVERSATIONS)} prompts are Jinja2's")


if __name__ == "__main__":
    main()
