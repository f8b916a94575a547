"""Transcriptions, through OpenAI's client. The toy says what it hears, whatever it is asked."""

import random

from openai.types.audio import Transcription
from serving import FIXTURES, QUESTIONS, Server, expect


def check(server: Server) -> None:
    create, file = server.openai.audio.transcriptions.create, FIXTURES / "media/seven.wav"
    heard = QUESTIONS[file.name]
    expect(Transcription.model_validate(create(model="any", file=file).to_dict()).text, heard)
    expect(create(model="any", file=file, response_format="text"), f"{heard}\n")
    verbose = create(model="any", file=file, response_format="verbose_json", timestamp_granularities=["segment"])
    expect([(it.start, it.end, it.text) for it in verbose.segments or []], [(0, verbose.duration, heard)])
    events = create(model="any", file=file, stream=True)
    expect("".join(event.delta for event in events if event.type == "transcript.text.delta"), heard)


def transcribed(server: Server, _: str, rng: random.Random) -> None:
    name = rng.choice(["seven.wav", "two.wav"])
    expect(server.openai.audio.transcriptions.create(model="any", file=FIXTURES / "media" / name).text, QUESTIONS[name])
