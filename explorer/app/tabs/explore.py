"""The opening tab: one instance above, and curves over many below."""

from functools import cache

from explorer.app.script import instance_script
from explorer.app.session import Session
from explorer.app.sheet import Holder, Sheet
from explorer.app.views.curves import Curves, SignedCurves, curves_script
from explorer.app.views.fits import Fits
from explorer.app.views.legend import follow_legend


def build(session: Session) -> Sheet:
    fits, curves, sites = Fits(session), Curves(session), Holder(session)
    sheet = Sheet(session, "explore.html", charts=fits.charts | curves.charts, sites=sites)
    fits.attach(sheet)
    curves.attach(sheet)
    fits.listeners.append(curves.mark)
    follow_legend(sheet)
    sheet.script = lambda: instance_script(session, curves_script(session))

    @cache
    def signed() -> Sheet:
        view = SignedCurves(session)
        card = Sheet(session, "signed.html", chart=view.chart)
        view.attach(card)
        return card

    sheet.follow(lambda s: s.signed, lambda s: sites.show(signed() if s.signed else None))
    return sheet
