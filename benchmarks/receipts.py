"""How well the receipt check tells supported facts from unsupported ones. See docs/benchmarks.md."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean

from psyche.mnemosyne.english.support import supports


def main() -> None:
    for name in ("receipts", "receipts_regression"):
        right = defaultdict(list)
        for line in Path(__file__).with_name("prompts").joinpath(f"{name}.tsv").read_text().splitlines():
            label, tag, receipt, fact = line.split("\t")
            verdict = supports(receipt, fact) == (label == "supported")
            right[label].append(verdict)
            right[f"{label}: {tag}"].append(verdict)
        print(name)
        for group, verdicts in sorted(right.items()):
            print(f"  {group:<32}{fmean(verdicts):>7.1%} right, of {len(verdicts)}")


if __name__ == "__main__":
    main()
