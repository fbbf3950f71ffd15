"""A run is never lost, and never destroys a finished one."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

from recsys_scratch import Recommender
from recsys_scratch.cli.stopping import SIGNALS
from recsys_scratch.homework import grading
from recsys_scratch.training.loop import Trainer
from tests.tables import fit, shop

TABLE = ["shop.csv", "--label", "click", "--user", "user", "--item", "item", "--ignore", "stars"]
FOR_EVER = ["--set", "patience=none", "--epochs", "1000000"]


@pytest.fixture(autouse=True)
def finished(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    shop().to_csv("shop.csv", index=False)
    fit("mf").save("m.npz")
    return Path("m.npz").read_bytes()


def interrupt_at(epoch, monkeypatch):
    """Ctrl-C as that epoch starts, counting over all stages. Returns the epochs that were begun."""
    begun, run_epoch = [], Trainer.run_epoch

    def counted(trainer, *arguments):
        begun.append(type(trainer.model).__name__)
        if len(begun) == epoch:
            raise KeyboardInterrupt
        return run_epoch(trainer, *arguments)

    monkeypatch.setattr(Trainer, "run_epoch", counted)
    return begun


@pytest.mark.skipif(sys.platform == "win32", reason="it has no signals to send")
@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_keeps_the_finished_model_and_the_best_so_far(number, finished):
    heeding = f"import signal; signal.signal({number:d}, signal.SIG_DFL)"  # whatever started pytest
    script = f"{heeding}; from recsys_scratch.cli import main; main()"
    command = [sys.executable, "-c", script, "train", "lr", *TABLE, *FOR_EVER, "--out", "m.npz"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        next(line for line in process.stderr if line.startswith(b"epoch 2"))
        process.send_signal(number)
        if number == signal.SIGHUP:
            process.stderr.close()
        else:
            process.stderr.read()
    assert process.returncode == 128 + number
    assert Path("m.npz").read_bytes() == finished
    assert Recommender.load("m.interrupted.npz").history.interrupted


@pytest.mark.parametrize(("epoch", "stages"), [(3, ["FM"] * 3), (5, ["FM"] * 4 + ["FNN"])])
def test_an_interrupted_first_stage_is_kept_and_nothing_more_is_trained(
    run, monkeypatch, finished, epoch, stages
):
    begun = interrupt_at(epoch, monkeypatch)
    arguments = ["train", "fnn", *TABLE, "--epochs", 4, "--set", "patience=none", "--out", "m.npz"]
    assert run(*arguments)[0] == 130
    assert (begun, Path("m.npz").read_bytes()) == (stages, finished)
    assert run(*arguments, "--start", "m.interrupted.npz")[0] == 0


def test_an_earlier_interrupted_run_is_not_replaced(run, monkeypatch):
    Path("m.interrupted.npz").write_text("earlier")
    interrupt_at(2, monkeypatch)
    assert run("train", "lr", *TABLE, "--out", "m.npz")[0] == 130
    assert Path("m.interrupted.npz").read_text() == "earlier"
    assert Recommender.load("m.interrupted-2.npz").name == "lr"


def test_after_a_failed_save_the_results_are_printed_and_the_model_is_elsewhere(
    run, monkeypatch, finished
):
    savez = np.savez

    def full_here(file, **arrays):
        if Path(file.name).parent == Path.cwd():
            raise OSError(28, "No space left on device")
        savez(file, **arrays)

    monkeypatch.setattr(np, "savez", full_here)
    status, out, err = run("train", "lr", *TABLE, "--epochs", 1, "--out", "m.npz")
    assert (status, "auc" in out, Path("m.npz").read_bytes()) == (2, True, finished)
    (spare,) = Path.cwd().glob("*/m.npz")
    assert "No space left" in err
    assert f"Saved {spare} instead" in err
    assert Recommender.load(spare).name == "lr"


def fill_the_disk(_):
    raise OSError(28, "No space left on device")


@pytest.mark.parametrize("command", [["chapters", "new"], ["homework", "start", "new", "mf"]])
def test_a_full_disk_leaves_no_stub(run, monkeypatch, command):
    monkeypatch.setattr(os, "fsync", fill_the_disk)
    status, _, err = run(*command)
    assert (status, "No space left" in err, list(Path("new").iterdir())) == (2, True, [])


def test_the_place_for_grades_is_checked_first_and_they_are_printed_anyway(run, monkeypatch):
    run("homework", "start", "work", "mf.dot")
    with monkeypatch.context() as patch:
        patch.delattr(grading, "grade_class")
        status, _, err = run("homework", "grade", "work", "--out", "shop.csv/grades")
    assert (status, "can't be written" in err) == (2, True)
    monkeypatch.setattr(os, "fsync", fill_the_disk)
    status, out, _ = run("homework", "grade", "work", "--out", "grades")
    assert (status, "mf.dot: 0 of 1" in out) == (2, True)
