import asyncio

import pytest

from explorer.app.session import Session
from explorer.app.settings import Settings
from explorer.app.sheet import Holder
from explorer.app.upload import accept_uploads


def send(chunks, limit=10):
    """The files that arrive, and the notices."""

    async def main():
        session, files = Session(Settings(), None), []
        sheet = Holder(session)
        accept_uploads(sheet, "file", lambda *file: files.append(file), limit)
        for number, value in enumerate(chunks, 1):
            sheet._handle_msg({"name": "file", "value": value, "number": number})
        await session.settled()
        return files, " ".join(session.notices)

    return asyncio.run(main())


def chunk(start, content, size=6, filename="a.csv"):
    return {"filename": filename, "size": size, "start": start, "content": content}


def test_chunks_make_one_file_and_a_new_file_replaces_an_unfinished_one():
    chunks = [chunk(0, b"xyz"), chunk(0, b"abc"), chunk(3, b"def"), chunk(0, b"", size=0)]
    assert send(chunks) == ([("a.csv", b"abcdef"), ("a.csv", b"")], "")


def test_a_name_keeps_no_folder():
    files, _ = send([chunk(0, b"a", 1, "../data\\b.csv")])
    assert files == [("b.csv", b"a")]


@pytest.mark.parametrize(
    ("chunks", "said"),
    [
        ([chunk(0, b"", size=11)], "a.csv is larger than the limit"),
        ([chunk(0, b"abcdefghijk")], "interrupted"),
        ([chunk(0, b"abc"), chunk(3, b"defg")], "interrupted"),
        ([chunk(0, b"ab"), chunk(3, b"def")], "interrupted"),
        ([chunk(0, "abcdef")], "interrupted"),
        ([chunk(0, b"abc", size="many")], "must be a number"),
        (["a.csv"], "damaged"),
    ],
)
def test_the_server_holds_the_limit_and_the_order(chunks, said):
    files, notices = send(chunks)
    assert files == [] and said in notices
