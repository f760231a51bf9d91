"""A table comes back as it went in, or is refused."""

import csv
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from morpion_lib import Game, MorpionError
from morpion_lib.experiments.tables import load_table, save_table

RAW = pd.DataFrame(
    {"kind": [*"aabb"], "seed": [0, 1, 0, 1], "score": [0.1 + 0.2, 2, np.nan, 1e-300]}
)
TABLES = {
    "plain": RAW,
    "empty": pd.DataFrame(),
    "no rows": RAW[:0],
    "no columns": RAW[[]],
    "filtered": RAW[1::2],
    "groupby": RAW.groupby(["kind", "seed"]).mean(),
    "two header rows": RAW.groupby("kind").agg(["min", "max"]),
    "pivot": RAW.pivot(index="kind", columns="seed", values="score"),
    "bins": RAW.groupby(pd.cut(RAW["seed"], 3), observed=False)[["score"]].count(),
    "text": pd.DataFrame(
        {"a": ["007", "NA", "1e3"], "b": ["", None, " "], "c": ["x\r\n", "é", ","]}
    ),
    "missing text": pd.DataFrame({"a": ["word", np.nan]}, dtype="str"),
    "mixed": pd.DataFrame({"a": [1, "1", None, (1, [2]), {3: 4.5}, True]}),
    "same label twice": pd.DataFrame([[1, "a"]], columns=["x", "x"]),
    "only missing": pd.DataFrame({"a": [np.nan, np.nan]}),
    "narrow": RAW.astype({"kind": "category", "seed": "uint8", "score": "float32"}),
    "nullable": pd.DataFrame({"a": pd.array([2**62 + 1, None]), "b": pd.array([True, None])}),
    "games": pd.DataFrame({"a": [Game().play_out(), np.nan, Game("5D", "pipe")]}),
    "dates": pd.DataFrame({"a": [date(2011, 8, 12)]}),
    "times": pd.DataFrame({"a": pd.to_datetime(["2011-08-12", None]), "b": pd.Timedelta("1s")}),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_comes_back(tmp_path, name):
    save_table(TABLES[name], tmp_path / "t.csv", {})
    pd.testing.assert_frame_equal(load_table(tmp_path / "t.csv"), TABLES[name], check_exact=True)


def test_an_array_comes_back_whole(tmp_path):
    save_table(pd.DataFrame({"a": [np.arange(2000, dtype=np.int16)]}), tmp_path / "t.csv", {})
    (array,) = load_table(tmp_path / "t.csv")["a"]
    assert array.dtype == np.int16 and array.tolist() == [*range(2000)]


@settings(max_examples=60)
@given(
    st.text(), st.lists(st.tuples(st.text(), st.floats(), st.integers()), min_size=1, max_size=3)
)
def test_any_text_and_numbers_come_back_and_none_is_a_formula(tmp_path_factory, label, rows):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    table = pd.DataFrame([*rows, ("=1+1", 0.0, 0)], columns=[label, "=x", "n"])
    save_table(table, path, {})
    assert repr(load_table(path).to_numpy().tolist()) == repr(table.to_numpy().tolist())
    assert list(load_table(path)) == list(table)
    with path.open(newline="") as file:
        assert not any(cell.startswith("=") for row in csv.reader(file) for cell in row)


@pytest.mark.parametrize("table", [pd.DataFrame({"a": [{Game}]}), RAW["seed"], None])
def test_what_would_not_come_back_is_refused(tmp_path, table):
    with pytest.raises(MorpionError, match="the table t cannot be stored") as refused:
        save_table(table, tmp_path / "t.csv", {})
    assert refused.value.table is table and not list(tmp_path.iterdir())
