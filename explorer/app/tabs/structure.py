"""The Structure tab: which couplings one method finds, misses and invents."""

from explorer.app.markup import macro
from explorer.app.script import instance_script
from explorer.app.session import Session
from explorer.app.settings import Settings
from explorer.app.sheet import Sheet
from explorer.app.views.structure import Structure, focused, inferring

_EDGES = """
from explorer.analysis.edges import edges_at, precision_recall

for outcome in outcomes:
    if outcome.fit.ok and not outcome.series.given:
        edges = edges_at(outcome.fit.J, model.J, {threshold!r} * experiment.sigma)
        score = precision_recall(outcome.fit.J, model.J).average_precision
        print(outcome.series.label, "found, missed, spurious:", *map(len, edges), score)
"""


def build(session: Session) -> Sheet:
    view = Structure(session)
    sheet = Sheet(session, "structure.html", plots=view.plots)
    view.attach(sheet)

    def show_methods(settings: Settings) -> None:
        series, shown = inferring(settings.experiment), focused(settings)
        sheet.fill(
            named=f": {shown.label}" if shown else "",
            methods=macro("structures.html", "options")(series),
            legend=macro("views.html", "legend")(series),
        )
        sheet.set(method=shown.key if shown else "")

    sheet.follow(lambda s: (inferring(s.experiment), s.focus), show_methods)
    sheet.on("method", lambda key: session.enter("focus", str(key)))
    sheet.script = lambda: instance_script(
        session, _EDGES.format(threshold=session.settings.threshold)
    )
    return sheet
