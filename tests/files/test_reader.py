"""Every form of one table reads as that table."""

import gzip
import io
import json
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

import explorer as ex
from explorer.coding.questions import Question

SPINS = np.random.default_rng(0).choice([-1, 1], (120, 4))
BITS = (SPINS + 1) // 2
NAMES = ("Größe", "café", "runs daily", "d")


def rows(pair=("0", "1"), separator=",", spins=SPINS):
    return [separator.join(pair[int(s > 0)] for s in row) for row in spins]


def text(*parts):
    lines = [line for part in parts for line in ([part] if isinstance(part, str) else part)]
    return "\n".join(lines) + "\n"


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def zipped(**members):
    def write(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed:
            for name, content in members.items():
                packed.writestr(name, content)

    return written(write)


def workbook(**sheets):
    def write(file):
        with pd.ExcelWriter(file, engine="openpyxl") as book:
            for name, frame in sheets.items():
                frame.to_excel(book, sheet_name=name, startrow=2, startcol=1)
                book.sheets[name]["A1"] = "A title"

    return written(write)


def matlab73(build):
    def write(file):
        with h5py.File(file, "w", userblock_size=512) as opened:
            build(opened)

    return b"MATLAB 7.3" + written(write)[10:]


def sparse73(file):
    matrix, group = scipy.sparse.csc_array(BITS), file.create_group("x")
    group.attrs["MATLAB_sparse"] = len(BITS)
    group.update(data=matrix.data, ir=matrix.indices, jc=matrix.indptr)


HEADER = ",".join(NAMES)
FRAME = pd.DataFrame(BITS, columns=NAMES)
CLEAN = text(HEADER, rows())
WITH_NAMES = {
    "clean": CLEAN,
    "titles": text("My survey, 2024", "Wave: 1", "", HEADER, rows()),
    "padded title": text("Survey;;;", ";;;", ";".join(NAMES), rows(separator=";"), ";;;"),
    "comments": text("# a, b, c, d", HEADER, rows()[:9], "# pause, 5", "", rows()[9:]),
    "many comments": text(["# licence"] * 500, HEADER, rows()),
    "commented header": text("# by hand", "# " + HEADER, rows()),
    "units": text(HEADER, "y/n,y/n,y/n,y/n", rows()),
    "total": text("," + HEADER, [f"p{k},{r}" for k, r in enumerate(rows())], "Total,50,61,58,60"),
    "source": text(HEADER, rows(), "Source: made up"),
    "decimal commas": text(";".join(NAMES), rows(("-1,0", "1,0"), ";")),
    "trailing separator": text(HEADER, [row + "," for row in rows()]),
    "stray spaces": text(" , ".join(NAMES), rows((" No ", "yes\xa0"), ", ")),
    "quotes": FRAME.to_csv(quoting=1),
    "index": FRAME.to_csv(),
    "hash index": text("#," + HEADER, [f"{k},{r}" for k, r in enumerate(rows())]),
    "hash identifiers": text("who," + HEADER, [f"#{k},{r}" for k, r in enumerate(rows())]),
    "shuffled identifiers": FRAME.assign(userId=np.arange(120) * 37 % 101).to_csv(index=False),
    "R": text(
        " ".join(f'"{name}"' for name in NAMES),
        [f'"{k}" {r}' for k, r in enumerate(rows(("FALSE", "TRUE"), " "), 1)],
    ),
    "aligned": FRAME.to_string(col_space=12, index=False),
    "in rows": FRAME.T.to_csv(),
    "in rows, no header": FRAME.T.to_csv(header=False, sep="\t"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "Excel UTF-8": CLEAN.encode("utf-8-sig"),
    "Excel Unicode": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(**{"a/data.csv": CLEAN, "README.txt": "Hello", "__MACOSX/._data.csv": "x"}),
    "xlsx": workbook(data=FRAME.astype(bool), empty=pd.DataFrame()),
    "zipped xlsx": zipped(**{"a.xlsx": workbook(data=FRAME)}),
    "npz": written(lambda file: np.savez(file, spins=SPINS, names=NAMES, rate=50)),
    "mat": written(lambda f: scipy.io.savemat(f, {"x": BITS, "names": np.array(NAMES, object)})),
}
WITHOUT_NAMES = {
    "1/2": text(rows(("1", "2"))),
    "signs": text(rows(("−1", "+1"), "\t")),
    "savetxt": written(lambda file: np.savetxt(file, SPINS)),
    "any case": text(rows(("n", "Y"))[:60], rows(("N", "y"))[60:]),
    "long words": text(rows(("does not agree at all", "yes"))),
    "other script": text(rows(("нет", "да"), ";")),
    "title": text("Recorded on Monday", rows(separator=" ")),
    "index": FRAME.to_csv(header=False),
    "bits": text(rows(separator="")),
    "bits with a header": text("pattern", rows(("-", "+"), "")),
    "bits in rows": text(rows(separator="", spins=SPINS.T)),
    "in rows": text(rows(spins=SPINS.T)),
    "npy": written(lambda file: np.save(file, BITS.astype(bool))),
    "npy in rows": gzip.compress(written(lambda file: np.save(file, SPINS.T.astype(">f4")))),
    "sparse mat": written(lambda file: scipy.io.savemat(file, {"x": scipy.sparse.csc_array(BITS)})),
    "mat 7.3": matlab73(lambda file: file.update(x=BITS.T)),
    "sparse mat 7.3": matlab73(sparse73),
}


def read(content, **options):
    return ex.read(content.encode() if isinstance(content, str) else content, **options)


@pytest.mark.parametrize("form", WITH_NAMES)
def test_forms_with_names(form):
    data = read(WITH_NAMES[form])
    assert data.names == NAMES
    np.testing.assert_array_equal(data.spins, SPINS)


@pytest.mark.parametrize("form", WITHOUT_NAMES)
def test_forms_without_names(form):
    data = read(WITHOUT_NAMES[form])
    assert data.names == ("s1", "s2", "s3", "s4")
    np.testing.assert_array_equal(data.spins, SPINS)


@pytest.mark.parametrize(
    "header", ["0,1,2,3", "1,2,3,4", "101,205,17,1", "2001,2002,2004,2008", "up,down,t,f"]
)
@pytest.mark.parametrize("pair", [("0", "1"), ("-1", "1"), ("1", "2"), ("n", "y")])
def test_a_header_that_resembles_data(header, pair):
    data = read(text(header, rows(pair)))
    assert data.names == tuple(header.split(","))
    np.testing.assert_array_equal(data.spins, SPINS)


@pytest.mark.parametrize("first", ["1,1,1,1", "?,?,?,?", "1,?,?,0", ",,1,0"])
def test_an_unusual_first_row_is_no_header(first):
    data = read(text(first, ["0,0,0,0"] * 500, "1,1,1,1"))
    assert data.names[0] == "s1"
    assert data.size == 501 + (first == "1,1,1,1")
    assert not any("Skipped" in note for note in data.notes)


def test_the_header_option_overrides():
    assert read(text("0,1", rows(spins=SPINS[:, :2])), header=True).size == 120
    assert read(text("0,1", rows(spins=SPINS[:, :2]))).size == 121
    with pytest.raises(Question, match="Größe"):
        read(CLEAN, header=False)


def test_a_long_file_agrees_with_pandas():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.choice(["disagree", "agree"], (30_000, 3)), columns=list("abc"))
    frame.loc[20_000, "a"], frame.loc[25_000, "b"] = " AGREE", None
    frame["remark"] = rng.choice(["", 'two\nlines, "quoted"', "disagreed"], len(frame))
    data = read(frame.to_csv(), drop="remark")
    expected = frame[list("abc")].dropna().isin(["agree", " AGREE"])
    np.testing.assert_array_equal(data.spins > 0, expected)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        (text(HEADER, rows()[:5], "0,1", rows()), "line 7 has 2 cells"),
        (text(HEADER, rows(), "0,1,1,1,0"), "line 122 has 5 cells"),
        ("a,b,c\n1,0,1\n0,1,1,1\n1,1,0", "line 3 has 4 cells"),
        ("1,0,1\n0,1,1\n1,1\n0,0,0", "line 3 has 2 cells"),
        ("<html>\n<p>Gone</p>\n</html>", "no table"),
        (text(rows(separator=""), "011"), "line 121 has '011'"),
        (text("a,b", ["1,0"] * 9), "constant"),
        (text("a,b", ["1,?", "?,1", "0,?", "?,0"] * 3), "no row is complete"),
        (written(lambda file: FRAME.to_pickle(file)), "pickle"),
        (written(lambda file: np.save(file, BITS.astype(object))), "pickle"),
        (bytes(range(256)) * 9, "not clean text"),
    ],
    ids=range(13),
)
def test_refusals_name_the_cause(content, cause):
    with pytest.raises(ex.InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("content", "answer", "expected"),
    [
        (workbook(first=1 - FRAME, second=FRAME), {"sheet": "second"}, SPINS),
        (zipped(a=CLEAN, b="1,0"), {"member": "a"}, SPINS),
        (written(lambda file: np.savez(file, a=-SPINS, b=SPINS)), {"array": "b"}, SPINS),
        (text(rows(spins=SPINS[:20].T)), {"axis": "rows"}, SPINS[:20]),
        (written(lambda f: np.save(f, SPINS.reshape(3, 40, 4).swapaxes(1, 2))), {"axis": 1}, SPINS),
        (written(lambda f: np.save(f, SPINS.reshape(3, 40, 4).T)), {"axis": 0}, SPINS),
    ],
    ids=["sheet", "member", "array", "rows", "repeats first", "repeats last"],
)
def test_an_ambiguous_file_asks(content, answer, expected):
    with pytest.raises(Question, match=f"{next(iter(answer))}=") as asked:
        read(content)
    assert answer in [options for _, options in asked.value.answers]
    np.testing.assert_array_equal(read(content, **answer).spins, expected)


