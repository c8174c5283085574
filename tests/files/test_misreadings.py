"""Input that invites a wrong reading is read rightly, asked about or refused."""

import io
import subprocess
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import explorer as ex
from explorer.cli.fit import fit

RNG = np.random.default_rng(0)
BITS = RNG.integers(0, 2, (60, 4))
FRAME = pd.DataFrame(BITS, columns=list("abcd"))
ITEMS = pd.DataFrame(RNG.integers(0, 2, (80, 20))).add_prefix("q")


def read(content, **options):
    text = content if isinstance(content, str) else content.to_csv(index=False)
    return ex.read(text.encode(), **options)


@pytest.mark.parametrize("remark", ["Reasons:\n#1 cost", 'a ""\n\n% b, "c"\n// d', '5" nail'])
@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_quoted_cell_holds_no_comment(remark, separator):
    frame = FRAME.assign(note=[remark if k == 30 else f"w{k}" for k in range(60)])
    data = read(frame.to_csv(index=False, sep=separator) + '# it"s over\n')
    np.testing.assert_array_equal(data.spins > 0, BITS)


def test_quoted_lines_across_blocks():
    frame = pd.concat([FRAME] * 400).assign(note=['"a"\n#"b"\n"c"\nd', "x", "y", "z", "w"] * 4800)
    assert read(frame, drop="note").size == len(frame)


@pytest.mark.parametrize("strays", [(30,), (30, 40)])
def test_a_stray_quote_is_refused(strays):
    frame = FRAME.assign(note=["STRAY" if k in strays else f"w{k}" for k in range(60)])
    with pytest.raises(ex.InputError, match="line 32 opens a quote"):
        read(frame.to_csv(index=False, sep="\t").replace("STRAY", '"too long'))


@pytest.mark.parametrize("header", [None, True])
@pytest.mark.parametrize("runs", [(50, 400, 50, 50), (1, 500, 5, 5), (2, 500, 0, 0)])
def test_sorted_words(header, runs):
    rows = ["male,young\n", "female,old\n", "male,old\n", "female,young\n"]
    data = read("sex,age\n" + "".join(map(str.__mul__, rows, runs)), header=header)
    assert (data.names, data.size) == (("sex", "age"), sum(runs))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("N", np.cumsum(RNG.integers(1, 3, 80))),
        ("Number", RNG.permutation(120)[:80] + 1),
        ("n", ITEMS.sum(axis=1)),
        ("count", ITEMS.sum(axis=1)),
        ("freq", RNG.integers(1, 3, 80)),
        ("count", RNG.integers(0, 2, 80)),
    ],
)
def test_doubtful_counts_are_asked_about(name, values):
    frame = pd.concat([pd.Series(values, name=name), ITEMS], axis=1)
    with pytest.raises(ex.Question) as asked:
        read(frame)
    sizes = {read(frame, **options).size for _, options in asked.value.answers}
    assert sizes == {80, sum(values)}


@pytest.mark.parametrize(("separator", "decimal", "group"), [",.,", ";,.", "\t.,"])
def test_fractions_are_no_thousands(separator, decimal, group):
    def table(mark):
        counts = [f"12{mark}125", f"25{mark}375", "30", f"41{mark}625"]
        frame = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "Freq": counts})
        return frame.to_csv(index=False, sep=separator)

    with pytest.raises(ex.InputError, match="whole numbers"):
        read(table(decimal))
    data = read(table(group))
    assert data.size == 79_155 and "Read counts such as" in data.notes[0]


@pytest.mark.parametrize(
    ("content", "counts"),
    [
        ("a,b,count\n0,0,10\n0,1,11\n1,0,10\n1,1,11", [10, 11, 10, 11]),
        ("a,b,count\n0,0,1\n0,1,2\n1,0,2\n1,1,1", [1, 2, 2, 1]),
        ("a,n\nno,100\nyes,110", [100, 110]),
    ],
)
def test_counts_that_resemble_bits_or_items(content, counts):
    assert read(content).counts.tolist() == counts


@pytest.mark.parametrize("take", [ex.read, ex.Samples])
@pytest.mark.parametrize("values", [BITS, 2 * BITS - 1, BITS > 0])
def test_masked_cells_are_missing(take, values):
    masked = np.ma.array(values, mask=np.eye(60, 4))
    np.testing.assert_array_equal(take(masked).spins > 0, BITS[4:])


@pytest.mark.parametrize("kind", ["S", h5py.string_dtype()])
def test_names_and_counts_in_a_group(kind):
    content = io.BytesIO()
    with h5py.File(content, "w") as file:
        file["g/X"], file["g/counts"] = BITS, np.arange(60) % 2 + 1
        file["g/names"] = np.array(list("abcd"), kind)
    data = ex.read(content.getvalue())
    assert (data.names, data.size) == (tuple("abcd"), 90)


def test_counts_of_the_wrong_length():
    np.savez(content := io.BytesIO(), X=BITS, counts=np.arange(59))
    with pytest.raises(ex.Question, match="59 entries") as asked:
        ex.read(content.getvalue())
    assert ex.read(content.getvalue(), **asked.value.answers[0].options).size == 60


def test_an_identifier_can_be_dropped():
    assert read(FRAME.rename_axis("id").to_csv(), drop=["id", "b"]).names == tuple("acd")


def test_couplings_need_the_same_variables(tmp_path):
    FRAME.to_csv(path := tmp_path / "d.csv", index=False)
    data = ex.read(path)
    ex.save(ex.Result.of(data, [ex.infer(data, "nmf")]), saved := tmp_path / "r.json")
    words = [str(path), "--method", "nmf", "--couplings", str(saved)]
    assert CliRunner().invoke(fit, words).exit_code == 0
    for more in (["--variables", "d,c,b,a"], ["--flip", "b"]):
        with pytest.raises(ex.InputError, match=more[0]):
            CliRunner().invoke(fit, words + more, catch_exceptions=False)


def test_standard_input_is_never_replaced(tmp_path):
    (path := tmp_path / "keep.csv").write_text(text := FRAME.to_csv(index=False))
    command = [sys.executable, "-c", "from explorer.cli.fit import fit; fit()", "-", "--out", path]
    with path.open() as stream:
        run = subprocess.run(command, stdin=stream, capture_output=True, text=True, check=False)
    assert "is the input" in run.stderr and path.read_text() == text


def test_what_is_no_result_is_refused(tmp_path):
    data = ex.Samples(BITS)
    found, errors = ex.infer(data, "plm"), ex.standard_errors(data, "plm")
    for call in (
        lambda: ex.save(found, tmp_path / "r.json"),
        lambda: ex.export(found),
        lambda: ex.Result.of(data, found),
        lambda: ex.Result.of(found, [found]),
        lambda: ex.Result.of(data, [found], errors),
    ):
        with pytest.raises(ex.InputError):
            call()


def test_a_cross_table_is_refused():
    with pytest.raises(ex.InputError, match="cross-table"):
        read(",no,yes\nno,10,20\nyes,30,40")


def test_rounded_moments():
    exact = ex.Samples(BITS).moments()
    np.savetxt(text := io.StringIO(), [exact.m, *exact.C], "%.4f", ",")
    np.testing.assert_allclose(read(text.getvalue()).C, exact.C, atol=1e-4)


def test_a_qualtrics_export():
    keys = [f'{{"ImportId":"QID{k}"}}' for k in range(4)]
    top = pd.DataFrame([[f"Do you {name}?" for name in "abcd"], keys], columns=FRAME.columns)
    data = read(pd.concat([top, FRAME]))
    assert (data.names, data.size) == (tuple("abcd"), 60)
