"""The models that Psyche offers, and which suits a machine."""

from dataclasses import dataclass
from typing import Literal

GB = 10**9


@dataclass(frozen=True)
class CatalogueEntry:
    name: str
    repo: str
    file: str
    size: float
    """The approximate bytes, for display. Publishers replace these files, so the size is never checked."""
    description: str
    quantise_to: Literal["Q8_0", "Q4_K_M"] | None = None
    """Set if the repo holds safetensors, which have to be converted and quantised to make `file`."""


CATALOGUE = {
    entry.name: entry
    for entry in (
        CatalogueEntry(
            "qwen3.5-4b", "unsloth/Qwen3.5-4B-GGUF", "Qwen3.5-4B-Q4_K_M.gguf", 2.74 * GB, "for 8 GB of RAM"
        ),
        CatalogueEntry(
            "qwen3.5-9b",
            "unsloth/Qwen3.5-9B-GGUF",
            "Qwen3.5-9B-Q4_K_M.gguf",
            5.68 * GB,
            "for 16 GB of RAM or an 8 GB GPU",
        ),
        CatalogueEntry(
            "gemma4-e4b",
            "google/gemma-4-E4B-it-qat-q4_0-gguf",
            "gemma-4-E4B_q4_0-it.gguf",
            5.15 * GB,
            "for 16 GB of RAM or an 8 GB GPU",
        ),
        CatalogueEntry(
            "gemma4-26b",
            "google/gemma-4-26B-A4B-it-qat-q4_0-gguf",
            "gemma-4-26B_q4_0-it.gguf",
            14.44 * GB,
            "for a 24 GB GPU",
        ),
        CatalogueEntry(
            "small",
            "HuggingFaceTB/SmolLM2-1.7B-Instruct",
            "SmolLM2-1.7B-Instruct-Q4_K_M.gguf",
            1.06 * GB,
            "for less than 8 GB of RAM",
            quantise_to="Q4_K_M",
        ),
        CatalogueEntry(
            "tiny",
            "HuggingFaceTB/SmolLM2-135M-Instruct",
            "SmolLM2-135M-Instruct-Q8_0.gguf",
            0.145 * GB,
            "only for trying things out",
            quantise_to="Q8_0",
        ),
    )
}


def recommend(ram: int, vram: int) -> str:
    """Names the best model for a machine. Without a GPU that is at most the 4B: larger ones are too slow.

    `vram` counts only the cards that llama.cpp can use. RAM matters beside it, since saved caches live there.
    """
    if vram >= 22 * GB and ram >= 15 * GB:
        return "gemma4-26b"
    if vram >= 7.5 * GB and ram >= 11 * GB:
        return "qwen3.5-9b"
    return "qwen3.5-4b" if ram >= 6 * GB else "small"
