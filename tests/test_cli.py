"""The `melon` command, as a user meets it."""

import csv
import errno
import io
import os
import re
import subprocess
import sys
import tomllib
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from pkgutil import resolve_name

import pytest

import melon_fp as mf
from melon_fp.cli.console import write
from melon_fp.cli.main import main
from melon_fp.cli.spreadsheet import csv_text
from tests.processes import ROOT

TRAIN, HELD = mf.datasets.watermelon_split()
TREE = mf.grow(TRAIN, mf.ID3())
GROW = "grow train.csv --target 好瓜 --method id3"


def write_csv(path, rows, encoding="utf-8"):
    with open(path, "w", encoding=encoding, newline="") as file:
        csv.writer(file).writerows(rows)


def lines_of(table):
    return [
        [*table.columns, "好瓜"],
        *([*row, y] for row, y in zip(table.rows, table.labels, strict=True)),
    ]


def cells_of(text):
    return list(csv.reader(StringIO(text.removeprefix("\ufeff"), newline="")))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv("train.csv", lines_of(TRAIN))
    write_csv("held.csv", lines_of(HELD))
    write_csv("prices.csv", [["size", "price"], [1, -1.5], [2, 2.25], [3, 7.75]])
    mf.save(TREE, "tree.json")


@pytest.fixture
def melon(capsys):
    """Run a command. Return what it prints, or its one line of error."""

    def run(command, status=0):
        assert main(command.split()) == status, capsys.readouterr().err
        printed, complaint = capsys.readouterr()
        assert (printed == "", complaint.count("\n")) == (True, 1) if status else not complaint
        return complaint if status else printed

    return run


def in_a_process(command, encoding="utf-8", stdout=subprocess.PIPE):
    return subprocess.run(
        [sys.executable, "-m", "melon_fp", *command.split()],
        env=os.environ | {"PYTHONPATH": str(ROOT), "PYTHONIOENCODING": encoding},
        stdout=stdout,
        stderr=subprocess.PIPE,
        check=False,
    )


def test_the_script_entry_is_main():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert resolve_name(project["scripts"]["melon"]) is main


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", lambda t: mf.grow(t, mf.ID3())),
        ("--method c45", lambda t: mf.grow(t, mf.C45())),
        ("--method cart --max-leaves 3", lambda t: mf.grow(t, mf.CART(max_leaf_nodes=3))),
        ("--method j48", lambda t: mf.grow(t, mf.J48())),
        ("--max-depth 1", lambda t: mf.grow(t, mf.ID3(max_depth=1))),
        ("--pre-prune held.csv", lambda t: mf.grow(t, mf.ID3(), validation=HELD)),
        ("--post-prune held.csv", lambda t: mf.post_prune(mf.grow(t, mf.ID3()), HELD)),
        ("--pessimistic", lambda t: mf.prune_pessimistic(mf.grow(t, mf.ID3()), t)),
        ("--alpha 0.1", lambda t: mf.prune_cost_complexity(mf.grow(t, mf.ID3()), 0.1)),
    ],
)
def test_grow_prints_and_saves_the_librarys_tree(melon, flags, expected):
    tree = expected(mf.read_csv("train.csv", "好瓜"))
    assert melon(f"{GROW} {flags} --save out.json") == mf.to_text(tree) + "\n"
    assert mf.load("out.json") == tree


def test_grow_writes_the_picture_and_the_rules(melon):
    tree = mf.grow(mf.read_csv("train.csv", "好瓜"), mf.ID3())
    assert melon(f"{GROW} --svg t.svg --rules t.txt --language zh").startswith("全部样本")
    assert Path("t.svg").read_text("utf-8") == mf.to_svg(tree, language="zh")
    assert Path("t.txt").read_text("utf-8") == f"{mf.to_rules(tree, language='zh')}\n"


