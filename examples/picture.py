"""Draw the book's figure 4.4 as SVG: `python examples/picture.py watermelon.svg`."""

import argparse
from pathlib import Path

import melon_fp as mf

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", nargs="?", type=Path, default="watermelon.svg")
    parser.add_argument("--language", choices=["en", "zh"], default="en")
    options = parser.parse_args()
    tree = mf.grow(mf.datasets.watermelon("2.0", language=options.language), mf.ID3())
    options.target.write_text(mf.to_svg(tree, language=options.language), encoding="utf-8")
    print(f"Wrote {options.target}")
