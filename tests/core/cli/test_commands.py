import subprocess
import sys

import pytest

import macrogrid as mg
from macrogrid.cli.main import main
from probes import ZERO

QUICK = ["demo", "--start", "2008Q1", "--jobs", "1"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_demo_prints_its_league_and_is_stored_under_its_name(capsys):
    assert main(["run", *QUICK]) == 0
    said = capsys.readouterr().out
    assert all(word in said for word in ("realgdp", "forest", "relative_rmse", "pseudo-real-time"))
    assert mg.open("runs/demo").finished


def test_flags_take_lists_labels_and_tables():
    flags = ["--learners", "two=ar(lags=[1,2]),mean", "--changes", "unemp=none", "--ragged"]
    assert main(["run", *QUICK, *flags, "--horizons", "1", "--horizons", "2", "--out", "x"]) == 0
    stored = mg.open("x")
    assert set(stored.cells["learner"]) == {"two", "mean"}
    assert set(stored.cells["horizon"]) == {1, 2}
    assert stored.manifest["resolved"][0]["changes"] == {"realgdp": "log", "unemp": "none"}


def test_failed_cells_are_counted_by_message_and_exit_1(install, capsys):
    install(
        "raiser",
        ZERO.replace("return np", "raise OSError('[red]') or np"),
        "learners",
        "bad",
        "Zero",
    )
    assert main(["run", *QUICK, "--learners", "ar,bad"]) == 1
    assert "56 x OSError: [red] (bad)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rn"], "Did you mean 'run'"),
        (["run", "dmeo"], "Did you mean 'demo'"),
        (["run"], "needs data"),
        (["run", "demo", "--target", "cpi"], "Did you mean '--targets'"),
        (["run", "demo", "--targets", "cpi", "unemp"], "commas"),
        (["run", "demo", "--learners", "forest(tres=50)"], "Did you mean 'trees'"),
        (["run", "demo", "--start", "1960Q1"], "Too little history"),
        (["run", "missing.toml"], "Cannot read the study"),
        (["run", "--data", "missing.csv", "--targets", "x"], "no file"),
        (["plugins", "lerners"], "Did you mean 'learners'"),
        (["check", "learner", "forrest"], "Did you mean 'forest'"),
        (["new", "learner", "forest"], "is taken"),
        (["new", "learner", "../up"], "will not do"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(arguments, message, capsys, tmp_path):
    assert main(arguments) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert not any(tmp_path.iterdir())


def test_plugins_lists_a_kind_and_shows_settings(capsys):
    assert main(["plugins", "block"]) == main(["plugins", "Learners", "FOREST"]) == 0
    said = capsys.readouterr().out
    assert "MARX" in said
    assert "trees=200" in said


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"]])
def test_help_imports_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "macrogrid", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "usage: macrogrid" in done.stdout
    assert "numpy" not in done.stderr
