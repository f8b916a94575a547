"""Writes GGUF files of random weights, with a vocabulary of Gemma 4's size."""

import itertools
import math
import string
from dataclasses import dataclass
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Type

Array = np.ndarray[Any, Any]

VOCAB, MERGES = 262_144, 514_906
FIRST_BYTE_TOKEN = 238
CONTROL_TOKENS = {
    0: "<pad>", 1: "<eos>", 2: "<bos>", 3: "<unk>", 4: "<mask>", 46: "<|tool>", 47: "<tool|>",
    98: "<|think|>", 105: "<|turn>", 106: "<turn|>", 255_999: "<|image>", 256_000: "<|audio>",
    258_880: "<|image|>", 258_881: "<|audio|>", 258_882: "<image|>", 258_883: "<audio|>",
    258_884: "<|video|>",
}  # fmt: skip
VISIBLE_TOKENS = {
    48: "<|tool_call>", 49: "<tool_call|>", 50: "<|tool_response>", 51: "<tool_response|>",
    52: '<|"|>', 100: "<|channel>", 101: "<channel|>",
}  # fmt: skip
CHAT_TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}"
    "{{ '<|turn>' + ('model' if m.role == 'assistant' else m.role) + '\\n' }}"
    "{% if m.content is string %}{{ m.content }}{% else %}{% for part in m.content %}"
    "{{ part.text if part.type == 'text' else '<|' + part.type + '|>' }}{% endfor %}{% endif %}"
    "{{ '<turn|>\\n' }}{% endfor %}{% if add_generation_prompt %}{{ '<|turn>model\\n' }}{% endif %}"
)


@dataclass(frozen=True)
class Tensor:
    """A tensor in numpy order. Without `fill` it is random, with variance 1 / fan-in."""

    name: str
    shape: tuple[int, ...]
    type: Type = Type.F32
    fill: float | Array | None = None
    fan_in: int | None = None

    @property
    def nbytes(self) -> int:
        block, size = gguf.GGML_QUANT_SIZES[self.type]
        return int(math.prod(self.shape) // block * size)

    def data(self, rng: np.random.Generator) -> Array:
        if self.fill is not None:
            return np.full(self.shape, self.fill, np.float32)
        std = (self.fan_in or math.prod(self.shape[1:])) ** -0.5
        if self.type in (Type.Q4_0, Type.Q6_K):
            return random_blocks(self.type, self.nbytes, std, rng)
        return np.asarray(gguf.quantize(rng.standard_normal(self.shape, np.float32) * std, self.type))


def random_blocks(kind: Type, nbytes: int, std: float, rng: np.random.Generator) -> Array:
    """Random bytes, with block scales set so that the weights have mean 0 and deviation `std`."""
    raw = rng.bit_generator.random_raw(nbytes // 8).view(np.uint8)
    blocks = raw.reshape(-1, gguf.GGML_QUANT_SIZES[kind][1])
    halves = blocks.view(np.float16)
    jitter = rng.random(len(blocks), np.float32) * 0.5 + 0.75
    nibble_rms = 4.6
    if kind == Type.Q4_0:  # Nibbles span -8..7, so a random sign cancels their mean.
        halves[:, 0] = np.where(blocks[:, 0] & 1, jitter, -jitter) * (std / nibble_rms)
    else:  # Q6_K: 6-bit values times signed 8-bit scales.
        halves[:, -1] = jitter * (std / (18.5 * 74))
    return np.asarray(raw)


def norm(name: str, width: int, value: float = 1.0) -> Tensor:
    return Tensor(f"{name}.weight", (width,), fill=value)


def add_vocabulary(writer: gguf.GGUFWriter) -> None:
    """Special and byte tokens at their real ids; every other id is a short string of letters."""
    kinds = gguf.TokenType
    fixed = {i: (text, kinds.CONTROL) for i, text in CONTROL_TOKENS.items()}
    fixed |= {i: (text, kinds.USER_DEFINED) for i, text in VISIBLE_TOKENS.items()}
    fixed |= {FIRST_BYTE_TOKEN + byte: (f"<0x{byte:02X}>", kinds.BYTE) for byte in range(256)}
    fixed[107] = ("\n", kinds.NORMAL)
    words = (
        "".join(letters)
        for length in itertools.count(1)
        for letters in itertools.product(string.ascii_lowercase + "▁", repeat=length)
    )
    tokens = [fixed.get(i) or (next(words), kinds.NORMAL) for i in range(VOCAB)]
    merges = (
        f"{text[:cut]} {text[cut:]}" for text, kind in tokens if kind == kinds.NORMAL for cut in range(1, len(text))
    )
    writer.add_tokenizer_model("gemma4")
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_scores([-1000.0] * VOCAB)
    writer.add_token_types([int(kind) for _, kind in tokens])
    writer.add_token_merges(list(itertools.islice(merges, MERGES)))
    writer.add_pad_token_id(0)
    writer.add_eos_token_id(1)
    writer.add_bos_token_id(2)
    writer.add_unk_token_id(3)
    writer.add_mask_token_id(4)
    writer.add_chat_template(CHAT_TEMPLATE)
    writer.add_add_space_prefix(False)
    writer.add_add_bos_token(True)


def write(writer: gguf.GGUFWriter, file_type: str, tensors: list[Tensor]) -> None:
    """Generate and write one tensor at a time."""
    writer.add_name("Gemma 4 (random weights)")
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{file_type}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    for tensor in tensors:
        writer.add_tensor_info(tensor.name, tensor.shape, np.dtype(np.float32), tensor.nbytes, tensor.type)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    rng = np.random.default_rng(0)
    for tensor in tensors:
        writer.write_tensor_data(tensor.data(rng))
    writer.close()
