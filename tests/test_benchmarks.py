from argparse import Namespace

from benchmarks import harness


def test_a_study_resumes_only_from_runs_of_the_same_code(tmp_path, monkeypatch):
    source = tmp_path / "surrogate_core" / "part.py"
    source.parent.mkdir()
    digest = harness.code_digest
    monkeypatch.setattr(harness, "code_digest", lambda: digest(tmp_path))

    def study(code, value):
        source.write_text(code)
        args = Namespace(folder=tmp_path / "runs", workers=1)
        return harness.replicate("study", lambda seed: [{"value": value}], [{"seed": 0}], args)["value"][0]

    assert [study("a = 1", 1), study("a = 1", 2), study("a = 2", 3)] == [1, 1, 3]
