import os
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def own_store(tmp_path_factory):
    """No test, and no process that one starts, may touch the user's own store."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SURROGATE_STORE", str(tmp_path_factory.mktemp("store")))
        patch.delenv("SURROGATE_STORE_GB", raising=False)
        patch.delenv("SURROGATE_STORE_DAYS", raising=False)
        yield


@pytest.fixture(autouse=True)
def own_main_module():
    """Streamlit leaves its last page as `__main__`, which a process spawned by a later test would run."""
    main = sys.modules["__main__"]
    yield
    sys.modules["__main__"] = main


@pytest.fixture(scope="session")
def public_data():
    folder = os.environ.get("SURROGATE_PUBLIC_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SURROGATE_PUBLIC_DATA names no folder with the public data sets")
    return Path(folder).resolve()
