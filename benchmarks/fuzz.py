"""The tests in tests/fuzz, with ever new seeds, under a cap on time and memory. See docs/benchmarks.md."""

import argparse
import itertools
import resource
import subprocess
import sys
import time

MAX_BYTES = 2 * 10**9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))
    deadline = time.monotonic() + 60 * options.minutes
    for seed in itertools.count(options.seed):
        print(f"Seed {seed}", flush=True)
        flags = ["--quiet", "--hypothesis-profile=long", f"--hypothesis-seed={seed}"]
        failed = subprocess.run([sys.executable, "-m", "pytest", "tests/fuzz", *flags]).returncode
        if failed or time.monotonic() > deadline:
            raise SystemExit(failed)


if __name__ == "__main__":
    main()
