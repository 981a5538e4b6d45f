import pickle

import pytest

import melon_fp as mf

NAMES = [f"melon {number}" for number in range(20)]


@pytest.fixture
def read(tmp_path):
    def run(name, cells, **options):
        path = tmp_path / "data.csv"
        path.write_text(f"{name},a,y\n" + "".join(f"{cell},1,k\n" for cell in cells), "utf-8")
        return mf.read_csv(path, "y", **options)

    return run


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("编号", [1, 2, 3]),
        ("", [5, 0, 9]),
        ("PassengerId", [7, 3, 900]),
        ("No.", [2, 1, 3]),
        ("user_id", [2**60, 2**60 + 1]),
        ("ID", ["a1", "b2"]),
        ("name", NAMES),
        ("Day", [f"D{day}" for day in range(1, 15)]),
        ("sl.no", range(1, 5)),
        ("Lfd. Nr", range(1, 15)),
        ("Zeile", [*range(20), *range(22, 40)]),
        ("", [*range(8), *range(6)]),
        ("Zeile", [*range(60), *range(30)]),
    ],
)
def test_ids_are_set_aside(read, name, cells):
    built = read(name, cells)
    assert (built.columns, built.set_aside) == (("a",), (name or "x0",))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("age", range(18, 100)),
        ("month", [*range(1, 13)] * 2),
        ("shop_id", [*range(1, 11)] * 5),
        ("acid", [1, 2, 3]),
        ("NO", [12, 40, 7]),
        ("ID", [0.5, 0.75, 1]),
        ("shop_id", [1, 2, 1]),
        ("color", ["green", "dark", "pale"]),
        ("day", [f"2024-01-{day}" for day in range(10, 30)]),
        ("price", [f"${price}" for price in range(30)]),
    ],
)
def test_measurements_and_categories_stay(read, name, cells):
    assert read(name, cells).columns == (name, "a")


def test_the_displays_say_so(read):
    built = pickle.loads(pickle.dumps(read("<b>", NAMES).take([0]).select(["a"])))
    assert "row ids set aside: <b>" in repr(built)
    assert "row ids set aside: &lt;b&gt;" in built._repr_html_()


def test_naming_an_id_or_a_schema_brings_it_back(read):
    kept = read("id", [1, 2], numeric=["id"])
    assert kept.rows == ((1, 1), (2, 1))
    assert read("id", [1, 2], categorical=["id"]).rows == (("1", 1), ("2", 1))
    assert read("id", [1, 2], schema=kept) == kept


def test_table_refuses_ids_and_drops_nothing():
    rows = [{"id": 1, "y": "a"}, {"id": 2, "y": "b"}]
    with pytest.raises(mf.DataError, match=r"ignore=\['id'\]"):
        mf.table(rows, "y")
    kept = mf.table(rows, "y", numeric=["id"])
    assert mf.table(rows, "y", schema=kept).columns == ("id",)
    assert mf.table([(name,) for name in NAMES], NAMES, columns=["name"]).columns == ("name",)
