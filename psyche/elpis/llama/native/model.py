"""A model's weights and its vocabulary."""

from __future__ import annotations  # llama_cpp defines some of its types only for type checkers.

import ctypes
from functools import cached_property
from pathlib import Path

from llama_cpp import llama_cpp as c

from psyche.elpis.llama.native.library import first_error, log_messages
from psyche.types.errors import ModelError

_SPECIAL = c.LLAMA_TOKEN_ATTR_CONTROL | c.LLAMA_TOKEN_ATTR_USER_DEFINED | c.LLAMA_TOKEN_ATTR_UNKNOWN


class Vocabulary:
    def __init__(self, model: c.llama_model_p) -> None:
        handle = c.llama_model_get_vocab(model)
        assert handle is not None
        self.handle = handle
        self.size = c.llama_vocab_n_tokens(handle)
        self.bos_text = self._spelling(c.llama_vocab_bos(handle))
        self.eos_text = self._spelling(c.llama_vocab_eos(handle))
        self.start = [c.llama_vocab_bos(handle)] if c.llama_vocab_get_add_bos(handle) else []

    @cached_property
    def special(self) -> dict[int, str]:
        tokens = (
            token for token in range(self.size) if c.llama_vocab_get_attr(self.handle, token) & _SPECIAL
        )
        return {token: self._spelling(token) for token in tokens}

    def tokenize(self, text: str) -> list[int]:
        data = text.encode()
        buffer = (c.llama_token * (3 * len(data) + 8))()  # A space can become the three bytes of "▁".
        return buffer[: c.llama_tokenize(self.handle, data, len(data), buffer, len(buffer), False, True)]

    def piece(self, token: int, *, show_control: bool) -> bytes:
        buffer = ctypes.create_string_buffer(1024)
        length = c.llama_token_to_piece(self.handle, token, buffer, len(buffer), 0, show_control)
        return buffer.raw[: max(length, 0)]

    def ends_reply(self, token: int) -> bool:
        return bool(c.llama_vocab_is_eog(self.handle, token))

    def _spelling(self, token: int) -> str:
        return c.llama_vocab_get_text(self.handle, token).decode(errors="replace") if token >= 0 else ""


class Model:
    def __init__(self, path: Path, gpu_layers: int, *, mapped: bool = True, dry_run: bool = False) -> None:
        """A `dry_run` reads only the file's description, and allocates nothing."""
        options = c.llama_model_default_params()
        options.n_gpu_layers = gpu_layers
        options.no_alloc = dry_run
        if dry_run or not mapped:
            options.load_mode = c.LLAMA_LOAD_MODE_NONE
        log_messages.clear()
        handle = c.llama_model_load_from_file(bytes(path), options)
        if not handle:
            raise ModelError(
                f"llama.cpp cannot load {path}: {first_error()}. If the file is damaged, delete it and "
                "download it again. Or choose another model with /model or --model."
            )
        self.handle = handle
        self.vocabulary = Vocabulary(handle)
        self.template = (c.llama_model_chat_template(handle, None) or b"").decode(errors="replace")
        self.trained_window = c.llama_model_n_ctx_train(handle)
        self.sliding_window = c.llama_model_n_swa(handle)
        self.recurrent = c.llama_model_is_hybrid(handle) or c.llama_model_is_recurrent(handle)
        self.layers, self.width = c.llama_model_n_layer(handle), c.llama_model_n_embd(handle)
        offloaded = min(gpu_layers, self.layers + 1)
        self.gpu_layers = offloaded if c.llama_supports_gpu_offload() else 0

    def metadata(self, key: str) -> str:
        buffer = ctypes.create_string_buffer(256)
        c.llama_model_meta_val_str(self.handle, key.encode(), buffer, len(buffer))
        return buffer.value.decode(errors="replace")

    def close(self) -> None:
        c.llama_model_free(self.handle)
