#!/usr/bin/env python3
"""Measures how `bezel-cli read` grows with a PDF, a workbook and a Word file, and holds it to pdftotext.

It prints two Markdown tables, and fails if a target is missed. Linux only. Needs pdftotext.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

MAX_GROWTH = 12
MAX_TIMES_PDFTOTEXT = 2

WORDS = ["the", "a", "of", "river", "lock", "keeper", "opened", "before", "barges", "timber", "passed", "downstream"]
# Each file ends with it, so that a reader that stops early is not taken for a fast one.
LAST_WORD = "Finis"

OPEN_XML = "http://schemas.openxmlformats.org"
RELATIONSHIPS = f"{OPEN_XML}/officeDocument/2006/relationships"


def sentence(rng: random.Random, words: int) -> str:
    return " ".join(rng.choices(WORDS, k=words))


def page_content(rng: random.Random, number: int, is_last: bool) -> bytes:
    """A heading, two columns of prose, and a table that is ruled on every other page."""
    texts = [(16, 50, 750, f"Chapter {number}"), (9, 300, 30, LAST_WORD if is_last else str(number))]
    texts[1:1] = [(9, x, 720 - 11 * line, sentence(rng, 7)) for x in (50, 320) for line in range(40)]
    rules = ""
    for row in range(12):
        cells = [f"{row + 1} May", sentence(rng, 2), "", ""]
        cells[2 + row % 2] = f"{rng.uniform(1, 999):.2f}"
        for column, cell in enumerate(cells):
            x, y = 50 + 125 * column, 240 - 15 * row
            texts.insert(-1, (9, x + 4, y + 4, cell))
            rules += f"{x} {y} 125 15 re S\n" * (number % 2)
    return (rules + "".join(f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n" for size, x, y, text in texts)).encode()


def write_pdf(path: Path, pages: int) -> None:
    rng = random.Random(1)
    kids = " ".join(f"{4 + 2 * page} 0 R" for page in range(pages))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {pages}/Kids[{kids}]/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for number in range(1, pages + 1):
        content = zlib.compress(page_content(rng, number, number == pages))
        objects.append(b"<</Type/Page/Parent 2 0 R/Contents %d 0 R>>" % (len(objects) + 2))
        objects.append(b"<</Length %d/Filter/FlateDecode>>\nstream\n%s\nendstream" % (len(content), content))
    with path.open("wb") as file:
        file.write(b"%PDF-1.4\n")
        table = b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
        for number, body in enumerate(objects, 1):
            table += b"%010d 00000 n \n" % file.tell()
            file.write(b"%d 0 obj\n%s\nendobj\n" % (number, body))
        trailer = b"trailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (len(objects) + 1, file.tell())
        file.write(table + trailer)


def relationship(kind: str, target: str) -> list[str]:
    one = f'<Relationship Id="r1" Type="{RELATIONSHIPS}/{kind}" Target="{target}"/>'
    return [f'<Relationships xmlns="{OPEN_XML}/package/2006/relationships">{one}</Relationships>']


def write_package(path: Path, main: str, kind: str, parts: dict[str, Iterable[str]]) -> None:
    """The parts are streamed, since this script's own memory is the least that a child can be seen to take."""
    types = (
        f'<Types xmlns="{OPEN_XML}/package/2006/content-types"><Default Extension="xml" ContentType="application/xml"/>'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/{main}" ContentType="application/vnd.openxmlformats-officedocument.{kind}.main+xml"/>'
        "</Types>"
    )
    parts = {"[Content_Types].xml": [types], "_rels/.rels": relationship("officeDocument", main), **parts}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
        for name, pieces in parts.items():
            with package.open(name, "w") as part:
                part.writelines(piece.encode() for piece in pieces)


