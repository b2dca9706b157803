"""Appraisal against EmoBank's test split and held-out chat messages. See docs/benchmarks.md."""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np

from psyche.elpis.mood import surface
from psyche.elpis.mood.appraiser import SCALES, Appraiser
from psyche.mnemosyne.search.index_worker.embedder import Embedder
from scripts.fit_appraisal import EMBEDDERS, chat, emobank

HELD_OUT = Path(__file__).with_name("prompts") / "emotions_held_out.tsv"


def r(guesses, labels) -> str:
    return f"{np.corrcoef(guesses, labels)[0, 1]:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("emobank", type=Path, help="emobank.csv, from github.com/JULIELab/EmoBank")
    sets = {"EmoBank": emobank(parser.parse_args().emobank, "test"), "Chat": chat(HELD_OUT)}
    for title, data in sets.items():
        compound = np.array([surface.sentiment(text)["compound"] for text in data.texts])
        valence, arousal = r(compound, data.scales[:, 0]), r(abs(compound), data.scales[:, 1])
        print(f"{title}, VADER: valence {valence}, arousal (by magnitude) {arousal}")
    for name in (*EMBEDDERS, "no embedding"):
        embedder, appraiser = Embedder(name) if name in EMBEDDERS else None, Appraiser(name)
        for title, data in sets.items():
            read, ratios, seconds = [], [], []
            for text in data.texts:
                began = time.perf_counter()
                vector = embedder.queries([text])[0] if embedder else None
                embedded = time.perf_counter()
                read.append(appraiser.appraise(text, vector, 0))
                seconds.append(time.perf_counter() - embedded)
                ratios.append(seconds[-1] / (embedded - began))
            scales = zip(SCALES, data.scales.T, strict=False)
            figures = [f"{scale} {r([getattr(a, scale) for a in read], labels)}" for scale, labels in scales]
            if data.emotions:
                pairs = list(zip(read, data.emotions, strict=True))
                figures.append(f"primary {statistics.mean(a.primary == e for a, e in pairs):.1%}")
                figures.append(
                    f"either {statistics.mean(e in (a.primary, a.secondary) for a, e in pairs):.1%}"
                )
            if embedder:
                figures.append(f"p95 {np.percentile(seconds, 95) * 1000:.2f} ms")
                figures.append(f"median {statistics.median(ratios):.3f} of the embedding's time")
            print(f"{title}, {name}: {', '.join(figures)}", flush=True)


if __name__ == "__main__":
    main()
