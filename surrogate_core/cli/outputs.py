"""Check where results will go before any work is done."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryFile

from surrogate_core.domain.errors import InputError
from surrogate_core.project.disk import unwritable


def check_outputs(outputs: Sequence[Path], inputs: Iterable[str | None] = ()) -> None:
    sources = [Path(name) for name in inputs if name]
    for place, output in enumerate(outputs):
        try:
            if any(same_file(output, source) for source in sources):
                raise InputError(f"{output} is one of the input files. Choose another place for the results.")
            if any(same_file(output, other) for other in outputs[:place]):
                raise InputError(f"{output} would be written twice. Choose another name.")
            if output.is_dir():
                raise InputError(f"{output} is a folder. Remove it or choose another place.")
            TemporaryFile(dir=next(folder for folder in output.resolve().parents if folder.exists())).close()
        except OSError as error:
            raise unwritable(output, error) from error


def same_file(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()
