"""The other end of the program in ../src."""

import json
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import Popen
from typing import Any

from machine import PATIENCE_S, Machine
from recording import Recording

# Which device a model is on, how much fits there, and what the model is called.
MODEL_WORDING = {"name", "context", "device"}


class Caller:
    def __init__(self, process: Popen[str], recording: Recording) -> None:
        self.process, self.recording = process, recording
        self.requests = 0
        self.unread: list[dict[str, Any]] = []
        self.arrival = threading.Condition()
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self) -> None:
        for line in self.process.stdout:
            with self.arrival:
                self.unread.append(json.loads(line))
                self.arrival.notify()

    def take(self, name: str, is_wanted: Callable[[dict[str, Any]], bool]) -> dict[str, Any]:
        with self.arrival:
            line = self.arrival.wait_for(lambda: next(filter(is_wanted, self.unread), None), PATIENCE_S)
            if line is None:
                raise TimeoutError(f"no {name} came")
            self.unread.remove(line)
            return line

    def begin(self, request: dict[str, Any]) -> int:
        print(json.dumps(request), file=self.process.stdin, flush=True)
        self.requests += 1
        return self.requests - 1

    def end(self, number: int) -> dict[str, Any]:
        outcome = self.take("outcome", lambda line: line.get("request") == number)
        del outcome["request"]
        return outcome

    def method(self, **request: Any) -> None:
        self.recording.hold(*request, self.end(self.begin(request)))

    def attempt(self, command: str, picked: Path | None = None, **arguments: Any) -> dict[str, Any]:
        call = {"command": command, "arguments": arguments, "picked": picked and str(picked)}
        return self.end(self.begin({"call": call}))

    def call(self, command: str, picked: Path | None = None, vague: Collection[str] = (), **arguments: Any) -> Any:
        outcome = self.attempt(command, picked, **arguments)
        self.recording.hold(command, outcome, {"model", *vague})
        return outcome.get("result")

    def event(self, kind: str, vague: Collection[str] = ()) -> dict[str, Any]:
        event = self.take(kind, lambda line: line.get("event", {}).get("type") == kind)["event"]
        self.recording.hold(f"event {kind}", event, {"model", *vague})
        return event

    def await_model(self, *states: str) -> None:
        def is_settled(line: dict[str, Any]) -> bool:
            model = line.get("event", {}).get("model")
            return bool(model) and model["state"]["kind"] in ("failed", *(states or ["ready"]))

        self.recording.hold("event model", self.take("model", is_settled)["event"], MODEL_WORDING)

    def answer(self) -> int:
        self.event("answersBegan")
        return self.event("answerEnded")["message"]["id"]


@contextmanager
def calling(machine: Machine, recording: Recording, *model: str) -> Iterator[Caller]:
    with machine.running("released-caller", *model) as process:
        yield Caller(process, recording)