def test_grow_writes_sql_and_scores_held_out_rows(melon):
    tree = mf.grow(mf.read_csv("train.csv", "好瓜"), mf.ID3())
    printed = melon(f"{GROW} --sql t.sql --dialect duckdb --test held.csv")
    assert Path("t.sql").read_text("utf-8") == mf.to_sql(tree, dialect="duckdb") + "\n"
    assert ["accuracy", "0.4286", "0.5714"] in grid_of(printed)
    leaf = "grow prices.csv --target price --task regression --max-depth 0 --test prices.csv"
    assert ["RMSE", "3.799", "3.799"] in grid_of(melon(leaf))


def grid_of(printed):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in printed.splitlines()]


@pytest.fixture
def loans():
    """One in ten of the indebted goes bad, so the likeliest class is always good."""
    write_csv("loans.csv", [["debt", "bad"], *([n % 2, int(n % 20 == 1)] for n in range(400))])
    return "grow loans.csv --target bad --test loans.csv --save t.json"


def test_the_scores_show_a_class_that_is_never_caught(melon, loans):
    grid = grid_of(melon(f"{loans} --method cart"))
    assert ["accuracy", "0.9500", "0.9500"] in grid
    assert ["AUC", "0.7632", "0.5000"] in grid
    assert ["1", "20", "0", "0.000", "–"] in grid


@pytest.mark.parametrize("method", ["auto", "cart", "cart --post-prune loans.csv"])
@pytest.mark.parametrize("rule", ["--costs 1 0 19", "--cutoff 0.05 --positive 1"])
def test_costs_and_a_cutoff_catch_it(melon, loans, method, rule):
    assert ["1", "0", "20", "1.000", "0.1000"] in grid_of(
        melon(f"{loans} --method {method} {rule}")
    )
    assert [str(mf.predict(mf.load("t.json"), (debt,))) for debt in (0, 1)] == ["0", "1"]


def test_a_bad_decision_rule_is_refused(melon, loans):
    assert "needs --positive" in melon(f"{loans} --cutoff 0.1", 2)
    assert "--cutoff must" in melon(f"{loans} --cutoff 7 --positive 1", 1)
    assert "a number" in melon(f"{loans} --costs 1 0 much", 1)
    assert "'2'" in melon(f"{loans} --costs 2 0 5", 1)


def test_flags_about_columns_reach_the_reader(melon):
    melon(f"{GROW} --ignore 色泽 --ignore 根蒂 --ordinal 触感=软粘,硬滑 --save out.json")
    schema = mf.load("out.json").schema
    assert schema.names == ("脐部", "敲声", "纹理", "触感")
    assert schema.columns[-1] == mf.Column("触感", "ordinal", ("软粘", "硬滑"))


def test_row_ids_are_set_aside_aloud(capsys):
    write_csv("train.csv", [[n or "编号", *line] for n, line in enumerate(lines_of(TRAIN))])
    assert main([*GROW.split(), "--save", "out.json"]) == 0
    assert "row ids set aside: '编号'" in capsys.readouterr().err
    assert mf.load("out.json").schema.names == TRAIN.columns


@pytest.mark.parametrize(
    ("cells", "advice", "flags", "split"),
    [
        (['"1,234"', '"2,234"'], '--decimal ","', "--decimal ,", "1.734"),
        (["01/02/2020", "03/02/2020"], "--date-order", "--date-order dmy", "2020-02"),
        (["Yes", "yes"], "--no-merge-spellings", "--no-merge-spellings", "x = yes"),
        (["EU", "NA", "US"], '--missing "NA" or --missing ""', "--missing=", "x = NA"),
    ],
)
def test_an_ambiguous_file_names_the_flag_that_settles_it(melon, cells, advice, flags, split):
    Path("odd.csv").write_text("x,y\n{},a\n{},b\n{},a\n".format(*cells, cells[0]))
    assert advice in melon("grow odd.csv --target y", 1)
    assert split in melon(f"grow odd.csv --target y --method id3 --save odd.json {flags}")
    rows = cells_of(melon(f"predict odd.json odd.csv {flags}"))
    assert [row[-1] for row in rows] == ["prediction", "a", "b", "a"]


