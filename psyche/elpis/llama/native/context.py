"""A llama.cpp context, which evaluates tokens and caches the result."""

from __future__ import annotations  # llama_cpp defines some of its types only for type checkers.

import ctypes
from collections.abc import Collection, Sequence
from typing import TypeAlias

import numpy as np
from llama_cpp import llama_cpp as c
from numpy.typing import NDArray

from psyche.elpis.llama.native.library import first_error, ggml_function, log_messages
from psyche.elpis.llama.native.model import Model
from psyche.elpis.llama.threads import AdaptiveThreads
from psyche.types.errors import ModelError
from psyche.workers.job import CancelledError

# llama.cpp can abort only between the steps of one batch, and only on a CPU. Batches of 64 tokens let a wide
# model stop quickly, and cost about 1% in speed.
_CPU_BATCH = 64
_GPU_BATCH = 512
_ABORTED = 2
_PARTIAL = c.LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY

State: TypeAlias = "ctypes.Array[ctypes.c_uint8]"


class AbortFlag:
    """Stops an evaluation from another thread.

    llama.cpp polls its abort callback after each of a graph's thousand or so steps, and a Python
    callback would take the interpreter lock every time. `strlen` has the right shape and needs no
    lock: it returns 0 until `set` writes a byte into its argument.
    """

    callback = ctypes.cast(ctypes.CDLL(None).strlen, c.ggml_abort_callback)

    def __init__(self) -> None:
        self.flag = ctypes.create_string_buffer(2)

    def set(self) -> None:
        self.flag.value = b"!"


