"""Writing files so that a failure never leaves half of one in place of a good one."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from surrogate_core.domain.errors import InputError


def write_file(path: str | os.PathLike[str], data: bytes | Iterable[bytes]) -> None:
    target = Path(path).resolve()
    partial = target.parent / f".{uuid4().hex}.partial"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{path} is not an ordinary file. Choose another name.")
        target.parent.mkdir(parents=True, exist_ok=True)
        # A file that its owner has made private stays so.
        partial.touch(target.stat().st_mode if target.exists() else 0o666)
        partial.write_bytes(data if isinstance(data, bytes) else b"".join(data))
        partial.replace(target)
    except OSError as error:
        raise unwritable(path, error) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def unwritable(path: str | os.PathLike[str], error: OSError) -> InputError:
    return InputError(f"{path} cannot be written ({error.strerror}). Choose another place.")
