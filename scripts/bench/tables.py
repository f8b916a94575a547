#!/usr/bin/env python3
"""Fills tables in the app, with no window, and prints how they turn out. Linux only.

  doubt    the starter's share of right cells, among those that are marked unsure and those that are not
  memory   the peak for 500 photos over that for 50
  xlsx     the types that LibreOffice finds in an exported workbook

Needs what app_memory.py does, and LibreOffice for the last.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from app_memory import ROOT, App, running
from PIL import Image, ImageDraw, ImageFilter

TOY = ROOT / "tests/fixtures/checkpoints/toy"
CORNERS = {"circle": 64, "square": 4, "triangle": 3}
COLOURS = {"red": (220, 30, 30), "green": (30, 160, 60), "blue": (30, 70, 220), "yellow": (240, 210, 20)}
COLUMNS: list[dict[str, Any]] = [
    {"name": "shape", "kind": "choice", "choices": list(CORNERS)},
    {"name": "colour of the shape", "kind": "choice", "choices": list(COLOURS)},
    {"name": "Is the shape red?", "kind": "yesNo"},
]
MOST_GROWTH = 1.3


def draw_shapes(folder: Path, count: int, side: int, seed: int) -> list[list[str | bool]]:
    """Some are tiny or blurred, so that there is something to be unsure of. Gives each one's true cells."""
    folder.mkdir()
    chance, truths = random.Random(seed), list[list[str | bool]]()
    for number in range(count):
        shape, colour = chance.choice(list(CORNERS)), chance.choice(["red", "red", *COLOURS])
        radius = side // chance.choice([50, 20, 8, 4, 3])
        x, y = (chance.randint(radius, side - radius) for _ in "xy")
        picture = Image.new("RGB", (side, side), "white")
        ImageDraw.Draw(picture).regular_polygon((x, y, radius), CORNERS[shape], fill=COLOURS[colour])
        picture.filter(ImageFilter.BoxBlur(chance.choice([0, 0, 2, 5]))).save(folder / f"{number:04}.jpg", quality=92)
        truths.append([shape, colour, colour == "red"])
    return truths


def fill(app: App, folder: Path, columns: list[dict[str, Any]]) -> list[Any]:
    chat, count = app.new_chat(), app.call("pick_table_folder", folder)
    app.call("fill_table", chat=chat, text="", columns=columns, files="dropped")
    for _ in range(count):
        app.await_answer()
        app.forget_events("answerWaits", "tableTimeLeft")
    question = app.call("messages", chat=chat, start=0, end=1)["messages"][0]["id"]
    return list(app.call("table", question=question)["rows"])


def doubt(arguments: argparse.Namespace, folder: Path) -> None:
    truths = draw_shapes(folder / "shapes", 40, 512, arguments.seed)
    with running(arguments.bin, arguments.starter) as app:
        rows = [row["answer"]["parts"][-1]["cells"] for row in fill(app, folder / "shapes", COLUMNS)]
    print("| column | right, of the unmarked | right, of the marked |\n| --- | --- | --- |")
    for index, column in enumerate(COLUMNS):
        outcomes: list[list[bool]] = [[], []]
        for cells, truth in zip(rows, truths, strict=True):
            outcomes[cells[index]["unsure"]].append(cells[index]["value"] == truth[index])
        print(f"| {column['name']} |", *(f"{sum(some)} of {len(some)} |" for some in outcomes), flush=True)


def memory(arguments: argparse.Namespace, folder: Path) -> None:
    peaks = []
    for count in (50, 500):
        draw_shapes(folder / str(count), count, arguments.side, arguments.seed)
        with running(arguments.bin, TOY) as app:
            fill(app, folder / str(count), COLUMNS)
            peaks.append(app.take_peak_mb())
    print(f"50 files: {peaks[0]:.0f} MB. 500 files: {peaks[1]:.0f} MB, or {peaks[1] / peaks[0]:.2f} times that.")
    if peaks[1] > MOST_GROWTH * peaks[0]:
        sys.exit(f"That is over {MOST_GROWTH}.")


def xlsx(arguments: argparse.Namespace, folder: Path) -> None:
    values = {"text": "=1+1", "number": -12.5, "date": "2026-03-31", "yesNo": True}
    draw_shapes(folder / "one", 1, 64, arguments.seed)
    with running(arguments.bin, TOY) as app:
        [row] = fill(app, folder / "one", [{"name": kind, "kind": kind} for kind in values])
        for column, value in enumerate(values.values()):
            app.call("correct_cell", answer=row["answer"]["id"], column=column, value=value)
        app.call("export_table", folder / "table.xlsx", questions=[row["question"]], format="xlsx")
    subprocess.run(["soffice", "--convert-to", "fods", "table.xlsx"], cwd=folder, check=True, capture_output=True)
    cells = ElementTree.parse(folder / "table.fods").findall(".//{*}table-row")[1][1:5]
    kind = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
    formula = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}formula"
    # It keeps a boolean as a function.
    found = [(cell.get(formula) or cell.get(kind), "".join(cell.itertext()).strip()) for cell in cells]
    print("LibreOffice finds", found)
    if found != [("string", "=1+1"), ("float", "-12.5"), ("date", "2026-03-31"), ("of:=TRUE()", "TRUE")]:
        sys.exit("That is not what was written.")


def main() -> None:
    parts = {part.__name__: part for part in (doubt, memory, xlsx)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--bin", type=Path, default=ROOT / "target/release/headless")
    parser.add_argument("--starter", type=Path, help="the starter's folder, for `doubt`")
    parser.add_argument("--side", type=int, default=1200, help="of the photos for `memory`, in pixels")
    parser.add_argument("--seed", type=int, default=2)
    arguments = parser.parse_args()
    if "doubt" in arguments.parts and not arguments.starter:
        parser.error("doubt needs --starter")
    for name in arguments.parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](arguments, Path(folder))


if __name__ == "__main__":
    main()
