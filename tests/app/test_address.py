import json
import shlex
from pathlib import Path
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import explorer as ex
from explorer.app import address, cost
from explorer.app.settings import Settings

LINKS = json.loads((Path(__file__).parents[1] / "fixtures" / "links-1.json").read_text())


@pytest.mark.parametrize("stored", LINKS, ids=range(len(LINKS)))
def test_stored_links_open_whole_and_give_the_same_model(stored):
    settings, notices = address.parse(stored["link"])
    assert notices == []
    assert {name: address.text_of(settings, name) for name in stored["settings"]} == stored[
        "settings"
    ]
    model = settings.experiment.model()
    assert_allclose(model.J[0], stored["J0"], atol=1e-12)
    assert_allclose(model.h, stored["h"], atol=1e-12)
    assert address.parse(address.to_query(settings)) == (settings, [])


def test_every_setting_travels_in_the_address():
    names = vars(Settings()).keys() | vars(ex.Experiment()).keys()
    assert address.PARSERS.keys() == names - {"experiment", "template"}


def test_a_literal_plus_works_in_a_method():
    assert address.parse("methods=nmf+dm,tap%2Bdm")[0].experiment.methods == ("nmf+dm", "tap+dm")


@pytest.mark.parametrize(
    "bad", ["sigma=nan", "sigma=inf", "beta=0", "n=2.5", "seed=-1", "edits=1:2"]
)
def test_a_bad_value_falls_back_alone(bad):
    settings, notices = address.parse(f"graph=ring&{bad}&tab=compare")
    assert settings == Settings(ex.Experiment(graph="ring"), tab="compare")
    assert len(notices) == 1 and bad.partition("=")[0] in notices[0]


def test_an_unknown_method_does_not_take_the_others_with_it():
    settings, notices = address.parse("methods=plm,magic,tap")
    assert settings.experiment.methods == ("plm", "tap")
    assert "magic" in notices[0]


@pytest.mark.parametrize("query", ["n=300&samples=500", "n=64&samples=400000"])
def test_a_size_past_the_limit_is_refused_with_a_command_that_works(query, run, tmp_path):
    settings, notices = address.parse(f"{query}&methods=nmf&sigma=0.001&scale_by_degree=1")
    assert settings.experiment.samples <= cost.max_samples(settings.experiment.n)
    _, *arguments = shlex.split(notices[0].partition("offline: ")[2])
    finished = run(*arguments)
    assert finished.returncode == 0, finished.stderr
    assert (tmp_path / "rows.csv").exists()


def test_a_link_holds_nothing_of_an_uploaded_model_and_says_so():
    own = ex.Experiment.of(ex.generate(n=7, sigma=0.77), methods=("plm",))
    link = address.to_query(Settings(own, pin=own))
    settings, notices = address.parse(link)
    assert settings == Settings(ex.Experiment(methods=("plm",)))
    assert "does not carry" in notices[0]


values = st.one_of(
    st.text(max_size=12),
    st.floats().map(str),
    st.integers().map(str),
    st.sampled_from(["9" * 5000, "1:1:1e999", "0:0:0", "n=1", "pin=pin", ",,", "1e400", "٣"]),
)


@given(st.dictionaries(st.sampled_from([*address.PARSERS, "x"]), values), st.text(max_size=9))
def test_damaged_addresses_give_settings_within_the_limits(entries, noise):
    settings, notices = address.parse(urlencode(entries) + noise)
    assert address.within_limits(settings) == (settings, [])
    assert settings.experiment.model().n <= cost.MAX_N
    assert all(len(notice) < 1000 for notice in notices)
    assert address.parse(address.to_query(settings))[0] == settings
