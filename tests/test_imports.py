"""What each way in has loaded. A library that it does not need would be most of its wait."""

import subprocess
import sys

from surrogate_core.cli import main
from surrogate_core.domain.locations import app_folder


def loaded_after(code, *words):
    report = "; import sys; print(*sys.modules)"
    command = [sys.executable, "-c", code + report, *map(str, words)]
    run = subprocess.run(command, cwd=app_folder(), capture_output=True, text=True, check=True)
    return set(run.stdout.splitlines()[-1].split())


def test_the_server_answers_before_it_imports_any_table_library():
    code = "import app, surrogate_core.project.connections, surrogate_core.cli as c; c._parser(['app'])"
    assert not {"pandas", "pyarrow", "scipy"} & loaded_after(code)


def test_the_default_command_loads_neither_econml_nor_streamlit(tmp_path):
    main(["simulate", "--customers", "100", "--out", str(tmp_path)])
    words = ["analyze", "--experiment", str(tmp_path / "experiment.csv"), "--out"]
    loaded = loaded_after("from surrogate_core.cli import main; main()", *words, tmp_path / "alone")
    assert "lightgbm" in loaded
    assert not {"econml", "streamlit"} & loaded


def test_scoring_loads_no_library_that_fits_models(tmp_path):
    main(["simulate", "--customers", "100", "--out", str(tmp_path)])
    table, model = str(tmp_path / "experiment.csv"), str(tmp_path / "model.zip")
    assert (
        main(["analyze", "--experiment", table, "--save-model", model, "--out", str(tmp_path / "test")]) == 0
    )
    words = ["score", "--model", model, "--customers", table, "--out", tmp_path / "scored"]
    assert not {"lightgbm", "sklearn"} & loaded_after("from surrogate_core.cli import main; main()", *words)
    assert (tmp_path / "scored" / "targets.csv").exists()
