import os
import re
import shutil
import socket
import ssl
import subprocess
from dataclasses import replace
from http.client import HTTPSConnection

import pandas as pd
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from surrogate_core.project.formats.archive import open_project
from tests.browser.driver import ROOT, free_port, running_server
from tests.processes import until

pytestmark = pytest.mark.slow

# Chromium takes any name under localhost for loopback, and asks no name server.
HOST = "dashboard.localhost"
ADVICE = (ROOT / "docs" / "hosting.md").read_text("utf-8").replace("dashboard.example.com", HOST)
NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
# Streamlit's two look-ups of this computer's address are only recorded, so that a failure sends nothing.
RECORDING = """
import sys
from streamlit import net_util
from surrogate_core.cli import main
net_util.get_external_ip = net_util.get_internal_ip = lambda: print("looked up", flush=True)
sys.exit(main())
"""


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """Started as the docs advise."""
    before, after = re.search(r"^surrogate (app .*--port) 8501 (.*)", ADVICE, re.M).groups()
    log = tmp_path_factory.mktemp("shared") / "log"
    with running_server(log, *after.split(), command=["-c", RECORDING, *before.split()]) as server:
        yield server


@pytest.fixture
def proxy(shared, tmp_path):
    if NGINX is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not installed")
    port, site = free_port(), re.search(r"```nginx\n(.*?)```", ADVICE, re.S)[1]
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace(":8501", f":{shared.port}")
    temporary = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid pid; events {} "
        f"http {{ access_log off; {temporary} {site.replace('/etc/nginx', str(tmp_path))} }}"
    )
    (tmp_path / "dashboard.passwords").write_text("team:{PLAIN}secret\n")
    certificate = (
        f"req -x509 -newkey rsa:2048 -nodes -subj /CN={HOST} -keyout dashboard.key -out dashboard.crt"
    )
    subprocess.run(["openssl", *certificate.split()], cwd=tmp_path, check=True, capture_output=True)

    def listens():
        assert nginx.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            until(listens)
            yield replace(shared, port=port, site=f"https://{HOST}")
        finally:
            nginx.terminate()


def test_a_foreign_origin_is_refused_without_a_look_up(shared):
    def stream(origin):
        return connect(
            f"ws://127.0.0.1:{shared.port}/_stcore/stream", origin=origin, proxy=None, open_timeout=120
        )

    with stream(shared.url):
        pass
    for origin in ("https://elsewhere.invalid", "http://127.0.0.1:1", "null"):
        with pytest.raises(InvalidStatus, match="403"), stream(origin):
            pass
    assert "looked up" not in shared.log.read_text()


def test_the_proxy_advice_works_behind_nginx(visit, proxy, tmp_path):
    anonymous = HTTPSConnection("127.0.0.1", proxy.port, context=ssl._create_unverified_context())
    anonymous.request("GET", "/")
    assert anonymous.getresponse().status == 401
    anonymous.close()

    # Above the 1 MB that nginx takes by default.
    table = pd.read_csv(ROOT / "sample_data" / "experiment.csv", nrows=600)
    table.assign(customer_id=table["customer_id"].str.pad(2000)).to_csv(tmp_path / "large.csv", index=False)
    login = {"username": "team", "password": "secret"}
    visitor = visit("data", proxy, http_credentials=login, ignore_https_errors=True)
    visitor.read_tables(tmp_path / "large.csv")
    visitor.sees("Loaded: large.csv")
    visitor.page.reload()
    visitor.sees("Loaded: large.csv")
    visitor.go("Start")
    assert len(open_project(visitor.download("Export", tmp_path)).campaign.experiment) == 600
    [cookie] = [each for each in visitor.context.cookies() if each["name"] == "surrogate_browser"]
    assert (cookie["secure"], cookie["httpOnly"]) == (True, True)
    assert "looked up" not in proxy.log.read_text()
