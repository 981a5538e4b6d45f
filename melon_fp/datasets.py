"""The watermelon tables of Zhou Zhihua, *Machine Learning* (周志华《机器学习》), chapter 4."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

import numpy as np

from melon_fp.checks import one_of
from melon_fp.data.table import Table, numbered
from melon_fp.readers.build import table

__all__ = ["watermelon", "watermelon_split"]

Version: TypeAlias = Literal["2.0", "2.0-alpha", "3.0", "3.0-alpha"]
Language: TypeAlias = Literal["zh", "en"]

_LOOKS = ("色泽", "根蒂", "敲声", "纹理", "脐部", "触感")
_MEASURES = ("密度", "含糖率")
_ID, _LABEL = "编号", "好瓜"

# Table 4.3, from which the others are cut. The book numbers the melons from 1.
_MELONS = (
    ("青绿", "蜷缩", "浊响", "清晰", "凹陷", "硬滑", 0.697, 0.460, "是"),
    ("乌黑", "蜷缩", "沉闷", "清晰", "凹陷", "硬滑", 0.774, 0.376, "是"),
    ("乌黑", "蜷缩", "浊响", "清晰", "凹陷", "硬滑", 0.634, 0.264, "是"),
    ("青绿", "蜷缩", "沉闷", "清晰", "凹陷", "硬滑", 0.608, 0.318, "是"),
    ("浅白", "蜷缩", "浊响", "清晰", "凹陷", "硬滑", 0.556, 0.215, "是"),
    ("青绿", "稍蜷", "浊响", "清晰", "稍凹", "软粘", 0.403, 0.237, "是"),
    ("乌黑", "稍蜷", "浊响", "稍糊", "稍凹", "软粘", 0.481, 0.149, "是"),
    ("乌黑", "稍蜷", "浊响", "清晰", "稍凹", "硬滑", 0.437, 0.211, "是"),
    ("乌黑", "稍蜷", "沉闷", "稍糊", "稍凹", "硬滑", 0.666, 0.091, "否"),
    ("青绿", "硬挺", "清脆", "清晰", "平坦", "软粘", 0.243, 0.267, "否"),
    ("浅白", "硬挺", "清脆", "模糊", "平坦", "硬滑", 0.245, 0.057, "否"),
    ("浅白", "蜷缩", "浊响", "模糊", "平坦", "软粘", 0.343, 0.099, "否"),
    ("青绿", "稍蜷", "浊响", "稍糊", "凹陷", "硬滑", 0.639, 0.161, "否"),
    ("浅白", "稍蜷", "沉闷", "稍糊", "凹陷", "硬滑", 0.657, 0.198, "否"),
    ("乌黑", "稍蜷", "浊响", "清晰", "稍凹", "软粘", 0.360, 0.370, "否"),
    ("浅白", "蜷缩", "浊响", "模糊", "平坦", "硬滑", 0.593, 0.042, "否"),
    ("青绿", "蜷缩", "沉闷", "稍糊", "稍凹", "硬滑", 0.719, 0.103, "否"),
)

# The melons whose value table 4.4 leaves blank.
_GAPS = {
    "色泽": (1, 5, 13),
    "根蒂": (9, 17),
    "敲声": (3, 12),
    "纹理": (8, 10),
    "脐部": (6, 15),
    "触感": (2, 11),
}

_TRAINING = (1, 2, 3, 6, 7, 10, 14, 15, 16, 17)
_VALIDATION = (4, 5, 8, 9, 11, 12, 13)

_FEATURES = {
    "2.0": _LOOKS,
    "2.0-alpha": _LOOKS,
    "3.0": _LOOKS + _MEASURES,
    "3.0-alpha": _MEASURES,
}

_ENGLISH: dict[object, str] = {
    "编号": "id",
    "色泽": "color",
    "根蒂": "root",
    "敲声": "sound",
    "纹理": "texture",
    "脐部": "navel",
    "触感": "touch",
    "密度": "density",
    "含糖率": "sugar",
    "青绿": "green",
    "乌黑": "dark",
    "浅白": "light",
    "蜷缩": "curly",
    "稍蜷": "slightly curly",
    "硬挺": "straight",
    "浊响": "muffled",
    "沉闷": "dull",
    "清脆": "crisp",
    "清晰": "clear",
    "稍糊": "slightly blurry",
    "模糊": "blurry",
    "凹陷": "hollow",
    "稍凹": "slightly hollow",
    "平坦": "flat",
    "硬滑": "hard",
    "软粘": "soft",
    "好瓜": "good",
    "是": "yes",
    "否": "no",
}


def watermelon(
    version: Version | float = "2.0", language: Language = "zh", *, ids: bool = False
) -> Table[str]:
    """Return the book's 17 melons. With `ids`, their numbers (编号) come first, as categories.

    "2.0" is table 4.1, "3.0" adds two measurements (4.3), "2.0-alpha" has missing values (4.4),
    and "3.0-alpha" has only the measurements (4.5).

    >>> watermelon("3.0-alpha", language="en")
    <Table: 17 × 2 (density, sugar), classes ['yes', 'no']>
    """
    one_of(_FEATURES).check(version=str(version))
    numbers = range(1, len(_MELONS) + 1)
    features = (_ID, *_FEATURES[str(version)]) if ids else _FEATURES[str(version)]
    return _melons(numbers, features, language, gaps=version == "2.0-alpha")


def watermelon_split(language: Language = "zh") -> tuple[Table[str], Table[str]]:
    """Return the training and validation parts of table 4.2, under one schema.

    脐部 (navel) comes first, so that it wins the tie at the root as it does in figures 4.5 to 4.7.

    >>> training, validation = watermelon_split()
    >>> len(training), len(validation), training.columns[0]
    (10, 7, '脐部')
    """
    features = ("脐部", *(name for name in _LOOKS if name != "脐部"))
    both = _melons(_TRAINING + _VALIDATION, features, language, gaps=False)
    return both.take(range(len(_TRAINING))), both.take(range(len(_TRAINING), len(both)))


def _melons(
    numbers: Sequence[int], features: Sequence[str], language: Language, *, gaps: bool
) -> Table[str]:
    one_of(get_args(Language)).check(language=language)
    words = _ENGLISH if language == "en" else {}

    def row(number: int) -> dict[str, object]:
        cells = zip((_ID, *_LOOKS, *_MEASURES, _LABEL), (number, *_MELONS[number - 1]), strict=True)
        return {
            words.get(name, name): (
                None if gaps and number in _GAPS.get(name, ()) else words.get(value, value)
            )
            for name, value in cells
        }

    columns = [words.get(name, name) for name in features]
    label, ids = words.get(_LABEL, _LABEL), columns[:1] if _ID in features else []
    melons = table(map(row, numbers), label, columns=columns, categorical=ids, label_type=str)
    return numbered(melons, [np.array(numbers, np.float64)])
