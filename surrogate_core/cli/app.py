"""Open the dashboard."""

import argparse
import os
import re

from surrogate_core.cli.terminal import say
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.locations import app_folder

EXAMPLE = """surrogate app --port 8600"""


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, metavar="N", help="default: 8501, or the next that is free")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser window")
    parser.add_argument(
        "--store", metavar="DIR", help="where work is kept, or `off` (default: your data folder)"
    )
    parser.add_argument(
        "--database",
        action="append",
        default=[],
        metavar="NAME=URL",
        help="a database whose tables every visitor may read; may be repeated",
    )
    parser.add_argument(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="a proxy's host name; may be repeated",
    )


def run(args: argparse.Namespace) -> None:
    from streamlit.web.cli import main as streamlit

    from surrogate_core.project.connections import name_databases
    from surrogate_core.project.store import VARIABLE, configured_store

    name_databases(args.database)
    if args.store is not None:
        os.environ[VARIABLE] = args.store
    store = configured_store()
    # Streamlit reads the config.toml beside the script last. These two must also outrank the environment.
    options = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    if args.port is not None:
        if not 0 < args.port < 2**16:
            raise InputError(f"--port is {args.port}; it must lie between 1 and 65535.")
        options.append(f"--server.port={args.port}")
    if args.no_browser:
        options.append("--server.headless=true")
    if args.allow_host:
        if odd := [name for name in args.allow_host if not re.fullmatch(r"(\*\.)?[\w.-]+", name)]:
            raise InputError(f"--allow-host is {odd[0]!r}; give a name alone, such as dashboard.example.com.")
        options += [f"--server.allowedHosts={name}" for name in ("127.0.0.1", "localhost", *args.allow_host)]
    say(f"Work is kept in {store.folder}." if store else "Work is not kept.")
    streamlit(["run", str(app_folder() / "app.py"), *options], prog_name="streamlit")
