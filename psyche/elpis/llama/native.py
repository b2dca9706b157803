"""The one place that touches llama.cpp: thin owners of its C objects."""

from __future__ import annotations  # llama_cpp defines some of its types only for type checkers.

import ctypes
import re
import sys
from collections import deque
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np
from llama_cpp import _ggml
from llama_cpp import llama_cpp as c
from numpy.typing import NDArray

from psyche.elpis.llama.fit import Footprint
from psyche.elpis.llama.recipe import Recipe
from psyche.elpis.llama.requests import Build, Card
from psyche.errors import ModelError
from psyche.workers.job import CancelledError

# llama.cpp can abort only between the steps of one batch, and only on a CPU. 64 keeps a stop prompt
# on a wide model and costs about 1%.
_CPU_BATCH = 64
_GPU_BATCH = 512
_PENALTY_WINDOW = 64
_ABORTED = 2
_LOG_WARNING, _LOG_ERROR = 3, 4
_DEVICE_GPU, _DEVICE_INTEGRATED_GPU = 1, 2
_SPECIAL = c.LLAMA_TOKEN_ATTR_CONTROL | c.LLAMA_TOKEN_ATTR_USER_DEFINED | c.LLAMA_TOKEN_ATTR_UNKNOWN
_PARTIAL = c.LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY

_messages: deque[tuple[int, str]] = deque(maxlen=10_000)


@c.llama_log_callback  # type: ignore[untyped-decorator]
def _hear(level: int, text: bytes, _: object) -> None:
    message = text.decode(errors="replace")
    _messages.append((level, message))
    if level == _LOG_WARNING:  # An error is raised as an exception, and an abort is not one.
        sys.stderr.write(message)


c.llama_log_set(_hear, ctypes.c_void_p())
c.llama_backend_init()


def _complaint() -> str:
    """The first error that llama.cpp logged, which is the most specific."""
    errors = (text for level, text in _messages if level == _LOG_ERROR)
    return re.sub(r"^\w+: (error loading model: )?", "", next(errors, "no reason given")).strip()


def _ggml_function(name: str, result: type | None, *parameters: type) -> Any:
    function = _ggml.libggml[name]
    function.restype, function.argtypes = result, parameters
    return function


def describe_build() -> Build:
    pointer, size = ctypes.c_void_p, ctypes.c_size_t
    found: dict[int, list[Card]] = {_DEVICE_GPU: [], _DEVICE_INTEGRATED_GPU: []}
    for number in range(_ggml_function("ggml_backend_dev_count", size)()):
        device = _ggml_function("ggml_backend_dev_get", pointer, size)(number)
        kind = _ggml_function("ggml_backend_dev_type", ctypes.c_int, pointer)(device)
        name = _ggml_function("ggml_backend_dev_description", ctypes.c_char_p, pointer)(device)
        free, total = size(), size()
        memory = _ggml_function("ggml_backend_dev_memory", None, pointer, pointer, pointer)
        memory(device, ctypes.byref(free), ctypes.byref(total))
        found.setdefault(kind, []).append(Card(name.decode(), free.value))
    cards = found[_DEVICE_GPU] or found[_DEVICE_INTEGRATED_GPU]  # The choice that llama.cpp makes.
    return Build(llama_cpp.__version__, c.llama_print_system_info().decode().strip(" |"), tuple(cards))


class _GgufOptions(ctypes.Structure):
    _fields_ = (("no_alloc", ctypes.c_bool), ("context", ctypes.c_void_p))


