"""Grow figure 4.4 of Zhou Zhihua's *Machine Learning*, and ask it about two melons."""

import melon_fp as mf


def main() -> None:
    melons = mf.datasets.watermelon("2.0")
    print(f"Information gain at the root, whose entropy is {mf.entropy(melons.labels):.3f}:")
    for candidate in mf.candidates(melons, mf.ID3()):
        print(f"  {candidate.feature} {candidate.gain:.3f}{' ←' if candidate.winner else ''}")

    tree = mf.grow(melons, mf.ID3())
    print(f"\n{mf.to_text(tree)}\n")

    melon = ("青绿", "蜷缩", "浊响", "清晰", "凹陷", "硬滑")
    print(f"Is {' '.join(melon)} a good melon? {mf.predict(tree, melon)}")

    # A row with a gap goes down every branch, and the leaves' answers are blended.
    texture_unknown = dict(zip(melons.columns, melon, strict=True)) | {"纹理": None}
    chance = mf.predict_proba(tree, texture_unknown)["是"]
    print(f"With 纹理 unknown, it is good with chance {chance:.2f}.")


if __name__ == "__main__":
    main()
