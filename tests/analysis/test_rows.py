import io
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import explorer as ex
from explorer.analysis.sweeps import plan_of
from explorer.files.journal import Journal
from explorer.files.rows import from_bytes, to_bytes

RELEASED = (Path(__file__).parents[1] / "fixtures" / "sweep-1.csv").read_bytes()


def test_a_file_from_the_first_release_opens():
    frame = from_bytes(RELEASED)
    plan = plan_of(frame)
    assert plan.grid == {"sigma": (0.2, 1.0), "samples": (1000, None)}
    assert plan.experiment.methods == ("nmf+dm", "tap") and len(frame) == 16
    assert np.isinf(frame.error_J[frame.status != "ok"]).all() and (frame.status != "ok").any()


@pytest.mark.parametrize(
    ("experiment", "grid"),
    [
        (ex.Experiment(n=6), {"sigma": [0.1 + 0.2, 2], "samples": [None, 100]}),
        (ex.Experiment(n=4, couplings="both"), {"graph": ["ring"], "scale_by_degree": [True]}),
        (ex.Experiment.of(ex.generate(n=4), edits=[(0, 1, 2.0)]), {}),
    ],
)
def test_a_table_survives_the_trip_and_plain_pandas_reads_it(experiment, grid):
    frame = ex.sweep(experiment, grid, instances=2)
    content = to_bytes(frame)
    again = from_bytes(content)
    pd.testing.assert_frame_equal(again, frame, check_exact=True)
    assert again.attrs == frame.attrs
    plain = pd.read_csv(io.BytesIO(content))
    np.testing.assert_allclose(plain.error_h, frame.error_h)
    assert len(from_bytes(plain[::-1].to_csv().encode())) == len(frame)


def test_a_row_cut_short_is_dropped():
    assert [len(from_bytes(RELEASED[:-cut])) for cut in (1, 2, 40)] == [16, 15, 15]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a sweep"),
        (b"a,b\n1,2\n", "not a sweep"),
        (b"\xff\xfe\x00\n", "not a sweep"),
        (RELEASED.replace(b"sweep-1", b"sweep-2"), "later release"),
        (RELEASED.replace(b",tap,", b",mle,", 1), "'mle' is not among"),
        (RELEASED.replace(b",ok,", b",ok,-", 1), "error_J is -"),
        (RELEASED.replace(b"\n0.2,", b"\n0.3,", 1), "not among the sweep's values"),
        (RELEASED.replace(b'""n"":', b'""N"":'), "description is damaged"),
        (RELEASED + RELEASED.splitlines(True)[-1], "twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(content, cause):
    with pytest.raises(ex.InputError, match=cause):
        from_bytes(content)


def test_random_damage_gives_a_table_or_an_input_error():
    rng, opened = np.random.default_rng(0), 0
    for _ in range(200):
        start = rng.integers(len(RELEASED))
        junk = bytes(rng.choice(list(b',"\n9e-{[ \x00\xff'), rng.integers(3)).tolist())
        with suppress(ex.InputError):
            frame = from_bytes(RELEASED[:start] + junk + RELEASED[start + rng.integers(4) :])
            assert (frame.error_J >= 0).all()
            opened += 1
    assert 0 < opened < 200


def test_a_message_never_becomes_a_formula():
    frame = from_bytes(RELEASED).assign(message="=1+1\nmore")
    assert set(pd.read_csv(io.BytesIO(to_bytes(frame))).message) == {"'=1+1 more"}


def test_resuming_spares_a_file_with_an_added_column(tmp_path):
    table = pd.read_csv(io.BytesIO(RELEASED), dtype=str)
    table.insert(1, "remark", "mine")
    (path := tmp_path / "rows.csv").write_text(text := table.to_csv(index=False))
    with pytest.raises(ex.InputError, match="'remark'"):
        Journal(path, plan_of(from_bytes(RELEASED)))
    assert path.read_text() == text
