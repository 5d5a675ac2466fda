import json

from tests.reporting.made_up import result, sweep
from veilmeter.core.output import staged_folder


def stored(folder):
    with staged_folder(folder, overwrite=False) as stage:
        result(sweep("blank"), frames=1).write(stage)
    return folder


def test_several_results_keep_their_figures_apart(tmp_path, cli):
    runs = stored(tmp_path / "a"), stored(tmp_path / "b") / "result.json"
    assert cli("report", *runs, "-o", tmp_path / "out").returncode == 0
    names = {path.name for path in (tmp_path / "out/figures").iterdir()}
    assert {"evaluate1-scores.tex", "evaluate2-scores.tex"} <= names
    again = cli("report", *runs, "-o", tmp_path / "out")
    assert again.returncode == 2
    assert "--overwrite" in again.stderr


def test_drawing_into_the_runs_folder_keeps_its_results(tmp_path, cli):
    run = stored(tmp_path / "run")
    assert cli("report", run, "-o", run, "--overwrite").returncode == 0
    assert all((run / name).exists() for name in ("result.json", "summary.csv", "report.html"))


def test_a_result_without_rows_is_refused(tmp_path, cli):
    file = stored(tmp_path / "run") / "result.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"summary": []}))
    refused = cli("report", file, "-o", tmp_path / "out")
    assert refused.returncode == 2
    assert "damaged" in refused.stderr
    assert not (tmp_path / "out").exists()
