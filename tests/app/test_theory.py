"""The page of methods says what the code does, and the Theory tab shows all of it."""

import asyncio
import re
from pathlib import Path

import numpy as np
import pytest

import explorer as ex
from explorer.app.session import Session
from explorer.app.settings import Settings
from explorer.app.tabs import theory
from explorer.app.workers import Workers
from explorer.forward.exact import MAX_EXACT, MAX_TABULATED
from explorer.inverse.methods import TABLE

TEXT = theory.source()
OPENING, *_PIECES = re.split(r'<a id="([\w-]+)"></a>', TEXT)
ENTRIES = {k: " ".join(x.split()) for k, x in zip(_PIECES[::2], _PIECES[1::2], strict=True)}
CHAPTERS = {"model", "free-energy", "linear-response", "diagonal-matching", "full-data"}


def test_the_tab_reads_the_manuals_page():
    assert (Path(__file__).parents[2] / "docs" / "methods.md").read_text("utf-8") == TEXT


def test_every_family_and_link_has_a_section():
    links = set(re.findall(r"\]\((.+?)\)", TEXT))
    wanted = CHAPTERS | {method.family for method in TABLE.values()}
    assert wanted | {link.removeprefix("#") for link in links} <= theory.sections()[1].keys()
    assert len(theory.sections()[1]) == len(re.findall(r"^##", TEXT, re.M))


@pytest.mark.parametrize("key", TABLE)
def test_each_entry_agrees_with_the_method_table(key):
    method = TABLE[key]
    entry = ENTRIES[method.family]
    assert "```math" in entry and "**Fails**" in entry
    assert f"`{key}`" in re.search(r"\*\*Keys\*\*([^>]+)", entry)[1]
    assert f"**Cost** {method.cost}, up to N = {method.max_n:,} >" in entry
    cited = method.reference.removeprefix("Our addition to ")
    assert cited in entry or cited in " ".join(OPENING.split())
    if l1 := method.options.get("l1"):
        assert f"l_1 = {l1}" in entry


def test_other_limits_agree_with_the_code():
    assert f"up to N = {MAX_TABULATED}." in ENTRIES["full-data"]
    assert f"up to N = {MAX_EXACT}." in ENTRIES["exact-sums"]
    assert f"Up to N = {MAX_EXACT}," in ENTRIES["sampling"]


def test_all_mathematics_is_marked_for_the_typesetter():
    opening, sections = theory.sections()
    html = "".join([opening, *(section.body for section in sections.values())])
    assert html.count('<div class="tex">') == TEXT.count("```math")
    assert html.count('<span class="tex">') == TEXT.count("$`")
    assert not re.search(r"[$\\^]", re.sub(r'(?s)class="tex">.+?</', "", html))
    assert "</div><span>(34)</span>" in sections["diagonal-matching"].body


@pytest.mark.parametrize(
    ("row", "fixed_fields", "given"),
    [
        ("Fixed fields, true couplings", True, True),
        ("Fixed fields, inferred couplings", True, False),
        ("Fields that shrink too, inferred couplings", False, False),
    ],
)
def test_the_table_of_powers_is_measured(row, fixed_fields, given):
    keys = re.findall(r"`(.+?)`", re.search(r"\| Power of.+", TEXT)[0])
    stated = [int(x) for x in re.findall(r"\d", re.search(rf"\| {row}.+", TEXT)[0])]
    unit = ex.generate("complete", n=6, sigma=1.0, seed=1)

    def errors(strength):
        model = ex.IsingModel(strength * unit.J, (0.5 if fixed_fields else strength) * unit.h)
        data, couplings = ex.exact_moments(model), model.J if given else None
        fits = [ex.infer(data, key, couplings=couplings) for key in keys]
        return np.array([np.linalg.norm(fit.h - model.h) for fit in fits])

    assert np.log2(errors(0.01) / errors(0.005)) == pytest.approx(stated, abs=0.2)


def test_try_it_shows_a_sections_methods():
    async def click():
        session = Session(Settings(tab="theory"), Workers())
        sheet = theory.build(session)
        sheet._handle_msg({"name": "try", "value": "no-such", "number": 1})
        assert session.settings.tab == "theory" and "unknown section" in session.notices[0]
        sheet._handle_msg({"name": "try", "value": "ratio", "number": 2})
        return session.settings

    settings = asyncio.run(click())
    assert (settings.tab, settings.experiment.methods) == ("explore", ("ratio", "ratio+step"))