def test_a_tree_built_by_hand_predicts_on_a_file_with_a_title(melon):
    mf.save(mf.ThresholdSplit("x", 1.5, (mf.Leaf("low"), mf.Leaf("high"))), "hand.json")
    Path("new.csv").write_text("Title\nx\tn\n1\ta\n2\tb\n")
    printed = melon("predict hand.json new.csv --separator tab --header-line 2")
    assert printed.split() == ["x,n,prediction", "1,a,low", "2,b,high"]


def test_a_file_without_rows_gives_a_header(melon):
    write_csv("new.csv", [TRAIN.columns])
    assert cells_of(melon("predict tree.json new.csv")) == [[*TRAIN.columns, "prediction"]]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_predict_adds_a_column_to_the_rows_as_written(melon, encoding):
    header, *rows = [[f"00{n}", *line[::-1]] for n, line in enumerate(lines_of(HELD))]
    header[0] = "prediction"
    write_csv("new.csv", [header, *rows], encoding)
    printed = melon(f"predict tree.json new.csv --encoding {encoding}")
    labelled = [[*row, y] for row, y in zip(rows, mf.predict_many(TREE, HELD), strict=True)]
    assert cells_of(printed) == [[*header, "prediction_"], *labelled]
    assert melon("predict tree.json new.csv -o out.csv") == ""
    assert Path("out.csv").read_bytes() == printed.encode()
    assert printed.startswith("\ufeff")


def test_predict_gives_probabilities(melon):
    header, *rows = cells_of(melon("predict tree.json held.csv --probabilities"))
    assert header[-2:] == ["P(是)", "P(否)"]
    chances = [{"是": float(row[-2]), "否": float(row[-1])} for row in rows]
    assert chances == list(map(dict, mf.predict_proba_many(TREE, HELD)))


def test_no_cell_is_a_formula_and_numbers_stay_numbers(melon):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "＝1", "-1e3*2"]
    harmless = ["-2.5", "+3", "-1e-05", "-", "+", "a=b", 'say "so", twice']
    mf.save(mf.grow(mf.table([(1,)], ["=label"], columns=["x"]), mf.CART()), "odd.json")
    write_csv("new.csv", [["x", "=note"], *([-1, cell] for cell in formulas + harmless)])
    shown = [f"'{cell}" for cell in formulas] + harmless
    assert cells_of(melon("predict odd.json new.csv")) == [
        ["x", "'=note", "prediction"],
        *(["-1", cell, "'=label"] for cell in shown),
    ]


@pytest.mark.parametrize("cell", ["=1", " @a", "-2+3", "\tx", "-1\0x", "-1\n"])
def test_a_lone_formula_among_harmless_cells_is_found(cell):
    for row in [cell, "-1"], ["-1", cell]:
        assert csv_text([row]).replace('"', "") == ",".join(row).replace(cell, f"'{cell}") + "\r\n"


def test_regression_from_file_to_file(melon):
    melon("grow prices.csv --target price --task regression --method cart --save price.json")
    printed = melon("predict price.json prices.csv")
    assert printed == "size,price,prediction\r\n1,-1.5,-1.5\r\n2,2.25,2.25\r\n3,7.75,7.75\r\n"
    assert "--probabilities needs" in melon("predict price.json prices.csv --probabilities", 1)


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("", 2, "melon --help"),
        ("grow train.csv", 2, "--target"),
        (f"{GROW} --ordinal 触感", 2, "size=S,M,L"),
        (f"{GROW} --sql t.sql", 2, "--dialect"),
        ("grow absent.csv --target y", 1, "Cannot read 'absent.csv'"),
        ("grow train.csv --target max_depth", 1, "no column 'max_depth'"),
        ("grow prices.csv --target price", 1, 'Pass --task "regression"'),
        ("grow prices.csv --target price --task regression --pessimistic", 1, "Use --alpha or --"),
        (f"{GROW} --max-depth -1", 1, "--max-depth must be"),
        (f"{GROW} --max-leaves 0", 1, "--max-leaves must be"),
        (f"{GROW} --alpha nan", 1, "--alpha must be"),
        (f"{GROW} --leaf-cost 1", 1, '--leaf-cost and --time-limit need --method "optimal"'),
        (f"{GROW} --post-prune prices.csv", 1, "In 'prices.csv'"),
        (f"{GROW} --save absent/tree.json", 1, "Cannot write 'absent/tree.json'"),
        ("predict train.csv held.csv", 1, "Cannot load 'train.csv'"),
        ("predict tree.json prices.csv", 1, "脐部"),
    ],
)
def test_an_error_is_one_line_in_the_words_of_the_command(melon, command, status, words):
    assert words in melon(command, status)