def write_xlsx(path: Path, rows: int) -> None:
    rng = random.Random(1)

    def row(number: int) -> str:
        text = LAST_WORD if number == rows else sentence(rng, 3)
        figures = "".join(f'<c r="{column}{number}"><v>{rng.uniform(1, 999):.2f}</v></c>' for column in "BCDE")
        return f'<row r="{number}"><c r="A{number}" t="inlineStr"><is><t>{text}</t></is></c>{figures}</row>'

    spaces = f'xmlns="{OPEN_XML}/spreadsheetml/2006/main" xmlns:r="{RELATIONSHIPS}"'
    sheet = chain([f"<worksheet {spaces}><sheetData>"], map(row, range(1, rows + 1)), ["</sheetData></worksheet>"])
    parts: dict[str, Iterable[str]] = {
        "xl/workbook.xml": [
            f'<workbook {spaces}><sheets><sheet name="Log" sheetId="1" r:id="r1"/></sheets></workbook>'
        ],
        "xl/_rels/workbook.xml.rels": relationship("worksheet", "worksheets/sheet1.xml"),
        "xl/worksheets/sheet1.xml": sheet,
    }
    write_package(path, "xl/workbook.xml", "spreadsheetml.sheet", parts)


def write_docx(path: Path, paragraphs: int) -> None:
    rng = random.Random(1)
    texts = chain((sentence(rng, 30) for _ in range(paragraphs - 1)), [LAST_WORD])
    document = chain(
        [f'<w:document xmlns:w="{OPEN_XML}/wordprocessingml/2006/main"><w:body>'],
        (f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>" for text in texts),
        ["</w:body></w:document>"],
    )
    write_package(path, "word/document.xml", "wordprocessingml.document", {"word/document.xml": document})


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float


def run(command: list[str | Path]) -> Cost:
    """The peak is that of the largest process: the program or its decoder."""
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=output).pid, 0)
        seconds = time.perf_counter() - started
        output.seek(max(0, output.seek(0, os.SEEK_END) - 4000))
        if status or LAST_WORD.encode() not in output.read():
            sys.exit(f"{' '.join(map(str, command))} did not read the whole file")
    return Cost(seconds, usage.ru_maxrss / 1000)


def best(command: list[str | Path], runs: int) -> Cost:
    costs = [run(command) for _ in range(runs)]
    return Cost(min(cost.seconds for cost in costs), min(cost.peak_mb for cost in costs))


KINDS: list[tuple[str, str, int, Callable[[Path, int], None]]] = [
    ("pdf", "pages", 100, write_pdf),
    ("xlsx", "rows", 5000, write_xlsx),
    ("docx", "paragraphs", 3000, write_docx),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("target/release/bezel-cli"))
    parser.add_argument("--runs", type=int, default=5, help="the best of so many counts")
    parser.add_argument("--scale", type=float, default=1, help="of every file, to try a slow build")
    args = parser.parse_args()
    missed = []
    with tempfile.TemporaryDirectory() as folder:
        print("| file | sizes | seconds | ratio | peak memory, MB | ratio |\n" + "| --- " * 6 + "|")
        for extension, unit, size, write in KINDS:
            file, count, costs = Path(folder, f"file.{extension}"), max(1, round(size * args.scale)), []
            for times in (1, 10):
                write(file, times * count)
                costs.append(best([args.bin, "read", file], args.runs))
            small, large = costs
            slower, larger = large.seconds / small.seconds, large.peak_mb / small.peak_mb
            print(
                f"| {extension.upper()} | {count:,} and {10 * count:,} {unit} "
                f"| {small.seconds:.2f}, {large.seconds:.2f} | {slower:.1f}x "
                f"| {small.peak_mb:.0f}, {large.peak_mb:.0f} | {larger:.1f}x |"
            )
            if max(slower, larger) > MAX_GROWTH:
                missed.append(f"ten times the {unit} cost over {MAX_GROWTH} times as much")

        file, pages = Path(folder, "report.pdf"), max(1, round(300 * args.scale))
        write_pdf(file, pages)
        ours, theirs = best([args.bin, "read", file], args.runs), best(["pdftotext", file, "-"], args.runs)
        ratio = ours.seconds / theirs.seconds
        print("\n| PDF | Bezel, seconds | pdftotext, seconds | ratio |\n" + "| --- " * 4 + "|")
        print(f"| {pages} pages | {ours.seconds:.2f} | {theirs.seconds:.2f} | {ratio:.2f}x |")
        if ratio > MAX_TIMES_PDFTOTEXT:
            missed.append(f"a PDF takes over {MAX_TIMES_PDFTOTEXT} times as long as with pdftotext")
    for miss in missed:
        print(f"missed: {miss}", file=sys.stderr)
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
