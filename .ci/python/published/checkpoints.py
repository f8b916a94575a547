"""Writes hollow copies of the published checkpoints from their listings, and runs a step of E2B's.

Usage: checkpoints.py CLI LISTINGS OUT. The engine's `published` tests read OUT/listed and OUT/configs.
"""

import re
import shutil
import sys
from pathlib import Path

import gguf
from hollow import answer, read_json, write_gguf, write_json, write_safetensors

# The last row of the per-layer table, which starts 4.7 GB into that tensor.
LAST, OTHER = 262_143, 262_142

VISION = ["vision_tower", "vision_embedder", "embed_vision"]

# What the listings leave out of a GGUF header.
OTHER_KEYS = {
    "gemma4.attention.key_length": 512,
    "gemma4.attention.key_length_swa": 256,
    "gemma4.attention.layer_norm_rms_epsilon": 1e-6,
    "gemma4.rope.freq_base": 1e6,
    "gemma4.rope.freq_base_swa": 1e4,
    "tokenizer.ggml.model": "gemma4",
    "tokenizer.ggml.tokens": ["<pad>", "a", "aa"],
    "tokenizer.ggml.token_type": [3, 1, 1],
    "tokenizer.ggml.merges": ["a a"],
}


def copy_settings(source: Path, folder: Path) -> None:
    folder.mkdir(parents=True)
    for name in ("config.json", "processor_config.json", "generation_config.json", "tokenizer_config.json"):
        if (source / name).exists():
            shutil.copyfile(source / name, folder / name)


def write_e2b(source: Path, folder: Path) -> None:
    """Its few values make OTHER follow LAST only if LAST's row of the per-layer table is read."""
    rows = re.findall(
        r"^\| \d+ \| `(.+?)` \| (.*?) \| bfloat16", (source / "tensors-bf16.md").read_text("utf-8"), re.MULTILINE
    )
    shapes = {name: [int(size) for size in shape.split("×") if size] for name, shape in rows}
    assert len(shapes) == 2011
    text = "model.language_model."
    hidden, table = shapes[f"{text}embed_tokens.weight"][1], shapes[f"{text}embed_tokens_per_layer.weight"][1]
    size = shapes[f"{text}layers.0.per_layer_projection.weight"][1]
    values = {(name, 0): 1.0 for name in shapes if name.endswith("layer_scalar")} | {
        (f"{text}embed_tokens.weight", LAST * hidden): 1.0,
        (f"{text}embed_tokens.weight", OTHER * hidden + 1): 1.0,
        (f"{text}embed_tokens_per_layer.weight", LAST * table): 1.0,
        (f"{text}layers.0.per_layer_input_gate.weight", 0): 1.0,
        (f"{text}layers.0.per_layer_projection.weight", size): 1.0,
        (f"{text}layers.0.post_per_layer_input_norm.weight", 1): 2.0,
        (f"{text}norm.weight", 0): 1.0,
        (f"{text}norm.weight", 1): 1.0,
    }
    copy_settings(source, folder)
    write_safetensors(folder / "model.safetensors", shapes, values)
    words = {"type": "WordLevel", "vocab": {"last": LAST, "other": OTHER}, "unk_token": "other"}
    write_json(folder / "tokenizer.json", {"model": words})
    (folder / "chat_template.jinja").write_text("last")


def write_sharded(source: Path, folder: Path) -> None:
    tensors = read_json(source / "tensors-bf16.json")["tensors"]
    copy_settings(source, folder)
    write_json(folder / "model.safetensors.index.json", {"weight_map": {t["name"]: t["shard"] for t in tensors}})
    for shard in {tensor["shard"] for tensor in tensors}:
        write_safetensors(folder / shard, {t["name"]: t["shape"] for t in tensors if t["shard"] == shard})


def write_listed_gguf(listing: Path, config: Path, path: Path) -> None:
    listed, text = read_json(listing), read_json(config)["text_config"]
    keys = OTHER_KEYS | listed["selected_metadata"]
    keys["gemma4.attention.sliding_window_pattern"] = [kind == "sliding_attention" for kind in text["layer_types"]]
    if text["enable_moe_block"]:
        keys["gemma4.expert_count"] = text["num_experts"]
        keys["gemma4.expert_used_count"] = text["top_k_experts"]
        keys["gemma4.expert_feed_forward_length"] = text["moe_intermediate_size"]
    kinds = gguf.GGMLQuantizationType
    write_gguf(
        path, keys, [(t["name"], t["shape"][::-1], kinds[t["type"]], t["byte_count"]) for t in listed["tensors"]]
    )


def write_configs(listings: Path, out: Path) -> None:
    for config in listings.glob("*/*config.json"):
        if "model_type" in read_json(config):
            folder = out / f"{config.parent.name}-{config.stem}"
            copy_settings(config.parent, folder)
            shutil.copyfile(config, folder / "config.json")
            write_safetensors(folder / "model.safetensors", {f"model.{module}.weight": [1] for module in VISION})


def main(cli: str, listings: Path, out: Path) -> None:
    moe, unified = listings / "26B-A4B", listings / "12B"
    write_e2b(listings / "E2B", out / "listed/E2B")
    write_sharded(moe, out / "listed/26B-A4B")
    write_listed_gguf(moe / "tensors-gguf-qat-q4_0.json", moe / "config.json", out / "listed/26B-A4B-Q4_0.gguf")
    nvfp4 = unified / "tensors-gguf-community-nvfp4.json"
    write_listed_gguf(nvfp4, unified / "base-config.json", out / "listed/12B-NVFP4.gguf")
    write_configs(listings, out / "configs")

    assert answer(cli, out / "listed/E2B", "Hello")["token_ids"] == [OTHER]
    print("E2B's header: a step reads the per-layer table past 4 GiB")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
