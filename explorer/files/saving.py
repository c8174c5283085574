"""Writing a file whole or not at all, and never over the data that it came from."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from explorer.errors import InputError, choice
from explorer.files.exports import FORMATS, export
from explorer.files.results import Result, checked_result

PathLike = str | os.PathLike[str]


def save(result: Result, path: PathLike, format: str | None = None, convention: str = "±1") -> None:
    """Write `result` in `format`, or else in the one that the path's extension names."""
    target = Path(path).expanduser()
    format = checked_target(target, format, checked_result(result).sources)
    write_atomically(target, export(result, format, convention))


def checked_target(path: Path, format: str | None, inputs: Iterable[PathLike | int]) -> str:
    """Refuse a path that cannot or must not be written, and return the format for it.

    `inputs` are paths or file descriptors.
    """
    for source in inputs:
        with suppress(OSError):
            if os.path.samefile(path, source):
                raise InputError(f"{path} is the input, which is never replaced: choose another")
    if not os.path.isdir(path.parent):
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"cannot write {path}: it is not a regular file")
    if format is not None:
        return choice("format", format, FORMATS)
    for key, entry in FORMATS.items():
        if f".{path.name.lower()}".endswith(entry.suffix):
            return key
    suffixes = ", ".join(entry.suffix for entry in FORMATS.values())
    raise InputError(f"cannot tell the format of {path}: end it in {suffixes}, or give the format")


def write_atomically(path: Path, content: bytes) -> None:
    """A reader finds the old file or the new one, which keeps the old one's permissions."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                draft.chmod(target.stat().st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
