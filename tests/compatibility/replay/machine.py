"""A user's machine with nothing on it but Bezel, the fixtures and a hub on loopback."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
RELEASE = FIXTURES / "released/0.1.0"
REPOS = ["acme/plain", "acme/other"]
PATIENCE_S = 300


def load(file: Path) -> Any:
    return json.loads(file.read_text(encoding="utf-8"))


@dataclass
class Machine:
    programs: Path
    root: Path
    hub: str = ""

    def options(self, **variables: str) -> dict[str, Any]:
        inherited = {name: value for name, value in os.environ.items() if name in ("PATH", "TMPDIR")}
        own = {"HOME": str(self.root), "BEZEL_HOME": str(self.root), "HF_HOME": str(self.root / "hf")}
        environment = {**inherited, **own, "HF_ENDPOINT": self.hub, **variables}
        return {"env": environment, "cwd": FIXTURES, "encoding": "utf-8"}

    def cli(self, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        command = [str(self.programs / "bezel-cli"), *arguments]
        return subprocess.run(
            command, check=False, input=stdin, capture_output=True, timeout=PATIENCE_S, **self.options()
        )

    @contextmanager
    def running(self, program: str, *arguments: str, **variables: str) -> Iterator[subprocess.Popen[str]]:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([self.programs / program, *arguments], **pipes, **self.options(**variables)) as process:
            try:
                yield process
            finally:
                process.kill()
