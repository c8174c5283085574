"""Codings, third values, missing answers, counts and identifiers."""

import pickle

import numpy as np
import pandas as pd
import pytest

import explorer as ex
from explorer.coding.questions import Question

RNG = np.random.default_rng(0)
BITS = RNG.integers(0, 2, (200, 4))
SPINS = 2 * BITS - 1
PATTERNS, COUNTS = np.unique(SPINS, axis=0, return_counts=True)


def table(pair=(0, 1), **more):
    return pd.DataFrame(np.array(pair, object)[BITS], columns=list("abcd")).assign(**more)


def read(frame, header=True, **options):
    return ex.read(frame.to_csv(index=False, header=header).encode(), **options)


def answers(frame, **options):
    with pytest.raises(Question) as asked:
        read(frame, **options)
    return dict(asked.value.answers)


@pytest.mark.parametrize(
    "pair",
    [
        ("False", "True"),
        ("low", "high"),
        ("disagree", "agree"),
        ("non-smoker", "smoker"),
        ("unemployed", "employed"),
        ("None", "Mild"),
        ("F", "M"),
        ("cat", "dog"),
        ("-0.5", "0.5"),
    ],
)
def test_which_value_is_up(pair):
    data = read(table(pair))
    assert data.levels == (pair,) * 4
    assert f"+1 is “{pair[1]}”" in data.notes[-1]
    np.testing.assert_array_equal(data.spins, SPINS)


def test_flip_and_choice_of_variables():
    data = read(table(("no", "yes"), age=RNG.integers(18, 80, 200)), variables=["C", 0], flip="a")
    assert (data.names, data.levels) == (("c", "a"), (("no", "yes"), ("yes", "no")))
    np.testing.assert_array_equal(data.spins, SPINS[:, [2, 0]] * [1, -1])


@pytest.mark.parametrize(
    ("pair", "only", "spin"),
    [((1, 2), 1, -1), ((0, 1), 1, 1), ((0, 1), 0, -1), (("cat", "dog"), "cat", -1)],
)
def test_a_constant_column(pair, only, spin):
    data = read(table(pair, e=only))
    assert data.n == 4
    assert "Left out as constant: e." in data.notes
    assert (read(table(pair, e=only), keep_constant=True).spins[:, 4] == spin).all()


@pytest.mark.parametrize("blank", ["", "NA", "n/a", "NaN", "?", ".", "NULL", "#N/A"])
def test_incomplete_rows_are_dropped_in_order(blank):
    frame = table()
    frame.loc[[0, 7], "a"] = blank
    data = read(frame)
    np.testing.assert_array_equal(data.spins, np.delete(SPINS, [0, 7], axis=0))
    assert "2 incomplete rows of 200" in data.notes[0]


@pytest.mark.parametrize(
    ("pair", "stray"), [((-1, 1), 0), ((0, 1), 2), ((1, 2), 9), (("no", "yes"), "None")]
)
@pytest.mark.parametrize("row", [0, 41])
def test_a_third_value_is_named_with_its_ways_out(pair, stray, row):
    frame = table(pair)
    frame.loc[row, "b"] = stray
    with pytest.raises(Question, match=rf"'b'.*'{stray}', in row {row + 1} \(line {row + 2} "):
        read(frame)
    ways = answers(frame)
    assert read(frame, **ways["Leave it out"]).names == ("a", "c", "d")
    kept = read(frame, **ways[f"Treat '{stray}' as missing"])
    np.testing.assert_array_equal(kept.spins, np.delete(SPINS, row, axis=0))
    assert all(read(frame, **options).n >= 3 for options in ways.values())


def test_answers_add_up_and_survive_pickling():
    frame, options = table(x=RNG.choice(list("pqr"), 200), y=RNG.choice(list("pqr"), 200)), {}
    for _ in "xy":
        with pytest.raises(Question) as asked:
            read(frame, **options)
        question = pickle.loads(pickle.dumps(asked.value))
        assert str(question) == str(asked.value)
        options |= question.answers[0].options
    assert read(frame, **options).n == 4


