"""Checkpoints whose rows are multiples of 256, so that every block type fits them, and what transformers computes."""

import json
import re
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import torch
from oracle.checkpoint import untrained_model, write_metadata, write_weights
from oracle.tokenizer import PLACEHOLDERS, build_vocabulary
from oracle.variants import Experts, Text, Variant, VisionTower
from oracle.weights import bias_special_tokens, randomise
from safetensors.torch import load_file, save_file
from to_gguf import TEXT_PREFIX, gguf_name
from transformers import AutoTokenizer

MESSAGES = [{"role": "user", "content": "Every block of a row has scales of its own."}]
STEPS = 4

SHAPE = {"hidden": 256, "mlp": 256, "heads": 4, "head_dim": 64, "global_head_dim": 128, "window": 8}
TOWER = VisionTower(heads=1, head_dim=32, mlp=32, layers=1)
EDGE = Variant("edge", Text(**SHAPE, layers="sFsF", kv_heads=1, shared_layers=2, per_layer=256), TOWER)
MOE = Variant("moe", Text(**SHAPE, layers="sF", kv_heads=2, global_kv_heads=1, experts=Experts(4, 2, 256)), TOWER)


def write_checkpoint(variant: Variant, folder: Path) -> Path:
    torch.manual_seed(1)
    vocabulary = build_vocabulary(768, 1)
    write_metadata(folder, variant, vocabulary)
    model = untrained_model(folder)
    randomise(model)
    bias_special_tokens(model.get_input_embeddings().weight, vocabulary, variant)
    write_weights(folder, model)
    return folder


def store_mlps_as_nvfp4(folder: Path) -> None:
    """As NVIDIA's ModelOpt saves them, with each expert apart. The values are drawn afresh."""
    tensors = load_file(folder / "model.safetensors")
    shapes = {}
    for name in [name for name in tensors if re.search(r"language_model.*\.(mlp|experts)\.", name)]:
        *experts, rows, cols = tensors.pop(name).shape
        module, _, last = name.rpartition(".")
        if not experts:
            shapes[module] = (rows, cols)
            continue
        parts = ["gate_proj", "up_proj"] if last == "gate_up_proj" else [last]
        shapes |= {f"{module}.{n}.{part}": (rows // len(parts), cols) for n in range(experts[0]) for part in parts}
    for module, (rows, cols) in shapes.items():
        tensors[f"{module}.weight"] = torch.randint(256, (rows, cols // 2), dtype=torch.uint8)
        tensors[f"{module}.weight_scale"] = (100 + 300 * torch.rand(rows, cols // 16)).to(torch.float8_e4m3fn)
        tensors[f"{module}.weight_scale_2"] = (0.5 + torch.rand(())) * 1e-4
        tensors[f"{module}.input_scale"] = 2 + torch.rand(())
    save_file(tensors, folder / "model.safetensors", metadata={"format": "pt"})
    (folder / "hf_quant_config.json").write_text(json.dumps({"quantization": {"quant_algo": "NVFP4"}}))


def dequantised(file: Path) -> dict[str, Any]:
    """By the gguf package, with the scales applied that llama.cpp applies to a product."""
    stored = {t.name: gguf.dequantize(t.data, t.tensor_type) for t in gguf.GGUFReader(file).tensors}
    for name, scale in list(stored.items()):
        if re.search(r"ffn_(gate|up|down|gate_exps|up_exps)\.scale$", name):
            matrix = name.replace(".scale", ".weight")
            stored[matrix] = stored[matrix] * scale.reshape(-1, *[1] * (stored[matrix].ndim - 1))
    for name in [name for name in stored if name.endswith("attn_qkv.weight")]:
        queries = stored[name.replace("qkv", "output")].shape[1]
        parts = [stored[name][:queries], *np.split(stored[name][queries:], 2)]
        stored |= {name.replace("qkv", part): values for part, values in zip("qkv", parts, strict=True)}
    for name in [name for name in stored if name.endswith("ffn_gate_exps.weight")]:
        both = [stored[name], stored[name.replace("gate", "up")]]
        stored[name.replace("gate", "gate_up")] = np.concatenate(both, axis=1)
    return stored


def expected_answer(folder: Path, file: Path) -> dict[str, Any]:
    """The `expected` of a case, from the folder's architecture with the file's weights."""
    model, tokenizer, stored = untrained_model(folder), AutoTokenizer.from_pretrained(folder), dequantised(file)
    prompt = tokenizer.apply_chat_template(MESSAGES, add_generation_prompt=True, return_dict=False)
    placeholders = torch.tensor(tokenizer.convert_tokens_to_ids(list(PLACEHOLDERS)))
    tokens: list[int] = []
    rankings = []
    with torch.no_grad():
        for name, tensor in model.state_dict().items():
            if name.startswith(TEXT_PREFIX):
                tensor.copy_(torch.tensor(stored[gguf_name(name)]).reshape(tensor.shape))
        stops = json.loads((folder / "generation_config.json").read_text())["eos_token_id"]
        while len(tokens) < STEPS and not set(tokens) & set(stops):
            logits = model(input_ids=torch.tensor([prompt + tokens])).logits[0, -1]
            best = logits.index_fill(-1, placeholders, -torch.inf).log_softmax(-1).topk(5)
            rankings.append(list(zip(best.indices.tolist(), best.values.tolist(), strict=True)))
            tokens.append(rankings[-1][0][0])
    return {"prompt_token_ids": prompt, "token_ids": tokens, "logprobs": rankings}
