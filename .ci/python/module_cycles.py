"""Fails if the top-level modules of a crate import each other, directly or by way of others.

It follows `crate::` and `super::` paths, grouped and glob imports, and the names that a crate's root imports.
Tests are exempt. It reads Rust's tokens and does not expand macros. Give it crates' root files, or none for all.
"""

import graphlib
import itertools
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

COMMENT_OR_LITERAL = r"""//[^\n]*|/\*.*?\*/|[bc]?r(\#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.[^']*|[^'\\])'"""
TOKEN = re.compile(rf"{COMMENT_OR_LITERAL}|(?P<code>::|\w+|\S)", re.DOTALL)
OPENING, CLOSING = {"(", "[", "{"}, {")", "]", "}"}
ITEM_KEYWORDS = {"const", "enum", "fn", "impl", "let", "mod", "static", "struct", "trait", "type", "use"}

# In these the backend's trait or struct names its operands and operations, which name it in turn.
EXEMPT_PACKAGES = {"bezel-backend", "bezel-mlx", "bezel-wgpu"}

Names = tuple[str, ...]


@dataclass
class Reference:
    """A path from the crate's root, and the name that it is imported as."""

    path: Names
    alias: str
    file: Path


@dataclass
class Module:
    """A top-level module with all below it, or the crate's root alone."""

    references: list[Reference] = field(default_factory=list)
    words: set[str] = field(default_factory=set)
    defined: set[str] = field(default_factory=set)


def tokens_of(source: str) -> list[str]:
    return [match["code"] for match in TOKEN.finditer(source) if match["code"]]


def end_of_group(tokens: list[str], start: int) -> int:
    """The index after the bracket that closes the one at `start`."""
    depth = 0
    for at in range(start, len(tokens)):
        depth += (tokens[at] in OPENING) - (tokens[at] in CLOSING)
        if depth == 0:
            return at + 1
    return len(tokens)


def end_of_item(tokens: list[str], at: int) -> int:
    """The index after the item, statement or field that begins at `at`."""
    is_item = False
    while at < len(tokens) and tokens[at] not in CLOSING:
        token = tokens[at]
        is_item |= token in ITEM_KEYWORDS
        at = end_of_group(tokens, at) if token in OPENING else at + 1
        if token in (";", "{") or (token == "," and not is_item):
            break
    return at


def without_tests(tokens: list[str]) -> list[str]:
    kept, at = [], 0
    while at < len(tokens):
        if tokens[at : at + 2] == ["#", "["]:
            end = end_of_group(tokens, at + 1)
            attribute = "".join(tokens[at + 2 : end - 1])
            if re.fullmatch(r"(\w+::)?test|cfg\(test\)|cfg\(all\((.*,)?test(,.*)?\)\)", attribute):
                at = end_of_item(tokens, end)
                continue
        kept.append(tokens[at])
        at += 1
    return kept


def paths_at(tokens: list[str], at: int, prefix: Names = ()) -> Iterator[tuple[Names, str]]:
    """Each path of the tree that begins at `at`, such as `a::{b, c::d as e}`, with the name that it binds."""
    if tokens[at] == "{":
        end = end_of_group(tokens, at) - 1
        at += 1
        while at < end:
            yield from paths_at(tokens, at, prefix)
            while at < end and tokens[at] != ",":
                at = end_of_group(tokens, at) if tokens[at] in OPENING else at + 1
            at += 1
        return
    path = prefix if tokens[at] == "self" else (*prefix, tokens[at])
    if tokens[at + 1 : at + 2] == ["::"]:
        yield from paths_at(tokens, at + 2, path)
    elif path:
        yield path, tokens[at + 2] if tokens[at + 1 : at + 2] == ["as"] else path[-1]


def from_root(path: Names, module: Names) -> Names:
    if path[0] == "crate":
        return path[1:]
    while path[:1] == ("super",):
        path, module = path[1:], module[:-1]
    return module + path


def read(tokens: list[str], file: Path, folder: Path, name: Names, modules: dict[str, Module]) -> None:
    """Adds the module `name` and those below it, whose files are in `folder`."""
    module = modules.setdefault(name[0] if name else "", Module())
    at = 0
    while at < len(tokens):
        token, before, after = tokens[at], tokens[at - 1] if at else "", tokens[at + 1 : at + 3]
        module.words.add(token)
        if before in ITEM_KEYWORDS - {"impl", "let", "use"}:
            module.defined.add(token)
        if token == "mod" and after[1:] == ["{"]:
            end = end_of_group(tokens, at + 2)
            read(tokens[at + 3 : end - 1], file, folder / after[0], (*name, after[0]), modules)
            at = end
            continue
        if token == "mod" and after[1:] == [";"]:
            flat = folder / f"{after[0]}.rs"
            read_file(flat if flat.exists() else folder / after[0] / "mod.rs", (*name, after[0]), modules)
        elif (token in ("crate", "super") and after[:1] == ["::"] and before != "::") or (before == "use" and not name):
            module.references += [Reference(from_root(path, name), alias, file) for path, alias in paths_at(tokens, at)]
        at += 1


def read_file(file: Path, name: Names, modules: dict[str, Module]) -> None:
    folder = file.parent if not name or file.name == "mod.rs" else file.with_suffix("")
    read(without_tests(tokens_of(file.read_text(encoding="utf-8"))), file, folder, name, modules)


def imports(root_file: Path) -> dict[str, dict[str, Path]]:
    """For each top-level module, those that it imports, each with a file that does."""
    modules: dict[str, Module] = {}
    read_file(root_file, (), modules)
    root = modules.pop("")
    owners = {name: name for name in modules}
    for reference in root.references:
        if reference.path and (owner := reference.path[0]) in modules:
            names = modules[owner].defined if reference.alias == "*" else {reference.alias}
            owners = dict.fromkeys(names, owner) | owners

    graph: dict[str, dict[str, Path]] = {name: {} for name in modules}
    for name, module in modules.items():
        for reference in module.references:
            used = sorted(module.words) if reference.path == ("*",) else reference.path[:1]
            for word in used:
                if owners.get(word, name) != name:
                    graph[name].setdefault(owners[word], reference.file)
    return graph


def cycles(root_file: Path) -> list[str]:
    """Names one cycle after another, until leaving out one import of each would leave none."""
    graph, found = imports(root_file), []
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            steps = list(itertools.pairwise(reversed(error.args[1])))
            found.append(", ".join(f"{graph[user][used]} imports {used}" for user, used in steps))
            del graph[steps[0][0]][steps[0][1]]
        else:
            return found


def workspace_roots() -> list[Path]:
    metadata = json.loads(subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version=1"]))
    packages = [package for package in metadata["packages"] if package["name"] not in EXEMPT_PACKAGES]
    targets = [target for package in packages for target in package["targets"]]
    roots = [Path(target["src_path"]) for target in targets if {"lib", "bin"} & set(target["kind"])]
    return [root.relative_to(Path.cwd()) for root in roots]


if __name__ == "__main__":
    root_files = [Path(argument) for argument in sys.argv[1:]] or workspace_roots()
    sys.exit("\n".join(f"a cycle: {cycle}" for root in root_files for cycle in cycles(root)) or None)
