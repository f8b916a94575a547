"""Gemma 4's decoders, with the dimensions, names and types of Google's Q4_0 files."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Type

from .random_gguf import VOCAB, Tensor, add_vocabulary, norm, write

SLIDING_HEAD, GLOBAL_HEAD = 256, 512
EXPERTS, EXPERTS_USED = 128, 8


@dataclass(frozen=True)
class Shape:
    name: str
    layers: int
    hidden: int
    ffn: int
    heads: int
    # Of sliding layers, and of the others.
    kv_heads: tuple[int, int]
    window: int
    # One layer in so many sees the whole context.
    period: int
    shared_layers: int = 0
    per_layer: int = 0
    expert_ffn: int = 0

    def is_sliding(self, layer: int) -> bool:
        return (layer + 1) % self.period != 0

    def is_shared(self, layer: int) -> bool:
        return layer >= self.layers - self.shared_layers

    def width(self, layer: int) -> int:
        return 2 * self.ffn if self.is_shared(layer) else self.ffn


E2B = Shape("e2b", 35, 1536, 6144, 8, (1, 1), 512, 5, shared_layers=20, per_layer=256)
DENSE = Shape("12B", 48, 3840, 15_360, 16, (8, 1), 1024, 6)
MIXTURE = Shape("26B-A4B", 30, 2816, 2112, 16, (8, 2), 1024, 6, expert_ffn=704)


def tensors(shape: Shape) -> Iterator[Tensor]:
    unrotated = np.where(np.arange(GLOBAL_HEAD // 2) < GLOBAL_HEAD // 8, 1.0, 1e30)
    yield norm("output_norm", shape.hidden)
    if width := shape.layers * shape.per_layer:
        yield Tensor("per_layer_model_proj.weight", (width, shape.hidden), Type.F16)
        yield norm("per_layer_proj_norm", shape.per_layer)
        yield Tensor("per_layer_token_embd.weight", (VOCAB, width), Type.Q6_K)
    yield Tensor("rope_freqs.weight", unrotated.shape, fill=unrotated)
    yield Tensor("token_embd.weight", (VOCAB, shape.hidden), Type.Q6_K)
    for layer in range(shape.layers):
        yield from layer_tensors(shape, layer)


def layer_tensors(shape: Shape, layer: int) -> Iterator[Tensor]:
    def matrix(name: str, *sides: int) -> Tensor:
        return Tensor(f"blk.{layer}.{name}.weight", sides, Type.Q4_0, fan_in=sides[-1])

    blk, hidden, is_sliding = f"blk.{layer}", shape.hidden, shape.is_sliding(layer)
    head = SLIDING_HEAD if is_sliding else GLOBAL_HEAD
    norms = ["attn_norm", "post_attention_norm", "ffn_norm", "post_ffw_norm"]
    if not shape.is_shared(layer):
        keys = head * shape.kv_heads[not is_sliding]
        yield matrix("attn_k", keys, hidden)
        # The larger sizes use a global layer's keys as its values.
        if is_sliding or shape.per_layer:
            yield matrix("attn_v", keys, hidden)
        yield norm(f"{blk}.attn_k_norm", head, 32 / head)
    yield matrix("attn_q", shape.heads * head, hidden)
    yield matrix("attn_output", hidden, shape.heads * head)
    yield matrix("ffn_gate", shape.width(layer), hidden)
    yield matrix("ffn_up", shape.width(layer), hidden)
    yield matrix("ffn_down", hidden, shape.width(layer))
    if shape.per_layer:
        yield matrix("inp_gate", shape.per_layer, hidden)
        yield matrix("proj", hidden, shape.per_layer)
        norms += ["post_norm"]
    if shape.expert_ffn:
        yield matrix("ffn_gate_up_exps", EXPERTS, 2 * shape.expert_ffn, hidden)
        yield matrix("ffn_down_exps", EXPERTS, hidden, shape.expert_ffn)
        yield Tensor(f"{blk}.ffn_down_exps.scale", (EXPERTS,), fill=1.0)
        yield Tensor(f"{blk}.ffn_gate_inp.weight", (EXPERTS, hidden))
        yield Tensor(f"{blk}.ffn_gate_inp.scale", (hidden,), fill=1.0)
        norms += ["post_ffw_norm_1", "post_ffw_norm_2", "pre_ffw_norm_2"]
    yield norm(f"{blk}.attn_q_norm", head)
    yield norm(f"{blk}.layer_output_scale", 1, 0.5)
    for name in norms:
        yield norm(f"{blk}.{name}", hidden)


def write_decoder(path: Path, shape: Shape) -> None:
    writer, layers = gguf.GGUFWriter(path, "gemma4"), range(shape.layers)
    writer.add_type("model")
    writer.add_block_count(shape.layers)
    writer.add_context_length(131_072)
    writer.add_embedding_length(shape.hidden)
    writer.add_feed_forward_length([shape.width(layer) for layer in layers])
    writer.add_head_count(shape.heads)
    writer.add_head_count_kv([shape.kv_heads[not shape.is_sliding(layer)] for layer in layers])
    writer.add_rope_freq_base(1e6)
    writer.add_rope_freq_base_swa(1e4)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_key_length(GLOBAL_HEAD)
    writer.add_value_length(GLOBAL_HEAD)
    writer.add_final_logit_softcapping(30.0)
    writer.add_sliding_window(shape.window)
    writer.add_shared_kv_layers(shape.shared_layers)
    writer.add_embedding_length_per_layer_input(shape.per_layer)
    writer.add_sliding_window_pattern([shape.is_sliding(layer) for layer in layers])
    writer.add_key_length_swa(SLIDING_HEAD)
    writer.add_value_length_swa(SLIDING_HEAD)
    writer.add_rope_dimension_count(GLOBAL_HEAD)
    writer.add_rope_dimension_count_swa(SLIDING_HEAD)
    if shape.expert_ffn:
        writer.add_expert_count(EXPERTS)
        writer.add_expert_used_count(EXPERTS_USED)
        writer.add_expert_feed_forward_length(shape.expert_ffn)
    add_vocabulary(writer)
    write(writer, "Q4_0", list(tensors(shape)))
