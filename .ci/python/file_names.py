"""Fails on names that work on Linux, but not on the disks of Windows and macOS, which ignore case."""

import re
import subprocess
import sys
import unicodedata
from collections import defaultdict
from pathlib import PurePosixPath

# An import may leave these out, so `./toasts.svelte` names both Toasts.svelte and toasts.svelte.ts.
IMPLIED_SUFFIXES = {".js", ".json", ".jsx", ".mjs", ".mts", ".ts", ".tsx"}
REFUSED_BY_WINDOWS = re.compile(r'[<>:"\\|?*]|[. ](/|$)|(^|/)(aux|con|nul|prn|com\d|lpt\d)([./]|$)', re.IGNORECASE)


def names_of(path: PurePosixPath) -> list[PurePosixPath]:
    """A file's own name, those of its folders, and the one that it is imported by."""
    imported_as = [path.with_suffix("")] if path.suffix in IMPLIED_SUFFIXES else []
    return [path, *path.parents, *imported_as]


def faults(paths: list[str]) -> list[str]:
    """
    >>> faults(["ui/Toasts.svelte", "ui/toasts.svelte.ts"])
    ['ui/Toasts.svelte and ui/toasts.svelte are one name when case is ignored']
    >>> faults(["Docs/a.md", "docs/b.md", "src/aux.rs"])
    ['Docs and docs are one name when case is ignored', 'Windows refuses the name src/aux.rs']
    >>> faults(["ui/Markdown.svelte", "ui/markdown.css", "ui/api.ts", "ui/api/index.ts", "src/console.rs"])
    []
    """
    spellings: defaultdict[str, set[str]] = defaultdict(set)
    for path in paths:
        for name in map(str, names_of(PurePosixPath(path))):
            spellings[unicodedata.normalize("NFC", name).casefold()].add(name)
    collisions = [sorted(names) for names in spellings.values() if len(names) > 1]
    return [
        *(f"{' and '.join(names)} are one name when case is ignored" for names in collisions),
        *(f"Windows refuses the name {path}" for path in paths if REFUSED_BY_WINDOWS.search(path)),
    ]


if __name__ == "__main__":
    tracked = subprocess.check_output(["git", "ls-files", "-z"], encoding="utf-8").split("\0")
    sys.exit("\n".join(faults(tracked)) or None)
