"""One legend for all the plots of a sheet, because Bokeh rebuilds its own at every update."""

from explorer.app.markup import macro
from explorer.app.settings import Settings
from explorer.app.sheet import Sheet


def follow_legend(sheet: Sheet) -> None:
    """Keep the sheet's part "legend" filled with the experiment's series."""

    def draw(settings: Settings) -> None:
        entries = macro("views.html", "legend")
        sheet.fill(legend=entries(settings.experiment.series(), pinned=settings.pin is not None))

    sheet.follow(lambda s: (s.experiment.methods, s.experiment.couplings, s.pin is None), draw)