def test_more_variables_than_samples_under_a_header():
    frame = pd.DataFrame(BITS[:30].T).add_prefix("gene")
    assert read(frame.to_csv(index=False), keep_constant=True).n == 30


M, C = SPINS.mean(axis=0), np.cov(SPINS.T, bias=True)
PAIRS = (BITS.T @ BITS / 120)[np.triu_indices(4, 1)]
MOMENTS = {
    "m.npz": written(lambda file: np.savez(file, m=M, C=C)),
    "m.mat": written(lambda file: scipy.io.savemat(file, {"m": M, "C": C, "M": 120})),
    "m.json": json.dumps({"m": M.tolist(), "C": C.tolist()}),
    "m.txt": written(lambda file: np.savetxt(file, [M, *C])),
    "m.csv": pd.DataFrame(np.c_[M, C], columns=["m", *NAMES]).to_csv(index=False),
    "m.p.gz": gzip.compress(text(map(str, [*BITS.mean(axis=0), *PAIRS])).encode()),
}


@pytest.mark.parametrize("name", MOMENTS)
def test_moments(name):
    data = read(MOMENTS[name], name=name, size=120, names=list("abcd"), flip="b", drop="d")
    signs = np.array([1, -1, 1])
    assert (data.size, data.names) == (120, tuple("abc"))
    np.testing.assert_allclose(data.m, M[:3] * signs, atol=1e-12)
    np.testing.assert_allclose(data.C, C[:3, :3] * np.outer(signs, signs), atol=1e-12)


def test_names_from_a_file_need_data_from_a_path(tmp_path):
    (tmp_path / "names").write_text("a\nb\nc c\nd\n")
    (tmp_path / "data").write_text(text(rows()))
    assert ex.read(tmp_path / "data", names=tmp_path / "names").names == ("a", "b", "c c", "d")
    with pytest.raises(ex.InputError, match="must be a list"):
        read(text(rows()), names=tmp_path / "names")


def test_an_upload_cannot_point_at_another_file(tmp_path):
    BITS.astype(np.uint8).tofile(tmp_path / "raw")
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file["x"] = BITS
    link = h5py.ExternalLink(str(tmp_path / "other.h5"), "x")
    storage = [(str(tmp_path / "raw"), 0, BITS.size)]
    for build, cause in [
        (lambda file: file.update(x=link), "no array"),
        (lambda file: file.create_dataset("x", BITS.shape, "u1", external=storage), "another file"),
    ]:
        with pytest.raises(ex.InputError, match=cause):
            read(matlab73(build))
