"""Draw the book's figure 4.4 as SVG: `python examples/picture.py docs/images/watermelon.svg`."""

import sys
from pathlib import Path

import melon_fp as mf

if __name__ == "__main__":
    tree = mf.grow(mf.datasets.watermelon("2.0", language="en"), mf.ID3())
    target = Path(sys.argv[1] if len(sys.argv) > 1 else "watermelon.svg")
    target.write_text(mf.to_svg(tree), encoding="utf-8")
    print(f"Wrote {target}")
