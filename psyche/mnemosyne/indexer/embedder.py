"""The sentence-transformers model."""

import httpx2
import torch
from huggingface_hub import constants, get_session
from sentence_transformers import SentenceTransformer

from psyche.errors import ModelError
from psyche.mnemosyne.embedders import profile

_PATIENCE_SECONDS = 10


class Embedder:
    def __init__(self, name: str) -> None:
        torch.set_num_threads(1)  # The cores belong to the chat model.
        self.name = name
        self._profile = profile(name)
        try:
            self._model = _load(name)
        except (OSError, ValueError, RuntimeError, httpx2.HTTPError) as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
            raise ModelError(
                f"The embedder {name} could not be loaded: {cause}. Check `memory.embedder`, and your "
                "connection if it has not been downloaded yet."
            ) from error

    def passages(self, texts: tuple[str, ...]) -> list[bytes]:
        return self._embed([self._profile.passage_prefix + text for text in texts])

    def query(self, text: str) -> bytes:
        return self._embed([self._profile.query_prefix + text])[0]

    def _embed(self, texts: list[str]) -> list[bytes]:
        vectors = self._model.encode(texts, normalize_embeddings=True, show_progress_bar=False)
        return [vector.astype("<f4").tobytes() for vector in vectors]


def _load(name: str) -> SentenceTransformer:
    try:
        return SentenceTransformer(name, device="cpu", local_files_only=True)
    except (OSError, ValueError):
        # Offline, the download below would retry for over a minute. One request fails at once.
        get_session().head(constants.ENDPOINT, timeout=_PATIENCE_SECONDS)
        return SentenceTransformer(name, device="cpu")
