"""Which installed fonts can draw some text."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

from matplotlib.font_manager import findSystemFonts, fontManager
from matplotlib.ft2font import FT2Font

from melon_fp.errors import FontError

# The first comes with matplotlib. The others draw Chinese in its mainland forms.
_PREFERRED = (
    "DejaVu Sans",
    "Noto Sans CJK SC",
    "Source Han Sans SC",
    "PingFang SC",
    "Microsoft YaHei",
    "Hiragino Sans GB",
    "WenQuanYi Micro Hei",
    "Noto Sans CJK JP",
)


def families_for(texts: Iterable[str]) -> list[str]:
    """Return font families that between them have all the letters, the usual one first."""
    lacking = {ord(letter) for text in texts for letter in text} - {ord("\n")}
    families: list[str] = []
    for family, file in _installed():
        found = lacking & _letters_in(file)
        if family not in families and (found or not families):
            families.append(family)
            lacking -= found
        if not lacking:
            return families
    letters = "".join(map(chr, sorted(lacking)[:8]))
    raise FontError(
        f"No installed font has {letters!r}. For Chinese, Japanese or Korean, install Noto Sans "
        "CJK (Debian, Ubuntu: apt install fonts-noto-cjk) and restart Python, or register a file "
        "with matplotlib.font_manager.fontManager.addfont(path). to_svg needs no font."
    )


def files_of(families: Iterable[str]) -> list[str]:
    """Return the files of some families, in all their weights."""
    fonts = fontManager.ttflist
    files = (font.fname for family in families for font in fonts if font.name == family)
    return list(dict.fromkeys(files))


def _installed() -> Iterator[tuple[str, str]]:
    yield from _listed()
    # Matplotlib keeps its list on disk, and never notices a font that was installed later.
    for file in sorted(set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}):
        with suppress(OSError, RuntimeError):  # Such as a font of bitmaps.
            fontManager.addfont(file)
    yield from _listed()


def _listed() -> Iterator[tuple[str, str]]:
    rank = {family: i for i, family in enumerate(_PREFERRED)}
    ranked = sorted(
        (rank.get(font.name, len(rank)), font.name, font.weight != 400, font.fname)
        for font in fontManager.ttflist
        # The last resort has a box for every letter.
        if font.style == "normal" and "lastresort" not in font.name.lower().replace(" ", "")
    )
    return ((family, file) for _, family, _, file in ranked)


@lru_cache(maxsize=8)
def _letters_in(file: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(file).get_charmap())
    except (OSError, RuntimeError):  # It was removed after matplotlib listed it.
        return frozenset()