class LayerCapture:
    """Copies some layers' outputs as they are computed.

    The simpler `llama_get_embeddings_layer_inp` aborts the process on many architectures.
    """

    def __init__(self, layers: Collection[int]) -> None:
        pointer, size = ctypes.c_void_p, ctypes.c_size_t
        self.outputs: dict[int, NDArray[np.float32]] = {}
        """Each captured layer's output in the last evaluation, one token after another."""
        self.callback = c.ggml_backend_sched_eval_callback(self._on_tensor)
        self._layers = {f"l_out-{layer}".encode(): layer for layer in layers}
        self._name = ggml_function("ggml_get_name", ctypes.c_char_p, pointer)
        self._bytes = ggml_function("ggml_nbytes", size, pointer)
        self._copy = ggml_function("ggml_backend_tensor_get", None, pointer, pointer, size, size)

    def _on_tensor(self, tensor: int, asking: bool, _: object) -> bool:
        layer = self._layers.get(self._name(tensor))
        if layer is not None and not asking:
            values = self.outputs[layer] = np.empty(self._bytes(tensor) // 4, np.float32)
            self._copy(tensor, values.ctypes.data, 0, values.nbytes)
        return layer is not None or not asking


class LlamaContext:
    """The cache of one sequence of tokens."""

    def __init__(
        self,
        model: Model,
        size: int,
        threads: int,
        capture: LayerCapture | None = None,
        *,
        as_on_gpu: bool = False,
    ) -> None:
        """`as_on_gpu` lets a dry run on the CPU measure the context that a GPU would get."""
        on_gpu = as_on_gpu or model.gpu_layers > 0
        self.size = size
        self.batch = _GPU_BATCH if on_gpu else _CPU_BATCH
        options = c.llama_context_default_params()
        options.n_ctx = size
        options.n_batch = options.n_ubatch = self.batch
        options.n_threads = options.n_threads_batch = threads
        options.n_outputs_max = 1  # Otherwise room is kept for the logits of a whole batch.
        options.swa_full = False  # Checkpoints replace the full sliding-window cache, and save gigabytes.
        if capture:
            options.cb_eval = capture.callback
        if not on_gpu:
            # On a CPU, flash attention reads a prompt a little faster but writes a good deal slower.
            options.flash_attn_type = c.LLAMA_FLASH_ATTN_TYPE_DISABLED
        log_messages.clear()
        handle = c.llama_init_from_model(model.handle, options)
        if not handle:
            raise ModelError(
                f"llama.cpp cannot make a context of {size:,} tokens: {first_error()}. "
                "Lower `model.context_tokens` or `model.gpu_layers`."
            )
        memory, tokens = c.llama_get_memory(handle), c.llama_batch_ext_init(handle)
        if not memory or not tokens:
            c.llama_free(handle)
            raise ModelError("This GGUF file is not a chat model. Choose another with /model or --model.")
        self._model, self._handle, self._memory, self._tokens = model, handle, memory, tokens
        self._abort = AbortFlag()
        self._threads = AdaptiveThreads(threads)

    def evaluate(self, tokens: Sequence[int], position: int, abort: AbortFlag) -> None:
        """Reads at most `batch` tokens. If this raises, the cache past `position` is unreliable."""
        c.llama_batch_ext_clear(self._tokens)
        for offset, token in enumerate(tokens):
            c.llama_batch_ext_add_token(self._tokens, 0, token)
            c.llama_batch_ext_set_pos(self._tokens, offset, ctypes.byref(c.llama_pos(position + offset)))
        c.llama_batch_ext_set_output_logits(self._tokens, len(tokens) - 1, True)
        threads = self._threads.count()
        c.llama_set_n_threads(self._handle, threads, threads)
        self._abort = abort  # llama.cpp keeps the pointer, so the flag must stay alive.
        c.llama_set_abort_callback(self._handle, abort.callback, ctypes.cast(abort.flag, ctypes.c_void_p))
        log_messages.clear()
        outcome = c.llama_process(self._handle, c.LLAMA_PROCESS_TYPE_DECODE, self._tokens)
        if outcome == _ABORTED or abort.flag.value:  # A GPU finishes its batch regardless.
            raise CancelledError
        if outcome:
            raise ModelError(f"llama.cpp failed: {first_error()}. Try again, or lower `model.gpu_layers`.")

    def logits(self) -> NDArray[np.float32]:
        """Returns the last token's logits, as a view that is valid only until the next evaluation."""
        row = c.llama_get_logits_ith(self._handle, -1)
        return np.ctypeslib.as_array(row, shape=(self._model.vocabulary.size,))

    def steer(self, vectors: NDArray[np.float32] | None) -> None:
        """Adds row n of `vectors` to the output of layer n + 1, until this is called with None."""
        data = np.ascontiguousarray(() if vectors is None else vectors, np.float32)
        pointer = (
            data.ctypes.data_as(ctypes.POINTER(ctypes.c_float))
            if data.size
            else ctypes.POINTER(ctypes.c_float)()
        )
        if c.llama_set_adapter_cvec(self._handle, pointer, data.size, self._model.width, 1, len(data)):
            raise ModelError("This model cannot be steered. Set `mood.steering` to false.")

    @property
    def needs_checkpoints(self) -> bool:
        return bool(self._model.recurrent or self._model.sliding_window)

    def can_truncate(self, length: int) -> bool:
        """Whether the cache can be cut to this length without a checkpoint.

        A recurrent state cannot go back at all, and a sliding window only as far as the tokens that it still
        holds.
        """
        if self._model.recurrent:
            return False
        window = self._model.sliding_window
        return not window or c.llama_memory_seq_pos_min(self._memory, 0) <= max(0, length - window)

    def truncate(self, length: int) -> bool:
        return bool(c.llama_memory_seq_rm(self._memory, 0, length, -1))

    def clear(self) -> None:
        c.llama_memory_clear(self._memory, False)

    def snapshot(self, *, whole: bool = False) -> State:
        """Copies the whole cache or, by default, only the part that truncation cannot bring back."""
        flags = 0 if whole else _PARTIAL
        size: int = c.llama_state_seq_get_size_ext(self._handle, 0, flags)
        state = (ctypes.c_uint8 * size)()
        c.llama_state_seq_get_data_ext(self._handle, state, size, 0, flags)
        return state

    def restore(self, state: State, *, whole: bool = False) -> bool:
        return bool(
            c.llama_state_seq_set_data_ext(self._handle, state, len(state), 0, 0 if whole else _PARTIAL)
        )

    def close(self) -> None:
        c.llama_batch_ext_free(self._tokens)
        c.llama_free(self._handle)
