from pathlib import Path

import pytest

from surrogate_core.data.files.source import NamedBytes

PUBLIC_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


@pytest.fixture
def public_data():
    if not PUBLIC_DATA.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return PUBLIC_DATA


@pytest.fixture
def file():
    """A file from its lines."""
    return lambda *lines, name="table.csv": NamedBytes(name, "\n".join([*lines, ""]).encode())
