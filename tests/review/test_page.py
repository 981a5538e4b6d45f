"""The page that `melon report` writes."""

import csv
from html.parser import HTMLParser
from pathlib import Path

import pytest

import melon_fp as mf
from melon_fp.cli.main import main

COLUMN, YES, NO = "<script>a</script>", "<img src=x>&amp;|*", '"><a href=x>{}'


class Page(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tags, self.ids, self.texts = set(), [], []
        self.feed(Path("report.html").read_text("utf-8"))
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attrs):
        self.tags |= {tag, *dict(attrs)}
        self.ids += [dict(attrs)["id"]] if tag == "section" else []

    def handle_data(self, data):
        self.texts.append(data.strip())


def write(path, labels):
    with open(path, "w", newline="", encoding="utf-8") as file:
        rows = ([n // 20, y] for n, y in enumerate(labels))
        csv.writer(file).writerows([[COLUMN, "<y>"], *rows])


def report(labels, *flags, grow=()):
    write("a.csv", labels)
    assert main(["grow", "a.csv", "--target=<y>", "--method=cart", "--save=t.json", *grow]) == 0
    assert main(["report", "t.json", "a.csv", "--target=<y>", *flags]) == 0
    return Page()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("language", "heading"), [("en", "Segments"), ("zh", "分群")])
def test_the_page_has_every_part_and_text_stays_text(language, heading):
    write("b.csv", [NO] * 60)
    flags = "--later=b.csv", f"--language={language}", f"--positive={YES}"
    page = report([YES] * 20 + [NO] * 40, *flags, grow=["--costs", YES, NO, "5"])
    assert page.ids == ["metrics", "tree", "rules", "segments", "importances"]
    assert "svg" in page.tags
    assert not page.tags & {"script", "img", "a", "link", "src", "href"}
    assert {heading, COLUMN, YES, NO, "<y>", "1.000", "0.6667"} <= set(page.texts)
    assert "PSI 0.000" in page.text


def test_positive_picks_the_class_among_many():
    assert "rate of c: 50%" in report("a" * 20 + "b" * 20 + "c" * 40, "--positive=c").text


def test_regression():
    page = report([1.5] * 20 + [3.5] * 20, grow=["--task=regression"])
    assert "RMSE 0.000 1.000 R² 1.000 0.000" in page.text


@pytest.mark.parametrize("depth", [0, 1])
def test_only_the_tested_columns_are_needed(depth):
    write("a.csv", labels := ["a"] * 20 + ["b"] * 20)
    table = mf.table([{"spare": 0, COLUMN: n // 20} for n in range(40)], labels)
    mf.save(mf.grow(table, mf.CART(max_depth=depth)), "t.json")
    assert main(["report", "t.json", "a.csv", "--target=<y>"]) == 0
    assert f"accuracy {['0.5000', '1.000'][depth]}" in Page().text


def test_an_ensemble_gets_what_applies():
    write("a.csv", "a" * 20 + "b" * 20)
    mf.save(mf.random_forest(mf.read_csv("a.csv", "<y>"), trees=3), "f.json")
    assert main(["report", "f.json", "a.csv", "--target=<y>"]) == 0
    assert Page().ids == ["metrics", "importances"]


def test_a_tree_written_by_hand():
    write("a.csv", "a" * 20 + "b" * 20)
    mf.save(mf.ThresholdSplit(COLUMN, 0.5, (mf.Leaf("a"), mf.Leaf("b"))), "t.json")
    assert main(["report", "t.json", "a.csv", "--target=<y>"]) == 0
    assert "accuracy 1.000 0.5000" in Page().text


@pytest.mark.parametrize(
    ("flag", "complaint"), [("--positive=z", "--positive must"), ("-oa.csv", "already an input")]
)
def test_bad_flags_are_refused(capsys, flag, complaint):
    report("ab" * 20)
    assert main(["report", "t.json", "a.csv", "--target=<y>", flag]) == 1
    assert complaint in capsys.readouterr().err
