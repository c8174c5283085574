"""The whole page: a header with the tabs, the sidebar, the notices and the address."""

import asyncio
from functools import cache
from importlib import import_module

from markupsafe import Markup

from explorer.app import address, controls
from explorer.app.markup import macro
from explorer.app.script import instance_script
from explorer.app.session import Session
from explorer.app.settings import TABS, Settings
from explorer.app.sheet import STATIC, Holder, Root, Sheet

TITLE = "Inverse Ising Explorer"
LOGO = (STATIC / "logo.svg").read_text(encoding="utf-8")


def build(session: Session, standalone: bool = True) -> Root:
    """A `standalone` page owns its window and its address; one in a notebook does not."""
    main = Holder(session)
    page = Root(
        session,
        "page.html",
        title=TITLE,
        logo=Markup(LOGO),
        tabs=TABS,
        standalone=standalone,
        sidebar=controls.build(session),
        main=main,
    )

    @cache
    def tab(name: str) -> Sheet:
        """Built on first use, so that the opening view waits for no other tab."""
        return import_module(f"explorer.app.tabs.{name}").build(session)

    async def write_address(settings: Settings) -> None:
        await asyncio.sleep(0.15)  # browsers limit how often it may change
        page.set(address=address.to_query(settings))

    def pin(_: object) -> None:
        settings = session.settings
        session.change(pin=None if settings.pin else settings.experiment)

    def show_script(_: object) -> None:
        script = tab(session.settings.tab).script or (lambda: instance_script(session))
        page.tell(script=script())

    page.follow(lambda s: s.tab, lambda s: main.show(tab(s.tab)))
    page.follow(lambda s: s, write_address)
    page.follow(lambda s: s.pin is None, lambda s: page.set(pinned=s.pin is not None))
    notices = macro("views.html", "notices")
    page.follow(lambda _: session.notices, lambda _: page.fill(notices=notices(session.notices)))
    page.on("pinned", pin)
    page.on("script", show_script)
    page.on("dismiss", lambda _: session.dismiss())
    return page
