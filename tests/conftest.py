import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def public_data():
    folder = os.environ.get("SURROGATE_PUBLIC_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SURROGATE_PUBLIC_DATA names no folder with the public data sets")
    return Path(folder).resolve()
