"""The lessons: their contents, and moving between them."""

from functools import cache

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
            if session.settings.experiment.template is not None:
                session.notify("The lesson replaces your fit, which stays under Your data.")
            blank = Settings()
            view_settings = {name: blank.get(name) for name in ("pin", "round", "spins")}
            session.change(lesson=slug, **(view_settings | LESSONS[slug].opening()))
        else:
            session.change(lesson="")

    def step(by: str) -> None:
        place = slugs.index(current()) + int(choice("step", by, ("-1", "1")))
        if 0 <= place < len(slugs):
            start(slugs[place])

    def script() -> str:
        return view(current()).script() if current() else instance_script(session)

    sheet.follow(lambda s: s.lesson, show)
    sheet.on("open", start)
    sheet.on("step", step)
    sheet.on("reset", lambda _: start(current()))
    sheet.on("new", lambda _: session.change(seed=(session.settings.experiment.seed + 1) % 2**32))
    sheet.script = script
    return sheet
