"""E2B's mmproj, with the published file's dimensions, names and types."""

from collections.abc import Iterator
from pathlib import Path

import gguf
from gguf import GGMLQuantizationType as Type

from .random_gguf import Tensor, norm, write

HIDDEN = 1536
VISION, VISION_LAYERS, VISION_HEADS = 768, 16, 12
AUDIO, AUDIO_LAYERS, AUDIO_HEADS = 1024, 12, 8


def clipped_linear(name: str, rows: int, columns: int, kind: Type) -> Iterator[Tensor]:
    yield Tensor(f"{name}.weight", (rows, columns), kind)
    for side in ("input", "output"):
        yield Tensor(f"{name}.{side}_min", (1,), fill=-12.0)
        yield Tensor(f"{name}.{side}_max", (1,), fill=12.0)


def vision_tensors(kind: Type) -> Iterator[Tensor]:
    head = VISION // VISION_HEADS
    yield Tensor("v.patch_embd.weight", (VISION, 3, 16, 16))
    yield Tensor("v.position_embd.weight", (2, 10_240, VISION))
    for layer in range(VISION_LAYERS):
        blk = f"v.blk.{layer}"
        for name in ("attn_q", "attn_k", "attn_v", "attn_out"):
            yield from clipped_linear(f"{blk}.{name}", VISION, VISION, kind)
        for name in ("ffn_gate", "ffn_up"):
            yield from clipped_linear(f"{blk}.{name}", 4 * VISION, VISION, kind)
        yield from clipped_linear(f"{blk}.ffn_down", VISION, 4 * VISION, kind)
        yield norm(f"{blk}.attn_q_norm", head, 0.4)
        yield norm(f"{blk}.attn_k_norm", head)
        for name in ("ln1", "attn_post_norm", "ln2", "ffn_post_norm"):
            yield norm(f"{blk}.{name}", VISION)
    yield Tensor("mm.input_projection.weight", (HIDDEN, VISION), kind)


def audio_tensors(kind: Type) -> Iterator[Tensor]:
    for index, (inputs, outputs) in enumerate([(1, 128), (128, 32)]):
        yield Tensor(f"a.conv1d.{index}.weight", (outputs, inputs, 3, 3))
        yield norm(f"a.conv1d.{index}.norm", outputs)
    yield Tensor("a.input_projection.weight", (AUDIO, AUDIO))
    for layer in range(AUDIO_LAYERS):
        blk = f"a.blk.{layer}"
        for half in ("", "_1"):
            yield from clipped_linear(f"{blk}.ffn_up{half}", 4 * AUDIO, AUDIO, kind)
            yield from clipped_linear(f"{blk}.ffn_down{half}", AUDIO, 4 * AUDIO, kind)
            yield norm(f"{blk}.ffn_norm{half}", AUDIO)
            yield norm(f"{blk}.ffn_post_norm{half}", AUDIO)
        for name in ("attn_q", "attn_k", "attn_v", "attn_out", "conv_pw2"):
            yield from clipped_linear(f"{blk}.{name}", AUDIO, AUDIO, kind)
        yield from clipped_linear(f"{blk}.conv_pw1", 2 * AUDIO, AUDIO, kind)
        yield Tensor(f"{blk}.attn_k_rel.weight", (AUDIO, AUDIO), kind)
        yield Tensor(f"{blk}.conv_dw.weight", (AUDIO, 5))
        yield norm(f"{blk}.per_dim_scale", AUDIO // AUDIO_HEADS, 0.5)
        for name in ("attn_pre_norm", "attn_post_norm", "conv_norm", "norm_conv", "ln2"):
            yield norm(f"{blk}.{name}", AUDIO)
    yield Tensor("a.pre_encode.out.weight", (HIDDEN, AUDIO), kind)
    yield Tensor("a.pre_encode.out.bias", (HIDDEN,), fill=0.0)
    yield Tensor("mm.a.input_projection.weight", (HIDDEN, HIDDEN), kind)


def mmproj_writer(path: Path) -> gguf.GGUFWriter:
    writer = gguf.GGUFWriter(path, "clip")
    writer.add_type("mmproj")
    for tower, width, layers, heads in [
        ("vision", VISION, VISION_LAYERS, VISION_HEADS),
        ("audio", AUDIO, AUDIO_LAYERS, AUDIO_HEADS),
    ]:
        writer.add_bool(f"clip.has_{tower}_encoder", True)
        writer.add_string(f"clip.{tower}.projector_type", f"gemma4{tower[0]}")
        writer.add_uint32(f"clip.{tower}.projection_dim", HIDDEN)
        writer.add_uint32(f"clip.{tower}.embedding_length", width)
        writer.add_uint32(f"clip.{tower}.feed_forward_length", 4 * width)
        writer.add_uint32(f"clip.{tower}.block_count", layers)
        writer.add_uint32(f"clip.{tower}.attention.head_count", heads)
        writer.add_float32(f"clip.{tower}.attention.layer_norm_epsilon", 1e-6)
    writer.add_vision_image_size(224)
    writer.add_vision_patch_size(16)
    writer.add_vision_image_mean([0.0] * 3)
    writer.add_vision_image_std([1.0] * 3)
    writer.add_audio_num_mel_bins(128)
    return writer


def write_mmproj(path: Path) -> None:
    write(mmproj_writer(path), "BF16", [*vision_tensors(Type.BF16), *audio_tensors(Type.BF16)])
