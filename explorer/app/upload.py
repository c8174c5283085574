"""Receiving a visitor's file in chunks, into memory. The browser's half is static/upload.js."""

from collections.abc import Callable
from io import BytesIO
from typing import Any

from explorer.app.sheet import Sheet
from explorer.errors import InputError, whole
from explorer.files.limits import PAGE_LIMITS, Limits

_LONGEST_NAME = 200


def accept_uploads(
    sheet: Sheet, name: str, on_file: Callable[[str, bytes], object], limit: int = PAGE_LIMITS.size
) -> None:
    """Call `on_file(filename, content)` for each file given to the sheet's upload control `name`.

    The control is the `button` or the `zone` of upload.html, and `limit` is in bytes. `on_file`
    runs on the server's thread, so it should leave the reading to a worker.
    """
    received = BytesIO()

    def receive(chunk: Any) -> None:
        nonlocal received
        so_far, received = received, BytesIO()  # a refusal frees what had arrived
        match chunk:
            case {"filename": str(path), "size": size, "start": start, "content": content}:
                filename = path.replace("\\", "/").rpartition("/")[2][-_LONGEST_NAME:] or "file"
            case _:
                raise InputError("The upload was damaged. Choose the file again.")
        Limits(size=limit).check_size(whole("the file's size", size), filename)
        if start == 0:
            so_far = BytesIO()
        in_order = isinstance(content, bytes | memoryview) and start == so_far.tell()
        if not in_order or start + len(content) > size:
            raise InputError(f"The upload of {filename} was interrupted. Choose the file again.")
        so_far.write(content)
        if so_far.tell() < size:
            received = so_far
        else:
            on_file(filename, so_far.getvalue())

    sheet.on(name, receive)
    sheet.set(**{f"{name}_limit": limit})
