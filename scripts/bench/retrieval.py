#!/usr/bin/env python3
"""Measures how well and how fast passages are found, prints a Markdown table, and fails if a target is missed.

Run it from the repository's root with a Python that has sentence-transformers and gguf. Linux only, with GNU time.
A part whose input is not given is left out, and the table says so.
"""

import argparse
import gzip
import json
import math
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from documents import Cost, write_pdf

ENGLISH = "ibm-granite/granite-embedding-small-english-r2"
MULTILINGUAL = "ibm-granite/granite-embedding-97m-multilingual-r2"
THREADS = 2
TIMED_OUT = 124
PARTS = ["words", "meaning", "cosine", "speed", "long", "scale"]


@dataclass
class Row:
    name: str
    value: float
    least: float = -math.inf
    most: float = math.inf

    def is_met(self) -> bool:
        return self.least <= self.value <= self.most

    def __str__(self) -> str:
        target = f"at least {self.least}" if self.most == math.inf else f"at most {self.most}"
        return f"| {self.name} | {self.value:.5g} | {target} | {'met' if self.is_met() else 'MISSED'} |"


class Bench:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments, self.folder, self.cli = arguments, folder, arguments.bin
        scifact = json.loads(gzip.decompress((arguments.shared / "retrieval/scifact.json.gz").read_bytes()))
        self.abstracts: list[str] = list(scifact["documents"].values())
        self.claims: list[str] = [query["text"] for query in scifact["queries"]]

    def scifact(self, embedder: str) -> float:
        score = self.arguments.shared / "retrieval/score"
        return float(subprocess.check_output([sys.executable, score, "--bin", self.cli, "--", "--embedder", embedder]))

    def xquad(self, language: str, embedder: str) -> float:
        """nDCG@10, with each paragraph as a file."""
        articles = json.loads((self.arguments.xquad / f"xquad.{language}.json").read_text())["data"]
        folder, questions = self.folder / f"xquad-{language}", []
        folder.mkdir(exist_ok=True)
        for number, paragraph in enumerate(paragraph for article in articles for paragraph in article["paragraphs"]):
            (folder / f"{number}.txt").write_text(paragraph["context"])
            questions += [(" ".join(asked["question"].split()), f"{number}.txt") for asked in paragraph["qas"]]
        command = [self.cli, "search", "--folder", folder, "--embedder", embedder, "--top", "20", "--json"]
        lines = subprocess.check_output(command, input="\n".join(text for text, _ in questions), text=True).split("\n")
        gains = []
        for (_, right), line in zip(questions, lines, strict=False):
            files = list(dict.fromkeys(hit["file"] for hit in json.loads(line)["hits"]))[:10]
            gains.append(1 / math.log2(files.index(right) + 2) if right in files else 0)
        return statistics.mean(gains)

    def words(self) -> Iterator[Row]:
        yield Row("SciFact nDCG@10, words alone", self.scifact("none"), least=0.67)
        for language in ["en", "de", "zh"] if self.arguments.xquad else []:
            yield Row(f"XQuAD {language} nDCG@10, words alone", self.xquad(language, "none"), least=0.9)

    def meaning(self) -> Iterator[Row]:
        yield Row("SciFact nDCG@10, with the English embedder", self.scifact(ENGLISH), least=0.75)

    @contextmanager
    def server(self, program: str, model: str, *flags: str) -> Iterator[str]:
        command = [program, "serve", "--port", "0", "--model", model, "--threads", str(THREADS), *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout
            try:
                yield process.stdout.readline().strip()
            finally:
                process.kill()

    def cosine(self) -> Iterator[Row]:
        texts = [*self.abstracts[:3], *self.claims[:3], "Wann öffnet die Schleuse?", "长江是中国最长的河流。", "a"]
        programs = {"cpu": self.cli, "wgpu": self.cli, "mlx": self.arguments.mlx_bin}
        for model in ENGLISH, MULTILINGUAL:
            expected = peer(model, "float32").encode(texts, normalize_embeddings=True)
            for backend, program in programs.items():
                for quantize, least in [("none", 0.999), ("auto", 0.99)] if program else []:
                    with self.server(program, model, "--backend", backend, "--quantize", quantize) as url:
                        worst = float((expected * embed(url, texts)).sum(axis=1).min())
                    yield Row(f"least cosine, {model.split('-')[3]}, {backend}, --quantize {quantize}", worst, least)

    def speed(self) -> Iterator[Row]:
        texts = self.abstracts[:128]
        peers = {dtype: peer(ENGLISH, dtype) for dtype in ["float32", "bfloat16"]}
        seconds: dict[str, list[float]] = {name: [] for name in ["ours", *peers]}
        with self.server(self.cli, ENGLISH) as url:
            for _ in range(self.arguments.rounds):
                for name, times in seconds.items():
                    started = time.perf_counter()
                    embed(url, texts) if name == "ours" else peers[name].encode(texts)
                    times.append(time.perf_counter() - started)
        best = {name: min(times) for name, times in seconds.items()}
        print({name: f"{len(texts) / time:.1f} passages/s" for name, time in best.items()}, file=sys.stderr)
        for dtype in peers:
            yield Row(f"passages a second, against sentence-transformers in {dtype}", best[dtype] / best["ours"], 1.5)

    def long(self) -> Iterator[Row]:
        if not self.arguments.model:
            return
        model, pdf = self.arguments.model, self.folder / "long.pdf"
        write_pdf(pdf, 100)
        if self.arguments.vocabulary:
            model = self.folder / "model.gguf"
            copy_with_vocabulary(self.arguments.model, self.arguments.vocabulary, model)
        command = [self.cli, "ask", "--model", model, "--no-cache", "--max-tokens", "1", "--attach", pdf]
        command += ["When did the barges with timber pass the lock?", "--embedder", MULTILINGUAL, "--read"]
        by_passages = run([*command, "passages"]).seconds
        whole = run([*command, "whole"], limit=self.arguments.stop_at * by_passages).seconds
        print(f"by passages {by_passages:.1f} s, whole {whole:.1f} s", file=sys.stderr)
        yield Row("first token about 100 pages: times sooner by passages", whole / by_passages, least=15)

    def scale(self) -> Iterator[Row]:
        sentences, rng, costs = " ".join(self.abstracts).split(". "), random.Random(1), []
        for count in 1000, 10_000:
            folder = self.folder / f"files-{count}"
            for number in range(count):
                (folder / str(number // 100)).mkdir(parents=True, exist_ok=True)
                paragraphs = [". ".join(rng.choices(sentences, k=5)) for _ in range(3)]
                (folder / f"{number // 100}/{number}.txt").write_text("\n\n".join(paragraphs))
            command = [self.cli, "search", "--folder", folder, "--json", "--embedder", self.arguments.scale_embedder]
            rounds = [run([*command, "cell"]) for _ in range(self.arguments.rounds)]
            costs.append(min(rounds, key=lambda cost: cost.seconds))
        print(costs, file=sys.stderr)
        yield Row("10,000 files against 1,000: time to index", costs[1].seconds / costs[0].seconds, most=12)
        yield Row("the same: peak memory", costs[1].peak_mb / costs[0].peak_mb, most=1.5)

        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdin and process.stdout
            times = []
            for claim in self.claims[:101]:
                started = time.perf_counter()
                print(claim, file=process.stdin, flush=True)
                process.stdout.readline()
                times.append(1000 * (time.perf_counter() - started))
        # The first waits for the program to start.
        yield Row("the slowest of 100 searches in 10,000 files, in ms", max(times[1:]), most=200)


def run(command: list[Any], limit: float = 0) -> Cost:
    """With an empty cache. It is stopped after `limit` seconds, if that is given."""
    shutil.rmtree(os.environ["BEZEL_HOME"], ignore_errors=True)
    # A child of this process would start with this one's peak.
    measured = ["time", "--quiet", "--format", "%M", "timeout", str(limit), *command]
    started = time.perf_counter()
    done = subprocess.run(measured, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False)
    if done.returncode not in (0, TIMED_OUT):
        sys.exit(done.stderr)
    return Cost(time.perf_counter() - started, int(done.stderr.split()[-1]) / 1000)


def copy_with_vocabulary(model: Path, vocabulary: Path, copy: Path) -> None:
    """The random model's own vocabulary takes nearly twice the tokens for English."""
    gguf, editor = import_module("gguf"), import_module("gguf.scripts.gguf_new_metadata")
    real = gguf.GGUFReader(vocabulary).fields
    fields = [real[f"tokenizer.ggml.{name}"] for name in ["tokens", "merges", "token_type"]]
    changes = {it.name: editor.MetadataDetails(it.types[0], it.contents(), sub_type=it.types[-1]) for it in fields}
    editor.copy_with_new_metadata(gguf.GGUFReader(model), gguf.GGUFWriter(copy, "gemma4"), changes, [])


def peer(model: str, dtype: str) -> Any:
    import_module("torch").set_num_threads(THREADS)
    return import_module("sentence_transformers").SentenceTransformer(model, model_kwargs={"dtype": dtype})


def embed(url: str, texts: list[str]) -> list[list[float]]:
    body = json.dumps({"input": texts}).encode()
    request = urllib.request.Request(f"{url}/embeddings", body, {"Content-Type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return [row["embedding"] for row in json.load(response)["data"]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", default="target/release/bezel-cli")
    parser.add_argument("--mlx-bin", help="a build with MLX, such as scripts/build-mlx makes")
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="the folder that holds retrieval/")
    parser.add_argument("--xquad", type=Path, help="a copy of google-deepmind/xquad")
    parser.add_argument("--model", type=Path, help="full-size E2B as GGUF, such as make_fullsize.py writes")
    parser.add_argument("--vocabulary", type=Path, help="for random weights: llama.cpp's ggml-vocab-gemma-4.gguf")
    parser.add_argument("--scale-embedder", default="none", metavar="M", help="for the 10,000 files")
    parser.add_argument("--stop-at", type=float, default=0, metavar="RATIO", help="where reading whole is given up")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BEZEL_HOME"] = f"{folder}/home"
        bench = Bench(arguments, Path(folder))
        print("| benchmark | measured | target | |\n| --- | --- | --- | --- |")
        for part in arguments.only:
            for row in getattr(bench, part)():
                print(row, flush=True)
                rows.append(row)
    for flag in "xquad", "mlx_bin", "model":
        if not getattr(arguments, flag):
            print(f"\nLeft out: what needs --{flag.replace('_', '-')}.")
    return 0 if all(row.is_met() for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
