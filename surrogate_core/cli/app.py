"""Open the dashboard."""

import argparse

from surrogate_core.domain.errors import InputError
from surrogate_core.domain.locations import app_folder


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, metavar="N", help="default: 8501, or the next that is free")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser window")


def run(args: argparse.Namespace) -> None:
    from streamlit.web.cli import main as streamlit

    # Streamlit reads the config.toml beside the script last. These two must also outrank the environment.
    options = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    if args.port is not None:
        if not 0 < args.port < 2**16:
            raise InputError(f"--port is {args.port}; it must lie between 1 and 65535.")
        options.append(f"--server.port={args.port}")
    if args.no_browser:
        options.append("--server.headless=true")
    streamlit(["run", str(app_folder() / "app.py"), *options], prog_name="streamlit")