@pytest.mark.parametrize(
    "command",
    [
        f"{GROW} --save ./train.csv",
        f"{GROW} --svg link.csv",
        f"{GROW} --post-prune held.csv --rules held.csv",
        f"{GROW} --test held.csv --sql held.csv --dialect sqlite",
        f"{GROW} --save out --svg ./out",
        "predict tree.json held.csv -o held.csv",
        "predict tree.json held.csv -o tree.json",
        "predict tree.json prices.csv -o held.csv",
        f"{GROW} --alpha -1 --save tree.json",
    ],
)
def test_no_file_is_lost(melon, command):
    os.link("train.csv", "link.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    melon(command, 1)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("command", ["grow", "predict", "report", "grade"])
def test_the_manual_and_the_help_name_the_same_flags(capsys, command):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    text, manual = capsys.readouterr().out, (ROOT / "docs/command-line.md").read_text("utf-8")
    assert text.isascii()
    flags = re.findall(r"--[a-z-]*[a-z](?= )", text)
    assert len(flags) > 3
    assert [flag for flag in flags if flag not in manual] == []


def test_a_console_gets_its_own_encoding(melon):
    assert in_a_process(GROW, "gbk").stdout.decode("gbk").splitlines() == melon(GROW).splitlines()
    narrow = in_a_process(f"{GROW} --max-depth 1", "cp1252")
    assert narrow.stdout.splitlines()[-1].startswith(rb"`- \u8110\u90e8 = ")
    assert b"->" in narrow.stdout
    csv_file = in_a_process("predict tree.json held.csv", "cp1252").stdout
    assert csv_file.decode() == melon("predict tree.json held.csv")


def test_every_sign_in_a_tree_has_an_ascii_form():
    bands = ["[0, 18)", "[18, 65)"]
    rows = [(band, f"job{job}") for band in bands for job in range(9)]
    table = mf.table(rows, ["b", *"a" * 8, *"c" * 9], ordinal={"x0": bands})
    console = io.TextIOWrapper(io.BytesIO(), "ascii")
    write(console, mf.to_text(mf.grow(table, mf.CART())))
    printed = console.buffer.getvalue().decode()
    assert all(part in printed for part in ("x0 >= 18", "x1 != job0"))
    assert "\\" not in printed


def test_a_missing_output_stream_is_an_error(melon):
    with redirect_stdout(None):
        assert "closed" in melon(GROW, 1)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX pipes")
@pytest.mark.parametrize("command", [GROW, "predict tree.json held.csv", "grow --help"])
def test_a_closed_pipe_is_quiet(command):
    reading, writing = os.pipe()
    os.close(reading)
    done = in_a_process(command, stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(("platform", "status"), [("win32", 141), ("linux", 1)])
def test_windows_reports_a_closed_pipe_as_an_invalid_argument(platform, status, monkeypatch):
    class Closed(io.TextIOWrapper):
        def write(self, _):
            raise OSError(errno.EINVAL, "Invalid argument")

    with open("out", "wb") as file, Closed(file) as stream, redirect_stdout(stream):
        monkeypatch.setattr(sys, "platform", platform)
        assert main(["--help"]) == status