def test_zero_beside_spins_is_not_a_second_coding():
    assert "Treat '0' as missing" in answers(table((-1, 1), e=-BITS[:, 0]))
    assert "0 means no answer" in read(table((-1, 1), e=BITS[:, 0])).notes[-1]
    frame = table((-1, 1), e=BITS[:, 0])
    frame.loc[3, "a"] = 0
    assert answers(frame)["Treat '0' as missing"] == {"missing": ["0"]}


def test_gaps_in_a_constant_column_cost_no_rows():
    assert read(table(e=[None] * 9 + [1] * 191)).spins.shape == (200, 4)


def test_tick_boxes():
    frame = table(("", "x"))
    data = read(frame, **answers(frame)["Empty means no"])
    np.testing.assert_array_equal(data.spins, SPINS)


@pytest.mark.parametrize(
    ("cut", "at"), [("mean", np.mean), ("median", np.median), (2, lambda x: 2)]
)
@pytest.mark.parametrize("header", [True, False])
def test_thresholds(cut, at, header):
    values = np.random.default_rng(1).exponential(2, (200, 3))
    frame = pd.DataFrame(values, columns=list("xyz"))
    assert answers(frame, header=header)
    expected = np.transpose([column > at(column) for column in values.T])
    np.testing.assert_array_equal(read(frame, header, threshold=cut).spins > 0, expected)


def test_a_threshold_weighs_counts_and_spares_binary_columns():
    frame = pd.DataFrame({"a": [0, 1, 1, 0], "dose": [1, 5, 3, 9], "count": [1, 1, 1, 97]})
    assert read(frame, threshold="mean").spins.T.tolist() == [[-1, 1, 1, -1], [-1, -1, -1, 1]]


@pytest.mark.parametrize("name", ["count", "Freq", "n", "weight", None])
@pytest.mark.parametrize("place", [0, 4])
def test_a_count_column(name, place):
    frame = pd.DataFrame(PATTERNS, columns=list("abcd"))
    frame.insert(place, name, COUNTS * 10**9)
    data = read(frame, header=name is not None)
    assert data.size == 200 * 10**9
    np.testing.assert_array_equal(data.spins, PATTERNS)


def test_counts_of_bit_strings_and_with_thousands():
    assert ex.read(b"00 5\n01 10\n10 11\n11 7\n").counts.tolist() == [5, 10, 11, 7]
    data = ex.read(b"pattern;count\n000;1.200\n011;3\n101;2.000\n110;0\n")
    assert (data.n, data.counts.tolist()) == (3, [1200, 3, 2000])


@pytest.mark.parametrize("low", [0, -1])
def test_counts_of_patterns_that_seldom_repeat(low):
    patterns = np.random.default_rng(2).choice([low, 1], (100, 30))
    frame = pd.DataFrame(np.c_[[3, 2, 2] + [1] * 97, patterns])
    assert read(frame, header=False).size == 104


@pytest.mark.parametrize("name", ["age", "weight", None])
@pytest.mark.parametrize("n", [4, 30])
def test_a_measurement_is_not_taken_for_counts(name, n):
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.integers(0, 2, (100, n))).add_prefix("q")
    frame.insert(0, name, rng.integers(18, 80, 100))
    ways = answers(frame, header=name is not None)
    assert read(frame, name is not None, **ways["Leave it out"]).spins.shape == (100, n)
    if n == 30:
        counted = read(frame, name is not None, **ways["It counts how often each row occurs"])
        assert counted.size == frame[name].sum()


def test_a_variable_called_n_and_bad_counts():
    assert read(table(n=BITS[:, 0])).n == 5
    with pytest.raises(ex.InputError, match="'-3' in row 2"):
        read(table(count=[1, -3] + [2] * 198))


def test_repeated_names_are_told_apart():
    assert read(table().set_axis(["a", "a", "", "a"], axis=1)).names == (
        "a",
        "a (2)",
        "s3",
        "a (3)",
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"flips": "a"}, "did you mean 'flip'"),
        ({"drop": "e"}, "no column"),
        ({"names": ["a"]}, "expected 4 names"),
        ({"threshold": {"a": "mode"}}, "threshold"),
        ({"axis": 2}, "axis"),
        ({"size": 5}, "moments"),
        ({"encoding": "morse"}, "morse"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(ex.InputError, match=cause):
        read(table(), **options)
