import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

import surrogate_core as sc

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A copy in which a user has left private files."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in ("surrogate_core", "pages", "sample_data", ".streamlit"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("app.py", "pyproject.toml", "README.md", "CHANGELOG.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    for name in ("private.csv", "sample_data/private.csv", ".streamlit/private.toml"):
        (folder / name).touch()
    return folder


@pytest.fixture(scope="module")
def installed(checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    [wheel] = WheelBuilder(str(checkout)).build(directory=str(checkout / "dist"), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder


def test_the_wheel_holds_the_dashboard_and_nothing_private(installed, checkout):
    bundled = installed / "surrogate_core" / "_app"
    files = {path.relative_to(bundled).as_posix() for path in bundled.rglob("*") if path.is_file()}
    pages = {f"pages/{page.name}" for page in (ROOT / "pages").glob("*.py")}
    names = ("customers", "experiment", "history", "new_customers", "new_customers_history")
    samples = {f"sample_data/{name}.csv" for name in names}
    assert files == {"app.py", ".streamlit/config.toml"} | pages | samples
    [entry_points] = installed.glob("*.dist-info/entry_points.txt")
    assert "surrogate = surrogate_core.cli:main" in entry_points.read_text()
    sources = [file.relative_path for file in SdistBuilder(str(checkout)).recurse_included_files()]
    assert files <= {Path(source).as_posix() for source in sources}
    assert not [source for source in sources if "private" in source]


@pytest.mark.slow
def test_the_wheel_works_from_any_folder(installed, tmp_path):
    def python(*words):
        environment = os.environ | {"PYTHONPATH": str(installed)}
        return subprocess.run(
            [sys.executable, *words], cwd=tmp_path, env=environment, text=True, capture_output=True
        )

    found = python("-c", "from surrogate_core.domain.locations import app_folder; print(app_folder())")
    folder = Path(found.stdout.strip())
    assert folder.is_relative_to(installed.resolve())
    command = ["-m", "surrogate_core", "analyze", "--out", "out", "--experiment"]
    done = python(*command, str(folder / "sample_data" / "experiment.csv"))
    assert (done.returncode, done.stderr) == (0, "")
    assert sorted(os.listdir(tmp_path / "out")) == [
        "audience.json",
        "campaign.toml",
        "recipients.csv",
        "report.html",
        "summary.json",
        "targets.csv",
    ]
    refused = python(*command, "absent.csv")
    assert refused.returncode == 2
    assert re.fullmatch(r"surrogate: error: absent.csv: .*\n", refused.stderr)


def test_requirements_pin_exactly_the_declared_dependencies():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    declared = [Requirement(text) for text in PROJECT["dependencies"]]
    assert set(pins) == {requirement.name for requirement in declared}
    assert all(pins[requirement.name] in requirement.specifier for requirement in declared)


def test_the_stated_python_versions_agree():
    low, high = map(int, re.fullmatch(r">=3\.(\d+),<3\.(\d+)", PROJECT["requires-python"]).groups())
    makefile, stated = (ROOT / "Makefile").read_text(), f"Python 3.{low} to 3.{high - 1}"
    assert f"(3, {low}) <= sys.version_info < (3, {high})" in makefile
    assert stated in makefile
    assert stated in (ROOT / "README.md").read_text("utf-8")


def test_the_api_is_listed_and_loads_late():
    script = "import sys, surrogate_core as sc; print('analyze' in dir(sc), 'numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT).split() == [b"True", b"False"]
    assert all(callable(getattr(sc, name)) for name in sc.__all__ if name != "charts")


@pytest.mark.slow
def test_the_installed_api_is_typed(installed, tmp_path):
    script = "import surrogate_core as sc; reveal_type(sc.analyze(sc.simulate().experiment).ate())"
    environment = os.environ | {"PYTHONPATH": str(installed)}
    command = [sys.executable, "-m", "mypy", "-c", script]
    checked = subprocess.run(command, cwd=tmp_path, env=environment, text=True, capture_output=True)
    assert "intervals.Interval" in checked.stdout


def without_openmp(folder, *words):
    """Run Python where LightGBM's library fails to load, as it does without OpenMP."""
    (folder / "sitecustomize.py").write_text(
        "import ctypes\n"
        "load = ctypes.cdll.LoadLibrary\n"
        "ctypes.cdll.LoadLibrary = lambda name: load('libomp-absent' if 'lightgbm' in name else name)\n"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)])}
    return subprocess.run([sys.executable, *words], cwd=ROOT, env=environment, text=True, capture_output=True)


def test_a_missing_library_gives_advice_on_the_command_line(tmp_path):
    words = ["analyze", "--experiment", "sample_data/experiment.csv", "--out", str(tmp_path / "out")]
    done = without_openmp(tmp_path, "-m", "surrogate_core", *words)
    assert done.returncode == 2
    assert re.fullmatch(r"surrogate: error: LightGBM.* Install .*libomp-absent.*\n", done.stderr)


@pytest.mark.slow
def test_a_missing_library_gives_each_system_its_advice_in_python_and_the_dashboard(tmp_path):
    script = """
import sys
from streamlit.testing.v1 import AppTest
import surrogate_core as sc
from surrogate_core.ui.server import SHELL

app = AppTest.from_file(str(SHELL), default_timeout=120).run()
next(each for each in app.button if "sample" in each.label).click().run()
for job in app.session_state["visit"].kept.workspace.jobs.running.values():
    job.wait(60)
print(len(app.run().exception), [each.value[:8] for each in app.error])
for sys.platform in ("darwin", "win32"):
    try:
        sc.analyze
    except sc.SurrogateError as error:
        print(error)
"""
    done = without_openmp(tmp_path, "-c", script)
    dashboard, mac, windows = done.stdout.splitlines()
    assert dashboard == "0 ['LightGBM']" and "Traceback" not in done.stderr
    assert "brew install libomp" in mac and "Visual C++" in windows
