"""Turns SmolLM2's published weights into a GGUF file, a tensor at a time so as to need little memory."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")

_BF16 = gguf.GGMLQuantizationType.BF16
_LENGTH_BYTES = 8


def to_gguf(files: Mapping[str, Path], name: str, target: Path) -> None:
    config, tokenizer, chat = (json.loads(files[name].read_bytes()) for name in FILES[:3])
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_name(name)
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, tokenizer)
    writer.add_chat_template(chat["chat_template"])
    # The temperature and top-p are the publisher's advice. The penalty keeps so small a model out of loops.
    writer.add_sampling_temp(0.2)
    writer.add_sampling_top_p(0.9)
    writer.add_sampling_penalty_repeat(1.1)
    weights = files["model.safetensors"]
    for tensor_name, tensor in _tensors(weights, config):
        kind = _BF16 if tensor.ndim > 1 else None
        writer.add_tensor_info(tensor_name, tensor.shape, tensor.dtype, tensor.nbytes, kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for _, tensor in _tensors(weights, config):
        writer.write_tensor_data(tensor)
    writer.close()


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_BF16)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _describe_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.__getitem__)
    control = {added["content"] for added in tokenizer["added_tokens"] if added["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in control else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _tensors(path: Path, config: dict[str, Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    """Yields each matrix as rows of BF16 bytes, and each vector as float32, which llama.cpp requires.

    The file is mapped, since the safetensors library gives BF16 only through torch or by reading it whole.
    A safetensors file is the length of a JSON header, the header, and then the tensors' bytes.
    """
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    file = np.memmap(path, np.uint8, "r")
    header_stop = _LENGTH_BYTES + int.from_bytes(file[:_LENGTH_BYTES].tobytes(), "little")
    header = json.loads(file[_LENGTH_BYTES:header_stop].tobytes())
    header.pop("__metadata__", None)
    for name, tensor in sorted(header.items()):
        renamed = names.get_name(name, try_suffixes=[".weight"])
        if renamed is None or tensor["dtype"] != "BF16":
            raise RuntimeError(f"the published weights have changed ({name})")
        start, stop = tensor["data_offsets"]
        raw = np.asarray(file[header_stop + start : header_stop + stop]).reshape(*tensor["shape"][:-1], -1)
        if raw.ndim == 1:
            yield renamed, gguf.dequantize(raw, _BF16)
        elif renamed.endswith(("attn_q.weight", "attn_k.weight")):
            yield renamed, _interleave_halves(raw, head_size)
        else:
            yield renamed, raw


def _interleave_halves(weights: NDArray[np.uint8], head_size: int) -> NDArray[np.uint8]:
    """Reorders each attention head's rows for llama.cpp's rotary embedding.

    Transformers pairs row i with row i + half, and llama.cpp pairs neighbouring rows. Without the reordering,
    the model loads but writes nonsense.
    """
    rows = np.arange(len(weights)).reshape(-1, 2, head_size // 2)
    return weights[rows.transpose(0, 2, 1).ravel()]