def measure(path: Path, window: int) -> Footprint:
    """Sizes a model and one context without allocating either."""
    model = Model(path, gpu_layers=0, dry_run=True)
    Context(model, min(window, model.trained_window), threads=1, batch=_GPU_BATCH).close()
    model.close()
    # The C API has no call for these two sizes, so they are read from the dry run's log.
    said = "".join(text for _, text in _messages)
    cache = sum(map(float, re.findall(r": size = +([\d.]+) MiB", said)))
    scratch = max(map(float, re.findall(r"compute buffer size = +([\d.]+) MiB", said)), default=0)

    pointer, index = ctypes.c_void_p, ctypes.c_int64
    read = _ggml_function("gguf_init_from_file", pointer, ctypes.c_char_p, _GgufOptions)
    name = _ggml_function("gguf_get_tensor_name", ctypes.c_char_p, pointer, index)
    size = _ggml_function("gguf_get_tensor_size", ctypes.c_size_t, pointer, index)
    file = read(bytes(path), _GgufOptions(no_alloc=True))
    count = _ggml_function("gguf_get_n_tensors", index, pointer)(file)
    tensors = {name(file, n).decode(): size(file, n) for n in range(count)}
    _ggml_function("gguf_free", None, pointer)(file)
    return Footprint(tensors, int(cache * 2**20), int(scratch * 2**20))


class Vocabulary:
    def __init__(self, model: c.llama_model_p) -> None:
        handle = c.llama_model_get_vocab(model)
        assert handle is not None
        self.handle = handle
        self.size = c.llama_vocab_n_tokens(handle)
        self.special = {
            token: self._spelling(token)
            for token in range(self.size)
            if c.llama_vocab_get_attr(handle, token) & _SPECIAL
        }
        self.bos_text = self._spelling(c.llama_vocab_bos(handle))
        self.eos_text = self._spelling(c.llama_vocab_eos(handle))
        self.start = [c.llama_vocab_bos(handle)] if c.llama_vocab_get_add_bos(handle) else []

    def tokenize(self, text: str) -> list[int]:
        data = text.encode()
        room = (c.llama_token * (3 * len(data) + 8))()  # A space can become the three bytes of "▁".
        return room[: c.llama_tokenize(self.handle, data, len(data), room, len(room), False, True)]

    def piece(self, token: int, *, show_control: bool) -> bytes:
        room = ctypes.create_string_buffer(1024)
        length = c.llama_token_to_piece(self.handle, token, room, len(room), 0, show_control)
        return room.raw[: max(length, 0)]

    def ends_reply(self, token: int) -> bool:
        return bool(c.llama_vocab_is_eog(self.handle, token))

    def _spelling(self, token: int) -> str:
        return c.llama_vocab_get_text(self.handle, token).decode(errors="replace") if token >= 0 else ""


