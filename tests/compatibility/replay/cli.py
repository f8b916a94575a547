"""Every command and flag of bezel-cli."""

import json
import shlex

from machine import FIXTURES, Machine
from recording import Recording

TOY = "--model checkpoints/toy --backend cpu --temperature 0"
BENCH = "bench -m checkpoints/toy --backend cpu --json"
COMMANDS = [
    f"ask {TOY} --attach media/red-top.png",
    f"ask {TOY} -a media/seven.wav --quantize none --json 'What do you hear?'",
    f"ask {TOY} -a media/red-top.png --quantize 8 --think --system 'Be brief.' --json",
    f"ask {TOY} -a media/red-top.png --quantize 4 --no-cache --threads 1 --context 512 --prefill-chunk 16",
    f"ask {TOY} -a media/red-top.png --quantize auto --image-tokens 70 --draft lookup --max-tokens 3 --json",
    f"ask {TOY} -a media/formats/letter.pdf --page-images --quantize none --draft off --max-tokens 1",
    f"ask {TOY} -a media/red-top.png -a media/seven.wav --each",
    f"ask {TOY} -a media/red-top.png -a missing.png --each --json",
    f"ask {TOY} --messages $HOME/messages.json --quantize none --json",
    f"ask {TOY} --quantize none --max-tokens 1 --json -",
    f"ask {TOY} --quantize none --max-tokens 1 --json",
    "ask -m checkpoints/toy-Q8_0/toy-Q8_0.gguf -a media/red-top.png --image-tokens 70 --top-k 1 --top-p 0.9 --seed 1",
    "ask -m checkpoints/toy-mlx-4bit --backend auto -a media/red-top.png --temperature 0",
    "ask -m checkpoints/edge --draft checkpoints/edge-assistant --quantize none --temperature 0 --max-tokens 2 --json Hi",
    "ask -m checkpoints/toy --backend wgpu --adapter 'no such adapter' Hi",
    "ask -m checkpoints/toy --backend mlx Hi",
    "ask -m missing.gguf Hi",
    "ask -m checkpoints/toy --no-such-flag",
    f"{BENCH} --prompt-tokens 8 --gen-tokens 2 --depth 4 --repeat 1 --sequences 2",
    f"{BENCH} --attach media/red-top.png --typing-seconds 0",
    "pull acme/plain",
    "pull acme/toy:Q8_0",
    "pull acme/missing",
    "ask -m acme/plain --temperature 0 -a media/red-top.png",
    "models --add checkpoints/toy-Q8_0 --download-to $HOME/drive --json",
    "pull acme/other",
    "rm acme/plain acme/other",
    "rm acme/plain",
    "models --forget checkpoints/toy-Q8_0 --download-to default --json",
]
# What these print is for people to read.
PROSE = [
    "--version",
    "--help",
    "models",
    "pull --list acme/toy",
    "doctor",
    "doctor --model missing.gguf --quantize 8 --context 512 --prefill-chunk 8 --draft off --no-cache --threads 1",
]
LIBRARY_WORDING = {"title", "repo", "licence", "drafter"}


def replay(machine: Machine, recording: Recording) -> None:
    parts = [{"type": "image", "path": str(FIXTURES / "media/red-top.png")}, {"type": "text", "text": "What is it?"}]
    turns = [("system", "Be brief."), ("user", "Hi"), ("assistant", "Hello."), ("user", parts)]
    messages = [{"role": role, "content": content} for role, content in turns]
    (machine.root / "messages.json").write_text(json.dumps(messages))

    for command in COMMANDS + PROSE:
        done = machine.cli(*(word.replace("$HOME", str(machine.root)) for word in shlex.split(command)), stdin="Hi")
        output: object = done.stdout
        if command in PROSE:
            output = bool(output)
        elif "--each --json" in command:
            output = [json.loads(line) for line in done.stdout.splitlines()]
        elif "--json" in command and done.returncode == 0:
            output = json.loads(done.stdout)
        recording.hold(command, {"status": done.returncode, "output": output}, {"error", "backend", *LIBRARY_WORDING})

    answer = json.loads(machine.cli(*shlex.split(f"ask {TOY} -a media/red-top.png --json --logprobs 2")).stdout)
    rankings = [[ranking[0][0], [type(it).__name__ for it in ranking[1]]] for ranking in answer["logprobs"]]
    recording.hold("--logprobs", {"backend": answer["backend"], "rankings": rankings})
