import numpy as np
import pytest

import melon_fp as mf
from melon_fp.data.table import arrays

versions = pytest.mark.parametrize("version", ["2.0", "2.0-alpha", "3.0", "3.0-alpha"])


@versions
def test_the_tables_are_the_books(data_folder, version):
    path = data_folder / f"textbook/watermelon-{version}.csv"
    assert mf.datasets.watermelon(version) == mf.read_csv(path, "好瓜", ignore=["编号"])


@versions
def test_english_changes_only_the_words(version):
    chinese, english = (mf.datasets.watermelon(version, language) for language in ("zh", "en"))
    np.testing.assert_equal(tuple(arrays(english)), tuple(arrays(chinese)))
    assert repr(english.schema).isascii()


def test_the_split_is_table_4_2():
    melons = mf.datasets.watermelon().select(["脐部", "色泽", "根蒂", "敲声", "纹理", "触感"])
    numbers = [1, 2, 3, 6, 7, 10, 14, 15, 16, 17], [4, 5, 8, 9, 11, 12, 13]
    assert mf.datasets.watermelon_split() == tuple(melons.take(np.array(n) - 1) for n in numbers)


@pytest.mark.parametrize("options", [{"version": 4.0}, {"language": "fr"}])
def test_bad_options_list_the_choices(options):
    with pytest.raises(mf.OptionError, match="must be one of"):
        mf.datasets.watermelon(**options)
