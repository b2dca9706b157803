"""Writes small GGUF files with random weights and one token for each byte."""

from dataclasses import dataclass
from pathlib import Path

import gguf
import numpy as np

REWRITING = Path(__file__).with_name("rewriting.jinja").read_text()
CONTROL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
USER_DEFINED = ["<think>", "</think>", "<tool_call>", "</tool_call>"]
SLIDING_WINDOW = 48


@dataclass(frozen=True)
class Shape:
    layers: int = 24
    width: int = 64
    feed_forward: int = 96
    heads: int = 2
    kv_heads: int = 1
    head: int = 32
    state: int = 16
    key_groups: int = 2
    value_heads: int = 4


def write(path, architecture, template=REWRITING, shape=Shape()):
    """`qwen35` is hybrid recurrent, `gemma3` has a sliding window, and `llama` is plain attention."""
    writer = gguf.GGUFWriter(path, architecture)
    finish(writer, architecture, shape, _add_tokenizer(writer, template))
    return path


def finish(writer, architecture, shape, vocabulary, matrix=None):
    """`matrix` makes each large tensor, and says its type."""
    _add_sizes(writer, architecture, shape)
    random = np.random.default_rng(7)
    for name, dimensions in _tensors(architecture, shape, vocabulary).items():
        kind = None
        if len(dimensions) == 1:
            value = {"ssm_a": -0.03, "bias": 0.0}.get(name.rpartition(".")[2], 1.0)
            weights = np.full(dimensions, value, np.float32)
        elif matrix and "conv" not in name:
            weights, kind = matrix(random, *dimensions)
        else:
            weights = random.normal(scale=dimensions[-1] ** -0.5, size=dimensions).astype(np.float32)
        writer.add_tensor(name, weights, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer, template):
    spellings = gguf.vocab.bytes_to_unicode()
    plain = [spellings[byte] for byte in range(256)] + ["\u0100\u0100"]  # llama.cpp wants one merge.
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    writer.add_token_list(tokens := plain + CONTROL + USER_DEFINED)
    writer.add_token_merges(["\u0100 \u0100"])
    writer.add_token_types(
        [kinds.NORMAL] * len(plain)
        + [kinds.CONTROL] * len(CONTROL)
        + [kinds.USER_DEFINED] * len(USER_DEFINED)
    )
    writer.add_bos_token_id(tokens.index("<|endoftext|>"))
    writer.add_eos_token_id(tokens.index("<|im_end|>"))
    writer.add_add_bos_token(False)
    if template:
        writer.add_chat_template(template)
    return len(tokens)


def _add_sizes(writer, architecture, shape):
    writer.add_block_count(shape.layers)
    writer.add_context_length(8192)
    writer.add_embedding_length(shape.width)
    writer.add_feed_forward_length(shape.feed_forward)
    writer.add_head_count(shape.heads)
    writer.add_head_count_kv(shape.kv_heads)
    writer.add_key_length(shape.head)
    writer.add_value_length(shape.head)
    writer.add_layer_norm_rms_eps(1e-6)
    if architecture == "gemma3":
        writer.add_sliding_window(SLIDING_WINDOW)
    if architecture == "qwen35":
        writer.add_rope_dimension_count(shape.head // 2)
        writer.add_rope_dimension_sections([shape.head // 8, shape.head // 16, shape.head // 16, 0])
        writer.add_ssm_conv_kernel(4)
        writer.add_ssm_state_size(shape.state)
        writer.add_ssm_group_count(shape.key_groups)
        writer.add_ssm_time_step_rank(shape.value_heads)
        writer.add_ssm_inner_size(shape.state * shape.value_heads)


def _tensors(architecture, shape, vocabulary):
    width = shape.width
    tensors = {
        "token_embd.weight": (vocabulary, width),
        "output_norm.weight": (width,),
        "output.weight": (vocabulary, width),
    }
    norms = {
        "llama": ["attn_norm", "ffn_norm"],
        "qwen35": ["attn_norm", "post_attention_norm"],
        "gemma3": ["attn_norm", "post_attention_norm", "ffn_norm", "post_ffw_norm"],
    }[architecture]
    for layer in range(shape.layers):
        recurrent = architecture == "qwen35" and layer % 4 != 3
        block = _delta_net(shape) if recurrent else _attention(architecture, shape)
        block |= {f"{norm}.weight": (width,) for norm in norms}
        block |= {f"ffn_{part}.weight": (shape.feed_forward, width) for part in ("gate", "up")}
        block["ffn_down.weight"] = (width, shape.feed_forward)
        tensors |= {f"blk.{layer}.{name}": dimensions for name, dimensions in block.items()}
    return tensors


def _attention(architecture, shape):
    queries, keys = shape.heads * shape.head, shape.kv_heads * shape.head
    gated = 2 if architecture == "qwen35" else 1
    block = {
        "attn_q.weight": (gated * queries, shape.width),
        "attn_k.weight": (keys, shape.width),
        "attn_v.weight": (keys, shape.width),
        "attn_output.weight": (shape.width, queries),
    }
    if architecture != "llama":
        block |= {"attn_q_norm.weight": (shape.head,), "attn_k_norm.weight": (shape.head,)}
    return block


def _delta_net(shape):
    values = shape.state * shape.value_heads
    mixed = 2 * shape.state * shape.key_groups + values
    return {
        "attn_qkv.weight": (mixed, shape.width),
        "attn_gate.weight": (values, shape.width),
        "ssm_conv1d.weight": (mixed, 4),
        "ssm_alpha.weight": (shape.value_heads, shape.width),
        "ssm_beta.weight": (shape.value_heads, shape.width),
        "ssm_a": (shape.value_heads,),
        "ssm_dt.bias": (shape.value_heads,),
        "ssm_norm.weight": (shape.state,),
        "ssm_out.weight": (shape.width, values),
    }
