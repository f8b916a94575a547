"""What a release did, and whether today's build still does it."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

ANY = "<any>"
# These depend on the machine, the time, or wording that is free to change. Only their type is kept.
VAGUE = {
    *("created", "updated", "speed", "thoughtMs", "percent", "ticket", "level", "logprob"),
    *("load_ms", "encode_ms", "prefill_ms", "decode_ms", "prefill_tok_s", "decode_tok_s", "peak_rss_mb"),
    *("first_token_ms", "reused_tokens", "cached_tokens", "proposed", "accepted"),
    *("memoryBytes", "freeBytes", "downloadBytes", "fileBytes", "fit", "recommended", "notices", "summary"),
}
# Lists that may gain items.
OPEN_LISTS = {"catalogue", "menus", "groups", "devices", "models"}


def type_of(value: Any) -> str:
    names = {bool: "<boolean>", int: "<number>", float: "<number>", str: "<string>", list: "<list>", dict: "<object>"}
    return names.get(type(value), ANY)


def blur(value: Any, vague: Collection[str]) -> Any:
    if isinstance(value, list):
        return [blur(item, vague) for item in value]
    if not isinstance(value, dict):
        return value
    is_failure = "message" in value and ("code" in value or "reason" in value)
    return {
        key: type_of(field) if key in vague or (is_failure and key == "message") else blur(field, vague)
        for key, field in value.items()
    }


def losses(now: Any, then: Any, path: str, is_open: bool = False) -> Iterator[str]:
    """
    An object may gain fields, and nothing else may change.

    >>> list(losses({"a": 1, "b": 2, "models": [3, 4]}, {"a": "<number>", "models": [4]}, "x"))
    []
    >>> list(losses({"a": "1", "c": [1, 2]}, {"a": "<number>", "b": None, "c": [1]}, "x"))
    ["x.a is '1', and was '<number>'", 'x.b is gone', 'x.c is [1, 2], and was [1]']
    """
    if isinstance(then, dict) and isinstance(now, dict):
        for key, field in then.items():
            if key in now:
                yield from losses(now[key], field, f"{path}.{key}", key in OPEN_LISTS)
            else:
                yield f"{path}.{key} is gone"
    elif isinstance(then, list) and isinstance(now, list) and is_open:
        for index, item in enumerate(then):
            against_each = [list(losses(other, item, f"{path}[{index}]", is_open)) for other in now]
            yield from min(against_each, key=len, default=[f"{path}[{index}] is gone"])
    elif isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        for index, (item_now, item_then) in enumerate(zip(now, then, strict=True)):
            yield from losses(item_now, item_then, f"{path}[{index}]")
    elif then not in (now, type_of(now), ANY):
        yield f"{path} is {now!r}, and was {then!r}"


def swap(value: Any, replacements: dict[str, str]) -> Any:
    text = json.dumps(value)
    for old, new in replacements.items():
        text = text.replace(json.dumps(old)[1:-1], json.dumps(new)[1:-1])
    return json.loads(text)


class Recording:
    """The steps of one scenario, by name. A file has one a line."""

    def __init__(self, file: Path, places: dict[str, str], is_being_made: bool) -> None:
        self.file, self.places, self.is_being_made = file, places, is_being_made
        lines = [] if is_being_made else file.read_text(encoding="utf-8").splitlines()
        self.steps: dict[str, Any] = dict(map(json.loads, lines))
        self.seen: list[str] = []
        self.faults: list[str] = []

    def hold(self, name: str, value: Any, vague: Collection[str] = ()) -> None:
        repeats = self.seen.count(name)
        self.seen.append(name)
        step, value = f"{name} #{repeats + 1}" if repeats else name, swap(value, self.places)
        if self.is_being_made:
            self.steps[step] = blur(value, {*VAGUE, *vague})
        else:
            self.faults += losses(value, self.steps.pop(step), step)

    def waive(self, name: str) -> None:
        del self.steps[name]

    def close(self) -> None:
        if self.is_being_made:
            lines = (json.dumps(step, ensure_ascii=False) + "\n" for step in self.steps.items())
            self.file.write_text("".join(lines), encoding="utf-8")
        else:
            self.faults += (f"{step} was not replayed" for step in self.steps)
