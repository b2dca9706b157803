"""Every wait that Psyche could cause, beside a program that does less. See docs/benchmarks.md."""

import argparse
import os
import tempfile

from benchmarks import cold_start, first_token, launching, resting, stopping, wide, writing
from benchmarks.homes import pulled
from psyche.elpis.llama.threads import cores
from psyche.home import Home

MEASURES = {
    module.__name__.partition(".")[2]: module
    for module in (first_token, writing, launching, cold_start, stopping, resting)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", default="tiny", help="any model, or `wide` for a large one with random weights"
    )
    parser.add_argument("--threads", type=int, default=cores())
    parser.add_argument("--trials", type=int, default=40, choices=range(1, 61), metavar="1..60")
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"PSYCHE_HOME": folder, "PSYCHE_MODEL__THREADS": str(options.threads)}
        model = str(wide.model(pulled("tiny"))) if options.model == "wide" else pulled(options.model)
        print(f"{options.model}, on {options.threads} threads")
        for name in options.only:
            os.environ["PSYCHE_HOME"] = f"{folder}/{name}"
            Home.locate().create()
            MEASURES[name].run(model, options.threads, options.trials)


if __name__ == "__main__":
    main()
