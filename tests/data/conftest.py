import pytest

from surrogate_core.readers.files.source import NamedBytes


@pytest.fixture
def file():
    """A file from its lines."""
    return lambda *lines, name="table.csv": NamedBytes(name, "\n".join([*lines, ""]).encode())
