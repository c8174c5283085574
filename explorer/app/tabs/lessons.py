"""The lessons: their contents, and moving between them."""

from functools import cache
from typing import Any

from explorer.app import address
from explorer.app.lessons import LESSONS
from explorer.app.script import instance_script
from explorer.app.session import Session
from explorer.app.settings import Settings
from explorer.app.sheet import Holder, Sheet
from explorer.app.teaching.view import LessonView
from explorer.errors import choice


def build(session: Session) -> Sheet:
    slugs, holder = ["", *LESSONS], Holder(session)  # "" is the contents
    sheet = Sheet(session, "lessons.html", lessons=LESSONS, holder=holder)

    @cache
    def view(slug: str) -> LessonView:
        # The play button waits for every sheet whose `fits` are stale.
        return LessonView(session, slug, lambda state: sheet.set(fits=state))

    def current() -> str:
        return session.settings.lesson if session.settings.lesson in LESSONS else ""

    def show(_: Settings) -> None:
        slug = current()
        holder.show(view(slug).sheet if slug else None)
        sheet.set(open=slug, reading=bool(slug))
        sheet.fill(heading=LESSONS[slug].heading if slug else "Lessons")
        if not slug:
            sheet.set(fits="current")

    def start(slug: str) -> None:
        if choice("lesson", slug, slugs):
            blank = Settings()
            view_settings = {name: blank.get(name) for name in ("pin", "round", "spins")}
            session.change(lesson=slug, **(view_settings | _opening(slug)))
        else:
            session.change(lesson="")

    def step(by: str) -> None:
        place = slugs.index(current()) + int(choice("step", by, ("-1", "1")))
        if 0 <= place < len(slugs):
            start(slugs[place])

    def script() -> str:
        return view(current()).script() if current() else instance_script(session)

    _follow_link(session)
    sheet.follow(lambda s: s.lesson, show)
    sheet.on("open", start)
    sheet.on("step", step)
    sheet.on("reset", lambda _: start(current()))
    sheet.on("new", lambda _: session.change(seed=(session.settings.experiment.seed + 1) % 2**32))
    sheet.script = script
    return sheet


def _opening(slug: str) -> dict[str, Any]:
    return {"experiment": LESSONS[slug].preset, **LESSONS[slug].view}


def _follow_link(session: Session) -> None:
    """A link that names a lesson and no experiment opens the lesson's preset."""
    settings, (blank, _) = session.settings, address.parse("")
    if settings.lesson and settings.lesson not in LESSONS:
        session.notify(f"There is no lesson {settings.lesson!r}. Choose one from the list.")
        session.change(lesson="")
    # By identity, because a link may well spell out an experiment that equals the default.
    elif settings.lesson and settings.experiment is blank.experiment:
        opening = _opening(settings.lesson).items()
        session.change(**{k: value for k, value in opening if settings.get(k) == blank.get(k)})
