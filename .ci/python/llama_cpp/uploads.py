"""Makes uploads of our checkpoints with the tools that other people use, and cases for the reference's `check`.

Usage: uploads.py REFERENCE OUT. The cases go in OUT/cases, and files that must be refused in OUT/refused/TYPE+TYPE.
"""

import json
import re
import shutil
import sys
from pathlib import Path
from typing import Any

import transformers
import wide
from tools import convert, quantize, recipes, tensor_types, write_importances

MATRIX = re.compile(r"(token_embd|attn_(q|k|v|qkv|output)|ffn_(gate|up|gate_up|down)(_exps)?)\.weight$")

TEXT_CASES = ["think-system"]
MEDIA_CASES = ["image", "audio", "image-draft-assistant"]

# A recipe, and the types that its matrices must have between them. Rows that did not fit would fall back to others.
LOADED = {
    **{name: {name} for name in ["F32", "F16", "BF16"]},
    **{name: {name, "Q6_K"} for name in ["Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q6_K"]},
    "Q8_0": {"Q8_0"},
    "Q2_K": {"Q2_K", "Q3_K", "Q4_K", "Q6_K"},
    "Q2_K_S": {"Q2_K", "Q4_K", "Q6_K"},
    "Q3_K_S": {"Q3_K", "Q6_K"},
    "Q3_K_M": {"Q3_K", "Q4_K", "Q5_K", "Q6_K"},
    "Q3_K_L": {"Q3_K", "Q5_K", "Q6_K"},
    "Q4_K_S": {"Q4_K", "Q5_K", "Q6_K"},
    "Q4_K_M": {"Q4_K", "Q6_K"},
    "Q5_K_S": {"Q5_K", "Q6_K"},
    "Q5_K_M": {"Q5_K", "Q6_K"},
    "IQ3_S": {"IQ3_S", "Q4_K", "Q6_K"},
    "IQ3_M": {"IQ3_S", "Q4_K", "Q6_K"},
    "IQ3_XS": {"IQ3_XXS", "IQ3_S", "Q4_K", "Q6_K"},
    "IQ4_NL": {"IQ4_NL", "Q5_K", "Q6_K"},
    "IQ4_XS": {"IQ4_XS", "Q5_K", "Q6_K"},
}
# A recipe, and the types in it that Bezel does not read.
REFUSED = {
    **{name: {name} for name in ["Q1_0", "Q2_0", "TQ1_0", "TQ2_0", "IQ2_XXS", "IQ2_XS"]},
    **{name: {name, "IQ2_XXS"} for name in ["IQ1_S", "IQ1_M"]},
    "IQ2_S": {"IQ2_XS"},
    "IQ2_M": {"IQ2_S"},
    "IQ3_XXS": {"IQ2_S"},
}


