"""Where the dashboard's files are, in an installed wheel or a checkout."""

from pathlib import Path


def app_folder() -> Path:
    """The folder that holds `app.py`, `pages/` and `sample_data/`."""
    package = Path(__file__).resolve().parents[1]
    bundled = package / "_app"
    return bundled if (bundled / "app.py").is_file() else package.parent
