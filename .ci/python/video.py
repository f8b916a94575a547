"""Attaches clips in the common containers, and counts what the model is given. Usage: video.py CLI SCRATCH"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

FIXTURES = Path("tests/fixtures").resolve()
SOUND = ["-i", str(FIXTURES / "media/seven.wav")]
CLI, SCRATCH = Path(sys.argv[1]).resolve(), Path(sys.argv[2])


def ffmpeg(name: str, *arguments: str) -> str:
    subprocess.run(["ffmpeg", "-v", "error", *arguments, f"file:{name}"], cwd=SCRATCH, check=True)
    return name


def clip(name: str, frames: int, *options: str, rate: str = "25") -> str:
    source = f"testsrc=size=160x96:rate={rate},trim=end_frame={frames},format=yuv420p"
    return ffmpeg(name, "-f", "lavfi", "-i", source, *options)


def ask(name: str, model: str = "edge", **variables: str) -> subprocess.CompletedProcess[str]:
    flags = f"--backend cpu --max-tokens 1 --logprobs 1 --json --model {FIXTURES / 'checkpoints' / model}".split()
    command = [str(CLI), "ask", *flags, f"--attach={name}", "What moves?"]
    return subprocess.run(command, cwd=SCRATCH, env=os.environ | variables, capture_output=True, text=True, check=False)


def answer(name: str, model: str = "edge") -> Any:
    result = ask(name, model)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def frames_and_sounds(name: str, model: str = "edge") -> tuple[int, int]:
    config = json.loads((FIXTURES / "checkpoints" / model / "config.json").read_text())
    ids = answer(name, model)["prompt_token_ids"]
    return ids.count(config["boi_token_id"]), ids.count(config["boa_token_id"])


def assert_refused(result: subprocess.CompletedProcess[str], *words: str) -> None:
    assert result.returncode == 1 and all(word in result.stderr for word in words), result.stderr


def assert_batches_equal_solo_runs(files: list[str], model: str) -> None:
    def each(names: list[str]) -> list[Any]:
        flags = f"--each --backend cpu --temperature 0 --max-tokens 12 --logprobs 3 --json --model {model}".split()
        command = [str(CLI), "ask", *flags, *(f"--attach={SCRATCH / name}" for name in names), "What is it?"]
        lines = subprocess.run(command, cwd=FIXTURES / "checkpoints", capture_output=True, check=True).stdout
        return [json.loads(line)["logprobs"] for line in lines.splitlines()]

    alone = {file: each([file])[0] for file in files}
    for width in range(2, 9):
        names = (2 * files)[:width]
        assert each(names) == [alone[name] for name in names], f"{model} at a width of {width}"


def main() -> None:
    assert frames_and_sounds(clip("phone.mp4", 50, *SOUND)) == (32, 1)
    assert frames_and_sounds(clip("short.webm", 5, *SOUND)) == (5, 1)
    assert frames_and_sounds("short.webm", "moe") == (5, 0), "a model that cannot hear takes the frames"
    assert frames_and_sounds(clip("old.avi", 6, "-bf", "2")) == (6, 0)
    assert frames_and_sounds(clip("sparse.mp4", 6, rate="1/20")) == (6, 0)
    assert frames_and_sounds(clip("mute.mov", 2, "-f", "lavfi", "-i", "anullsrc=d=1")) == (2, 0)
    assert frames_and_sounds(clip("-i concat:a|b %d 'Тест'.jpg", 1, "-f", "mp4")) == (1, 0)
    assert frames_and_sounds(ffmpeg("trimmed.mp4", "-ss", "1.8", "-i", "phone.mp4", "-an", "-c", "copy")) == (5, 0)

    (SCRATCH / "cut.mp4").write_bytes((SCRATCH / "phone.mp4").read_bytes()[:5000])
    assert_refused(ask("cut.mp4"), "cut.mp4 is cut off")
    assert_refused(ask(clip("long.mkv", 5, rate="1/3600")), "long.mkv", "3 hours")
    assert_refused(ask("phone.mp4", BEZEL_FFMPEG=str(SCRATCH / "absent")), "phone.mp4", "the program ffmpeg. Install")

    (SCRATCH / "note.txt").write_text("Only words.")
    files = [clip("two.mp4", 2, *SOUND), "note.txt", str(FIXTURES / "media/red-top.png"), SOUND[1], "mute.mov"]
    for model in ("./edge", "./unified"):
        assert_batches_equal_solo_runs(files, model)
    print("video: 13 passed, 0 failed")


if __name__ == "__main__":
    main()