class Model:
    def __init__(self, path: Path, gpu_layers: int, *, dry_run: bool = False) -> None:
        options = c.llama_model_default_params()
        options.n_gpu_layers = gpu_layers
        if dry_run:
            options.no_alloc, options.load_mode = True, c.LLAMA_LOAD_MODE_NONE
        _messages.clear()
        handle = c.llama_model_load_from_file(bytes(path), options)
        if not handle:
            raise ModelError(
                f"llama.cpp cannot load {path}: {_complaint()}. If the file is damaged, delete it and "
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
        room = ctypes.create_string_buffer(256)
        c.llama_model_meta_val_str(self.handle, key.encode(), room, len(room))
        return room.value.decode(errors="replace")

    def close(self) -> None:
        c.llama_model_free(self.handle)


class Brake:
    """Stops an evaluation from another thread.

    llama.cpp polls its abort callback after each of a graph's thousand or so steps, and a Python
    callback would take the interpreter lock every time. `strlen` has the right shape and needs no
    lock: it returns 0 until `pull` writes a byte into its argument.
    """

    callback = ctypes.cast(ctypes.CDLL(None).strlen, c.ggml_abort_callback)

    def __init__(self) -> None:
        self.flag = ctypes.create_string_buffer(2)

    def pull(self) -> None:
        self.flag.value = b"!"


class Tap:
    """Copies some layers' outputs as they are computed.

    The simpler `llama_get_embeddings_layer_inp` aborts the process on many architectures.
    """

    def __init__(self, layers: Collection[int]) -> None:
        pointer, size = ctypes.c_void_p, ctypes.c_size_t
        self.outputs: dict[int, NDArray[np.float32]] = {}
        """Of the last evaluation, one token after another."""
        self.callback = c.ggml_backend_sched_eval_callback(self._see)
        self._layers = {f"l_out-{layer}".encode(): layer for layer in layers}
        self._name = _ggml_function("ggml_get_name", ctypes.c_char_p, pointer)
        self._bytes = _ggml_function("ggml_nbytes", size, pointer)
        self._copy = _ggml_function("ggml_backend_tensor_get", None, pointer, pointer, size, size)

    def _see(self, tensor: int, asking: bool, _: object) -> bool:
        layer = self._layers.get(self._name(tensor))
        if layer is not None and not asking:
            values = self.outputs[layer] = np.empty(self._bytes(tensor) // 4, np.float32)
            self._copy(tensor, values.ctypes.data, 0, values.nbytes)
        return layer is not None or not asking


class Context:
    """The cache of one sequence of tokens."""

    def __init__(
        self, model: Model, size: int, threads: int, batch: int | None = None, tap: Tap | None = None
    ) -> None:
        self.size = size
        self.batch = batch or (_GPU_BATCH if model.gpu_layers else _CPU_BATCH)
        options = c.llama_context_default_params()
        options.n_ctx = size
        options.n_batch = options.n_ubatch = self.batch
        options.n_threads = options.n_threads_batch = threads
        options.swa_full = False  # Checkpoints do its job, for gigabytes less.
        if tap:
            options.cb_eval = tap.callback
        if not model.gpu_layers:
            # On a CPU it reads a prompt a little faster and writes a good deal slower.
            options.flash_attn_type = c.LLAMA_FLASH_ATTN_TYPE_DISABLED
        _messages.clear()
        handle = c.llama_init_from_model(model.handle, options)
        if not handle:
            raise ModelError(
                f"llama.cpp cannot make a context of {size:,} tokens: {_complaint()}. "
                "Lower `model.context_tokens` or `model.gpu_layers`."
            )
        memory, tokens = c.llama_get_memory(handle), c.llama_batch_ext_init(handle)
        if not memory or not tokens:
            c.llama_free(handle)
            raise ModelError("This GGUF file is not a chat model. Choose another with /model or --model.")
        self._model, self._handle, self._memory, self._tokens = model, handle, memory, tokens
        self._brake = Brake()

    def evaluate(self, tokens: Sequence[int], position: int, brake: Brake) -> None:
        """Reads at most `batch` tokens. If this raises, the cache past `position` is unreliable."""
        c.llama_batch_ext_clear(self._tokens)
        for offset, token in enumerate(tokens):
            c.llama_batch_ext_add_token(self._tokens, 0, token)
            c.llama_batch_ext_set_pos(self._tokens, offset, ctypes.byref(c.llama_pos(position + offset)))
        c.llama_batch_ext_set_output_logits(self._tokens, len(tokens) - 1, True)
        self._brake = brake  # llama.cpp keeps the pointer, so the flag must stay alive.
        c.llama_set_abort_callback(self._handle, brake.callback, ctypes.cast(brake.flag, ctypes.c_void_p))
        _messages.clear()
        outcome = c.llama_process(self._handle, c.LLAMA_PROCESS_TYPE_DECODE, self._tokens)
        if outcome == _ABORTED or brake.flag.value:  # A GPU finishes its batch regardless.
            raise CancelledError
        if outcome:
            raise ModelError(f"llama.cpp failed: {_complaint()}. Try again, or lower `model.gpu_layers`.")

    def logits(self) -> NDArray[np.float32]:
        """Valid until the next evaluation."""
        row = c.llama_get_logits_ith(self._handle, -1)
        return np.ctypeslib.as_array(row, shape=(self._model.vocabulary.size,))

    def steer(self, vectors: NDArray[np.float32] | None) -> None:
        """Row n is added to the output of layer n + 1, until this is called with None."""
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
        """A recurrent state cannot go back at all, and a sliding window only as far as it still sees."""
        if self._model.recurrent:
            return False
        window = self._model.sliding_window
        return not window or c.llama_memory_seq_pos_min(self._memory, 0) <= max(0, length - window)

    def truncate(self, length: int) -> bool:
        return bool(c.llama_memory_seq_rm(self._memory, 0, length, -1))

    def clear(self) -> None:
        c.llama_memory_clear(self._memory, False)

    def snapshot(self) -> ctypes.Array[ctypes.c_uint8]:
        """Only the part of the cache that truncation cannot bring back."""
        size: int = c.llama_state_seq_get_size_ext(self._handle, 0, _PARTIAL)
        state = (ctypes.c_uint8 * size)()
        c.llama_state_seq_get_data_ext(self._handle, state, size, 0, _PARTIAL)
        return state

    def restore(self, state: ctypes.Array[ctypes.c_uint8]) -> bool:
        return bool(c.llama_state_seq_set_data_ext(self._handle, state, len(state), 0, _PARTIAL))

    def close(self) -> None:
        c.llama_batch_ext_free(self._tokens)
        c.llama_free(self._handle)


class Sampler:
    def __init__(
        self, vocabulary: Vocabulary, recipe: Recipe, in_calls: Recipe, banned: Collection[int]
    ) -> None:
        self.in_call = False
        self._vocabulary = vocabulary
        self._grammar: c.llama_sampler_p | None = None
        self._banned = list(banned)
        self._ids = np.arange(vocabulary.size, dtype=np.int32)
        self._table = np.empty(vocabulary.size, [("id", np.int32), ("logit", np.float32), ("p", np.float32)])
        self._chains = self._chain(recipe), self._chain(in_calls)

    def constrain(self, grammar: str | None) -> None:
        """The tokens from here on follow this grammar, or none."""
        if self._grammar:
            c.llama_sampler_free(self._grammar)
        self._grammar = None
        if grammar:
            self._grammar = c.llama_sampler_init_grammar(self._vocabulary.handle, grammar.encode(), b"root")
            if not self._grammar:
                raise ValueError("not a GBNF grammar")

    def sample(self, logits: NDArray[np.float32]) -> int:
        chain = self._chains[self.in_call]
        token = self._choose(logits, [chain])
        if self._grammar:
            # Checking one token and choosing again on a miss is much cheaper than checking them all.
            if not self._grammatical(self._grammar, token):
                token = self._choose(logits, [self._grammar, chain])
            c.llama_sampler_accept(self._grammar, token)
        for chain in self._chains:
            c.llama_sampler_accept(chain, token)
        return token

    def _chain(self, recipe: Recipe) -> c.llama_sampler_p:
        chain: c.llama_sampler_p = c.llama_sampler_chain_init(c.llama_sampler_chain_default_params())
        for step in (
            c.llama_sampler_init_penalties(
                self._vocabulary.size, _PENALTY_WINDOW, recipe.repeat_penalty, 0, recipe.presence_penalty
            ),
            c.llama_sampler_init_top_k(recipe.top_k),
            c.llama_sampler_init_top_p(recipe.top_p, 1),
            c.llama_sampler_init_min_p(recipe.min_p, 1),
            c.llama_sampler_init_temp(recipe.temperature),
            c.llama_sampler_init_dist(c.LLAMA_DEFAULT_SEED),
        ):
            c.llama_sampler_chain_add(chain, step)
        return chain

    def _choose(self, logits: NDArray[np.float32], samplers: Sequence[c.llama_sampler_p]) -> int:
        table = self._table
        table["id"], table["logit"] = self._ids, logits
        table["logit"][self._banned] = -np.inf
        candidates = c.llama_token_data_array(
            table.ctypes.data_as(c.llama_token_data_p), len(table), -1, False
        )
        for sampler in samplers:
            c.llama_sampler_apply(sampler, ctypes.byref(candidates))
        return int(candidates.data[candidates.selected].id)

    @staticmethod
    def _grammatical(grammar: c.llama_sampler_p, token: int) -> bool:
        candidate = c.llama_token_data(token, 0, 0)
        candidates = c.llama_token_data_array(ctypes.pointer(candidate), 1, -1, False)
        c.llama_sampler_apply(grammar, ctypes.byref(candidates))
        return bool(candidate.logit == 0)

    def close(self) -> None:
        for chain in self._chains:
            c.llama_sampler_free(chain)
        self.constrain(None)
