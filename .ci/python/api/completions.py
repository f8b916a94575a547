"""Completions of a text, through OpenAI's client."""

import random
from typing import Any

from openai.types import Completion
from serving import Server, expect

# The toy has seen only chats, so it is given the one token " z" to go on with.
GOING_ON: dict[str, Any] = {"model": "any", "temperature": 0, "logit_bias": {"300": 100}}


def check(server: Server) -> None:
    reply = server.openai.completions.create(**GOING_ON, prompt=["a", "b"], max_tokens=2, logprobs=1)
    choices = Completion.model_validate(reply.to_dict()).choices
    expect([(choice.text, choice.finish_reason) for choice in choices], [(" z z", "length")] * 2)
    continued(server, "Hello!", random.Random(0))


def continued(server: Server, question: str, rng: random.Random) -> None:
    length = rng.randrange(1, 8)
    chunks = server.openai.completions.create(**GOING_ON, prompt=question, max_tokens=length, stream=True)
    expect("".join(chunk.choices[0].text for chunk in chunks), " z" * length)
