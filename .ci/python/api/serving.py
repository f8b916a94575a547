"""A server on loopback, its clients, and what the toys say."""

import base64
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, TypeVar

import anthropic
import openai
import pydantic

FIXTURES = Path(__file__).resolve().parents[3] / "tests/fixtures"
KEY = "sesame"

QUESTIONS = {
    "Hello!": "Hello! Show me a shape or say a digit.",
    "Thank you.": "You are welcome.",
    "red-top.png": "I see a red shape at the top.",
    "blue-left.png": "I see a blue shape on the left.",
    "green-right.jpg": "I see a green shape on the right.",
    "seven.wav": "I hear the digit seven.",
    "two.wav": "I hear the digit two.",
}
WEATHER = "What is the weather in Oslo?"
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


class Place(pydantic.BaseModel):
    city: str = pydantic.Field(min_length=1, max_length=8)


class Forecast(pydantic.BaseModel):
    place: Place | None
    unit: Literal["c", "f"]
    days: int = pydantic.Field(ge=1, le=14)


@dataclass
class Server:
    openai: openai.OpenAI
    anthropic: anthropic.Anthropic
    pid: int


@contextmanager
def serving(program: str, checkpoint: str) -> Iterator[Server]:
    os.environ["no_proxy"] = "127.0.0.1"
    model = FIXTURES / "checkpoints" / checkpoint
    command = [program, "serve", "--model", str(model), "--port", "0", "--api-key", KEY]
    with tempfile.TemporaryDirectory() as home:
        env = {**os.environ, "BEZEL_HOME": home, "HF_HOME": home, "HOME": home}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as process:
            try:
                assert process.stdout
                url = process.stdout.readline().strip()
                assert url.startswith("http://127.0.0.1:"), "the server did not start"
                yield Server(
                    openai.OpenAI(base_url=url, api_key=KEY, max_retries=0, timeout=120),
                    anthropic.Anthropic(base_url=url.removesuffix("/v1"), api_key=KEY, max_retries=0, timeout=120),
                    process.pid,
                )
            finally:
                process.kill()


@cache
def encoded(question: str) -> str | None:
    """The file that a question names, if it names one."""
    file = FIXTURES / "media" / question
    return base64.b64encode(file.read_bytes()).decode() if file.is_file() else None


def expect(got: object, wanted: object) -> None:
    assert got == wanted, f"got {got!r}, wanted {wanted!r}"


E = TypeVar("E", bound=Exception)


def raised(kind: type[E], call: Callable[[], object]) -> E:
    try:
        call()
    except kind as error:
        return error
    raise AssertionError(f"this was answered, and should have raised {kind.__name__}")
