"""A path, an upload or an archive to bytes, and bytes to text."""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from explorer.coding.questions import Question, some
from explorer.errors import InputError
from explorer.files.limits import Limits

ZIP, GZIP = (b"PK\x03\x04", b"PK\x05\x06"), b"\x1f\x8b"
_CHUNK = 2**24
# Other code pages cannot be told from these by a few names, so they take the option.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


@contextmanager
def parsing(form: str) -> Iterator[None]:
    """Report whatever a library raises on a damaged file, since none of them lists its errors."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in a Rust library is no Exception
        reason = str(error)[:200] or type(error).__name__
        raise InputError(f"this is not a readable {form}: {reason}") from None


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def load(source: Any, limits: Limits) -> bytes:
    """The bytes of a path, a binary file or bytes."""
    if is_path(source):
        try:
            with Path(source).expanduser().open("rb") as file:
                limits.check_size(os.fstat(file.fileno()).st_size)
                return load(file, limits)
        except InputError:
            raise
        except (OSError, ValueError, RuntimeError) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"cannot open {os.fspath(source)[:300]}: {reason}") from None
    if isinstance(source, bytes | bytearray | memoryview):
        limits.check_size(len(source))
        return bytes(source)
    if not hasattr(source, "read"):
        raise InputError(f"expected a path, bytes or an open file, not {type(source).__name__}")
    content = io.BytesIO()
    while chunk := source.read(_CHUNK):
        content.write(chunk.encode() if isinstance(chunk, str) else chunk)
        limits.check_size(content.tell())
    return content.getvalue()


def pick(option: str, given: Any, choices: Sequence[str], labels: Sequence[str] = ()) -> str:
    """The sheet, array or member to read: the one named, or the only one."""
    if given in choices:
        return given
    if not choices:
        raise InputError(f"the file holds no {option} with data")
    if given is None and len(choices) == 1:
        return choices[0]
    problem = f"There are several {option}s" if given is None else f"There is no {option} {given!r}"
    answers = zip(labels or choices, choices[:20], strict=False)
    raise Question(
        f"{problem}. Which holds the data: {some(choices)}?",
        [(label, {option: choice}) for label, choice in answers],
    )


def unpack(content: bytes, name: str, member: str | None, limits: Limits) -> tuple[bytes, str]:
    """The file inside a gzip or zip file, with its name. Any other file comes back as it is."""
    if content.startswith(GZIP):
        import gzip

        with parsing("gzip file"), gzip.GzipFile(fileobj=io.BytesIO(content)) as stream:
            size = 0
            while chunk := stream.read(_CHUNK):  # its own statement of size cannot be trusted
                size += len(chunk)
                limits.check_size(size, "the unpacked file")
            stream.seek(0)
            return stream.read(), name.removesuffix(".gz")
    if content.startswith(ZIP):
        with archive(content, limits) as packed:
            files = [entry for entry in packed.namelist() if not _is_clutter(entry)]
            if not (is_workbook(files) or is_npz(files)):
                name = pick("member", member, files)
                return packed.read(name), name
    return content, name


@contextmanager
def archive(content: bytes, limits: Limits) -> Iterator[Any]:
    """An open zip file whose members are within the limit."""
    import zipfile

    with parsing("zip file"), zipfile.ZipFile(io.BytesIO(content)) as packed:
        entries = packed.infolist()
        limits.check_size(sum(entry.file_size for entry in entries), "the unpacked file")
        for entry in entries:
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError("this zip file uses a rare compression: zip it with deflate")
            with packed.open(entry) as stream:  # fails where an entry understates its size
                while stream.read(_CHUNK):
                    pass
        yield packed


def is_workbook(members: Sequence[str]) -> bool:
    return "xl/workbook.xml" in members


def is_npz(members: Sequence[str]) -> bool:
    return bool(members) and all(member.endswith(".npy") for member in members)


def _is_clutter(member: str) -> bool:
    name = PurePosixPath(member).name.lower()
    hidden = member.startswith("__MACOSX/") or name.startswith((".", "readme", "license"))
    return hidden or member.endswith("/")


def decoded(content: bytes, encoding: str | None, notes: list[str]) -> str:
    """The text of a file, with every line ending in a line feed alone."""
    if encoding is not None:
        with parsing(f"{encoding} file"):
            text = content.decode(encoding)
    else:
        from charset_normalizer import from_bytes

        match = from_bytes(content, cp_isolation=_ENCODINGS, threshold=0.9).best()
        if match is None or "\0" in (text := str(match))[:1000]:
            raise InputError(
                "this is not clean text, .xlsx, .npy, .npz or .mat (pickles are never opened);"
                " if it is text, name its encoding"
            )
        if match.encoding == "cp1252":
            notes.append("Read as Western Windows text. If names look wrong, name the encoding.")
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
