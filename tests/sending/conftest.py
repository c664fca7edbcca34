import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.cli.conftest import campaign, surrogate  # noqa: F401
from tests.sending.shop import PASSWORD


@pytest.fixture(scope="package")
def postgresql():
    """The port of a new PostgreSQL on loopback. Its superuser `shop` has PASSWORD."""
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    if not folders:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Debian's postgresql is not installed")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    # It refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as home:

        def call(program, *words):
            command = [folders[-1] / program, "-D", "data", *words]
            subprocess.run(command, user=user, cwd=home, check=True, stdout=subprocess.DEVNULL)

        Path(home, "password").write_text(PASSWORD)
        if user:
            shutil.chown(home, user)
        call("initdb", "-U", "shop", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "-E", "UTF8")
        call("pg_ctl", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "start")
        yield port
        call("pg_ctl", "-m", "immediate", "stop")
