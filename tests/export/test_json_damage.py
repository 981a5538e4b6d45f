"""A damaged document gives a clear error, or a tree that predicts."""

import json
from contextlib import suppress
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import melon_fp as mf
from melon_fp.tree.packing import pack
from tests.export.json_cases import ENUMS, FOLDER, TREES

TEXTS = {name: (FOLDER / f"{name}.json").read_text("utf-8") for name in TREES}
TEXT = TEXTS["regular"]
GONE = object()
JUNK = [
    *(GONE, None, True, -1, 0, 1, 2, 99, 10**400, 0.5, 1e308, "", "inf", "-inf", "leaf", "split"),
    *("density", "size", "notes", "纹理", "清晰", "regression", "numeric", "ordinal", "empty"),
    *([], [0], [1, 2], [[]], [["x", 1]], {}, {"tuple": [[]]}, {"enum": 1}, {"decimal": "sNaN"}),
    *({"fraction": "1/0"}, {"linear": [["density", 2]]}, {"classes": [], "values": []}),
]


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def changed(text, path, value):
    holder = document = json.loads(text)
    for key in path[:-1]:
        holder = holder[key]
    if value is GONE:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return json.dumps(document)


def check_refused_or_sound(text):
    try:
        tree = mf.from_json(text, enums=ENUMS)
    except mf.MelonError:
        return
    packed = pack(tree)
    tests, splits = packed.tests, packed.tests.width > 0
    # The compiled kernels trust these.
    assert (packed.first > np.arange(len(splits)))[splits].all()
    assert (packed.first + tests.width <= len(splits))[splits].all()
    assert ((tests.column >= 0) == splits).all()
    assert (tests.column < len(packed.features)).all()
    assert (tests.branches < tests.width.repeat(tests.stop - tests.start)).all()
    columns = packed.schema.columns
    plain = {"numeric": 0.0, "date": date(2000, 1, 1)}
    rows = [
        dict.fromkeys(packed.schema.names),
        {c.name: c.categories[-1] if c.categories else plain.get(c.kind) for c in columns},
    ]
    for row in rows:
        with suppress(mf.KindError):  # A column may mix bools and numbers, as no table's does.
            assert mf.predict_many(tree, [row]) == (mf.predict(tree, row),)
    assert mf.from_json(mf.to_json(tree), enums=ENUMS) == tree


@settings(max_examples=max(600, settings().max_examples))
@given(st.sampled_from(list(TEXTS)), st.integers(1, 2), st.randoms(use_true_random=True))
def test_damaged_values(name, times, random):
    text = TEXTS[name]
    for _ in range(times):
        text = changed(text, random.choice(list(places(json.loads(text)))), random.choice(JUNK))
    check_refused_or_sound(text)


@settings(max_examples=max(200, settings().max_examples))
@given(st.integers(0, len(TEXT.encode())), st.integers(0, 3), st.binary(max_size=2))
def test_damaged_bytes(at, dropped, added):
    check_refused_or_sound(TEXT.encode()[:at] + added + TEXT.encode()[at + dropped :])


def test_every_truncation_is_refused():
    for end in range(len(data := TEXT.rstrip().encode())):
        with pytest.raises(mf.FormatError, match="cut short"):
            mf.from_json(data[:end])


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (["format"], GONE, "lacks"),
        (["version"], 3, "format 3.*Upgrade"),
        (["version"], True, "version is True"),
        (["kind"], "forest", "kind of model is 'forest'"),
        (["more"], 1, "unknown field `more`"),
        (["nodes"], [], "length >= 1.*nodes"),
        (["nodes", 1, "children", 0], 0, "node 1.*a later one"),
        (["nodes", 1, "children", 0], 1, "node 1.*a later one"),
        (["nodes", 1, "children", 0], 4, "no other branch shares"),
        (["nodes", 1, "children", 0], 9, "one of the 9 nodes"),
        (["nodes", 1, "children", 0], -1, r">= 0.*nodes\[1\].children"),
        (["nodes", 1, "children"], [3], "Node 4 is the child of no node"),
        (["nodes", 4], json.loads(TEXT)["nodes"][3], "Node 7 is the child of no node"),
        (["nodes", 1, "shares"], [0.5, 0.6], "sum to 1"),
        (["nodes", 1, "threshold"], "0.5", r"nodes\[1\].threshold"),
        (["nodes", 1, "feature"], "pickt", "Did you mean 'picked'"),
        (["nodes", 1, "feature"], "纹理", "is categorical"),
        (["nodes", 4, "between"], [2, 3], "low ≤ threshold < high"),
        (["nodes", 0, "groups", 1], ["清晰"], "only once"),
        (["nodes", 3, "weight"], True, r"got `bool`.*nodes\[3\].weight"),
        (["nodes", 3, "weight"], GONE, r"missing.*`weight`.*nodes\[3\]"),
        (["nodes", 3, "counts"], [1.0], "each class"),
        (["nodes", 3, "schema"], 1, "position of a schema"),
        (["nodes", 3, "label"], {"pickle": "x"}, "format's types"),
        (["schemas", 0, "classes"], ["是", "是"], "repeats"),
    ],
)
def test_errors_name_the_cause(path, value, cause):
    with pytest.raises(mf.FormatError, match=cause):
        mf.from_json(changed(TEXT, path, value))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[" * 100_000, "nested"),
        (TEXT.replace('"是"', '{"tuple":[' * 99 + "]}" * 99), "16 nested"),
        (TEXT.replace('"kind":"tree"', '"kind":"tree","kind":"tree"'), "'kind' more than once"),
        (TEXT.replace('"inf"', "Infinity"), "not standard JSON"),
        (TEXT.replace('"inf"', "9" * 5000), "valid JSON"),
        (TEXT.encode("gbk"), "UTF-8"),
    ],
    ids=range(6),
)
def test_bad_json(text, cause):
    with pytest.raises(mf.FormatError, match=cause):
        mf.from_json(text)


def test_other_programs_may_rewrite_a_document():
    def number(text):
        return int(float(text)) if text.endswith(".0") else float(text)

    for name in "regular", "regression", "by_hand":
        text = json.dumps(json.loads(TEXTS[name], parse_float=number), indent=2, sort_keys=True)
        text = "\ufeff" + text.replace("\n", "\r\n")
        for form in text, text.encode(), text.encode("utf-16-le"):
            assert mf.from_json(form) == TREES[name]


def test_children_need_only_follow_their_parent():
    tree = mf.from_json(changed(TEXT, ["nodes", 0, "children"], [2, 1]))
    assert tree.children == TREES["regular"].children[::-1]
