"""Writing files so that a failure leaves neither half a file nor new files beside old ones."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from uuid import uuid4

from surrogate_core.domain.errors import InputError


def write_file(path: str | os.PathLike[str], data: bytes) -> None:
    write_files({Path(path): data})


def write_files(contents: Mapping[Path, bytes | Iterable[bytes]]) -> None:
    """Replace all of these files, or none."""
    targets = {path: path.resolve() for path in contents}
    new = {path: target.parent / f".{uuid4().hex}.partial" for path, target in targets.items()}
    old = {path: partial.with_suffix(".earlier") for path, partial in new.items()}
    try:
        with ExitStack() as undo:
            for path, target in targets.items():
                undo.callback(_remove, new[path])
                if target.exists() and not target.is_file():
                    raise InputError(f"{path} is not an ordinary file. Choose another name.")
                target.parent.mkdir(parents=True, exist_ok=True)
                # A file that its owner has made private stays so.
                write_new(new[path], contents[path], target.stat().st_mode if target.exists() else 0o666)
            # All old files leave before a new one arrives, so that not even a kill mixes two runs.
            for path, target in targets.items():
                if len(targets) > 1 and target.exists():
                    target.replace(old[path])
                    undo.callback(old[path].replace, target)
            for path, target in targets.items():
                new[path].replace(target)
                if len(targets) > 1:
                    undo.callback(target.unlink)
            undo.pop_all()
    except OSError as error:
        raise unwritable(path, error) from error
    for earlier in old.values():
        _remove(earlier)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def write_new(path: Path, data: bytes | Iterable[bytes], mode: int) -> None:
    """It is on the disk, and not only in a buffer, when this returns."""
    path.touch(mode, exist_ok=False)
    with path.open("wb") as file:
        file.writelines([data] if isinstance(data, bytes) else data)
        file.flush()
        os.fsync(file.fileno())


def unwritable(path: str | os.PathLike[str], error: OSError) -> InputError:
    return InputError(f"{path} cannot be written ({error.strerror}). Choose another place.")
