from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import explorer as ex
from explorer.analysis.heldout import rank_methods

SURVEY = Path(__file__).parents[2] / "assets" / "survey.csv"
_DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer()
  dataTransfer.items.add(new File([text], name))
  document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}))
}"""


def choose(visitor, path):
    visitor.page.locator("[data-upload]:visible input").set_input_files(path)
    return visitor.settle()


def test_a_survey_is_uploaded_three_methods_are_ranked_and_the_network_is_downloaded(visit):
    title, header, *rows = SURVEY.read_text().splitlines()
    assert ";" not in title and ";" in header and any(";;" in row for row in rows)
    visitor, other = visit("tab=data"), visit("tab=data")
    choose(visitor, SURVEY)
    assert "incomplete rows" in visitor.text("notes")
    visitor.click("chosen", "mle").click("chosen", "elasso")

    data = ex.read(SURVEY)
    ranking = rank_methods(data, ["plm", "bethe+dm", "nmf+dm"])
    lines = visitor.text("ranking").strip().splitlines()
    for line, standing in zip(filter(lambda x: "±" in x, lines), ranking, strict=True):
        assert f"{standing.pseudolikelihood:.4f}".replace("-", "−") in line
    assert visitor.plotted("ranking")["x"] == pytest.approx([-x.gap for x in ranking], rel=1e-5)
    assert list(visitor.plotted("network", "nodes")["name"]) == list(data.names)

    network = nx.parse_graphml(visitor.download(visitor.control("download", "[value=graphml]")))
    J = nx.to_numpy_array(network, nodelist=data.names)
    np.testing.assert_allclose(J, ex.infer(data, "plm").J, atol=1e-5)
    assert "survey" not in visitor.page.url
    assert other.page.locator(".welcome").is_visible() and other.text("heading") == ""

    visitor.click("truth")
    assert "model=uploaded" in visitor.page.url
    assert visitor.click("tab", "data").text("heading").startswith("survey.csv")


def test_a_dropped_file_asks_its_question_and_its_names_stay_text(visit, tmp_path):
    names = ["<img src=x>", "$$a$$", "@x"]
    spins = np.random.default_rng(0).choice([-1, 1], (300, 3))
    rows = [names, *spins.astype(str), ["1", "1", "9"]]
    padding = "# more than one chunk\n" * 60_000
    visitor = visit("tab=data")
    visitor.page.evaluate(_DROP, ["<b>.csv", padding + "\n".join(map(",".join, rows))])
    visitor.page.get_by_role("button", name="Treat '9' as missing").click()
    visitor.settle()
    assert visitor.text("heading").split("\n")[0] == "<b>.csv"
    assert list(visitor.plotted("network", "labels")["text"]) == names
    nodes = visitor.plotted("network", "nodes")
    visitor.page.mouse.move(*visitor.position("network", nodes["x"][0], nodes["y"][0]))
    visitor.page.locator(".bk-tooltip-row-value", has_text=names[0]).first.wait_for()
    assert visitor.page.locator("img").count() == 0

    with open(tmp_path / "huge.csv", "wb") as huge:
        huge.truncate(200_000_001)
    choose(visitor, tmp_path / "huge.csv")
    assert "larger than the limit of 200 MB" in visitor.text("notices")
    assert visitor.text("heading").startswith("<b>.csv")