def write_case(path: Path, case: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_name(f"{path.name}.case.json").write_text(json.dumps(case))


def reuse_cases(cases: Path, names: list[str], model: Path, out: Path, drafter: Path | None = None) -> None:
    """The reference's own cases, for another form of the same weights."""
    for path in [cases / f"{name}.case.json" for name in names]:
        if not path.exists() or ("draft" in path.name and not drafter):
            continue
        case = json.loads(path.read_text())
        budget = json.loads((cases / case["model"] / "processor_config.json").read_text())["image_processor"]
        flags = ["--draft", str(drafter)] if "--draft" in case["flags"] else case["flags"]
        case |= {"model": str(model), "messages": str(cases / case["messages"]), "prefill_chunks": []}
        case["flags"] = (
            flags if "--image-tokens" in flags else [*flags, "--image-tokens", str(budget["max_soft_tokens"])]
        )
        write_case(out / path.name.removesuffix(".case.json"), case)


def write_conversions(reference: Path, out: Path) -> None:
    for name in ["edge", "unified", "moe", "dense"]:
        folder, files = reference / "checkpoints" / name, out / "converted" / name
        model = convert(folder, files / f"{name}-BF16.gguf", "--outtype", "bf16")
        convert(folder, files / f"mmproj-{name}-F32.gguf", "--outtype", "f32", "--mmproj")
        drafter = None
        if (assistant := folder.with_name(f"{name}-assistant")).exists():
            drafter = convert(assistant, files / f"mtp-{name}.gguf", "--outtype", "q8_0")
        reuse_cases(
            reference / "cases" / name, TEXT_CASES + MEDIA_CASES, model, out / "cases/converted" / name, drafter
        )

        fused = convert(folder, files / f"{name}-fused.gguf", "--outtype", "bf16", "--fuse-qkv")
        assert "blk.0.attn_qkv.weight" in tensor_types(fused)
        reuse_cases(reference / "cases" / name, TEXT_CASES, fused, out / "cases/fused" / name)


def write_saved_again(reference: Path, out: Path) -> None:
    """As a fine-tune comes out of transformers: whole, and as the decoder alone."""
    for name in ["edge", "unified", "moe"]:
        folder = reference / "checkpoints" / name
        whole = transformers.AutoModelForImageTextToText.from_pretrained(folder)
        decoder = transformers.AutoModelForCausalLM.from_config(whole.config.text_config, dtype=whole.dtype)
        decoder.model.load_state_dict(whole.model.language_model.state_dict())
        for kind, model, cases in [("whole", whole, TEXT_CASES + MEDIA_CASES), ("decoder", decoder, TEXT_CASES)]:
            saved = out / "saved" / f"{name}-{kind}"
            model.save_pretrained(saved, max_shard_size="1MB")
            transformers.AutoTokenizer.from_pretrained(folder).save_pretrained(saved)
            if kind == "whole":
                shutil.copyfile(folder / "processor_config.json", saved / "processor_config.json")
            reuse_cases(reference / "cases" / name, cases, saved, out / "cases/saved" / saved.name)


def matrix_types(file: Path) -> set[str]:
    return {kind for name, kind in tensor_types(file).items() if MATRIX.search(name)}


def write_quantised(out: Path) -> None:
    def add_case(folder: Path, file: Path, types: set[str]) -> None:
        assert matrix_types(file) == types, f"{file.name} has {matrix_types(file)}"
        case = {"model": str(file), "messages": str(messages), "max_tokens": wide.STEPS, "tolerance": 0.08}
        write_case(out / "cases/quantised" / file.stem, case | {"expected": wide.expected_answer(folder, file)})

    files, messages = out / "quantised", out / "messages.json"
    messages.write_text(json.dumps(wide.MESSAGES))
    assert recipes() == {*LOADED, *REFUSED, "MXFP4_MOE"}, recipes()

    edge = wide.write_checkpoint(wide.EDGE, out / "wide/edge")
    source = convert(edge, out / "wide/edge.gguf", "--outtype", "bf16")
    importances = ["--imatrix", str(write_importances(source, out / "wide/imatrix.gguf"))]
    for recipe, types in LOADED.items():
        add_case(edge, quantize(source, files / f"{recipe}.gguf", recipe, *importances), types)
    for recipe, types in REFUSED.items():
        file = quantize(source, out / "refused" / "+".join(types) / f"edge-{recipe}.gguf", recipe, *importances)
        assert matrix_types(file).difference(*LOADED.values()) == types, f"{file.name} has {matrix_types(file)}"

    moe = wide.write_checkpoint(wide.MOE, out / "wide/moe")
    source = convert(moe, out / "wide/moe.gguf", "--outtype", "bf16", "--fuse-qkv")
    add_case(moe, quantize(source, files / "MXFP4_MOE.gguf", "MXFP4_MOE"), {"MXFP4", "Q8_0"})
    wide.store_mlps_as_nvfp4(moe)
    add_case(moe, convert(moe, files / "NVFP4.gguf", "--outtype", "bf16"), {"NVFP4", "BF16"})


if __name__ == "__main__":
    reference_folder, out_folder = (Path(argument).resolve() for argument in sys.argv[1:])
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    write_conversions(reference_folder, out_folder)
    write_saved_again(reference_folder, out_folder)
    write_quantised(out_folder)
