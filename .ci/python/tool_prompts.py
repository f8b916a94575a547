"""Compares Bezel's prompts for conversations with tools to those that Google's template was recorded to give."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

FIXTURES = Path(__file__).resolve().parents[2] / "tests/fixtures"
# Its own template knows nothing of tools, and opens an answer with an empty thought as the recorded one does.
MODEL = FIXTURES / "checkpoints/unified"
QUOTE = '<|"|>'

CALL = "<|tool_call>call:get_weather{city:§Oslo§,days:2}<tool_call|>"
CANCELLED = "<|tool_response>response:get_weather{value:§cancelled§}<tool_response|>"
TEXT_FIRST = [("Let me check.<turn|>\n", ""), ("<|tool_call>", "Let me check.<|tool_call>")]
ASKED = "<bos><|turn>user\nq<turn|>\n<|turn>model\n"

# Where the template falls into a trap: what Bezel writes in place of each piece. `§` is the quote token.
REPAIRS = {
    "parallel": [("hot", "swapped"), ("cold", "hot"), ("swapped", "cold")],
    "text-and-call": TEXT_FIRST,
    "text-and-call-think": TEXT_FIRST,
    "no-result": [("<|tool_response>", CANCELLED)],
    "no-result-then-user": [("<|tool_response>", f"{CANCELLED}<turn|>\n")],
    "no-ids": [("response:b{value:§1", "response:a{value:§1")],
    "schemas": [
        ("{a:{type:§STRING§}},}", "{a:{type:§STRING§}},type:§OBJECT§}}"),
        ("any:{type:§§}", "any:{type:§STRING§}"),
        ("n:{type", "n:{description:§(one of: [1,2], minimum: 0, default: 1)§,type"),
        ("ref:{type:§§}", "ref:{type:§STRING§}"),
        ("type:§['STRING', 'NULL']§", "nullable:true,type:§STRING§"),
    ],
    "free-object": [("additionalProperties:{type:§§}", "")],
}
# Where it fails, or drops a message.
INSTEAD = {
    "dict-content": f"{ASKED}{CALL}<|tool_response>response:get_weather{{temp:3}}<tool_response|>",
    "string-args": ASKED + "<|tool_call>call:f{a:1}<tool_call|><|tool_response>response:f{value:§x§}<tool_response|>",
    "orphan": "error: message 2 is a tool's result, but no call with its id is waiting for one",
}


def expected(name: str, rendered: str) -> str:
    prompt = INSTEAD.get(name, rendered.replace(QUOTE, "§"))
    for old, new in REPAIRS.get(name, []):
        assert prompt.count(old) == 1, (name, old)
        prompt = prompt.replace(old, new)
    return prompt.replace("§", QUOTE)


def from_bezel(binary: str, given: Any, tokenizer: Tokenizer, folder: Path) -> str:
    picture = json.dumps({"type": "image", "path": str(FIXTURES / "media/red-top.png")})
    (folder / "messages.json").write_text(json.dumps(given["messages"]).replace('{"type": "image"}', picture))
    (folder / "tools.json").write_text(json.dumps(given.get("tools", [])))
    command = [binary, "ask", "--model", str(MODEL), "--backend", "cpu", "--quantize", "none", "--no-cache", "--json"]
    command += ["--messages", str(folder / "messages.json"), "--tools", str(folder / "tools.json"), "--max-tokens", "0"]
    command += ["--think"] * given.get("enable_thinking", False)
    command += ["--keep-thoughts"] * given.get("preserve_thinking", False)
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        return result.stderr.splitlines()[-1]
    ids = json.loads(result.stdout)["prompt_token_ids"]
    prompt = str(tokenizer.decode(ids, skip_special_tokens=False))
    assert tokenizer.encode(prompt, add_special_tokens=False).ids == ids, f"{prompt!r} has other tokens"
    # A picture is one placeholder in the template's output, and a marked run of them in the prompt.
    return prompt.replace("<|image|>", "").replace("<|image><image|>", "<|image|>")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", required=True)
    parser.add_argument("cases", type=Path)
    args = parser.parse_args()
    cases, tokenizer = json.loads(args.cases.read_text()), Tokenizer.from_file(str(MODEL / "tokenizer.json"))
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for name, case in cases.items():
            wanted, got = expected(name, case["rendered"]), from_bezel(args.bin, case["input"], tokenizer, Path(folder))
            if got != wanted:
                failures += 1
                print(f"{name}:\n  wanted {wanted!r}\n  Bezel  {got!r}")
    print(f"tool prompts: {len(cases) - failures} passed, {failures} failed; {len(REPAIRS | INSTEAD)} avoid a trap")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
