import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from danqing import UserError
from danqing.processing.framework import hidden_folders
from danqing.processing.framework.staging import Staging


def staged(**outputs):
    staging = Staging({parameter: Path(name).absolute() for parameter, name in outputs.items()}, [])
    return staging, [staging.place(parameter) for parameter in outputs]


def test_outputs_that_were_deleted_during_the_run_leave_the_earlier_ones():
    Path("a.csv").write_text("earlier")
    staging, files = staged(output="a.csv", areas="b.csv")
    for file in files:
        file.write_text("new")
    shutil.rmtree(files[1].parent)
    with pytest.raises(UserError, match=r"b\.csv was deleted"):
        staging.commit()
    assert Path("a.csv").read_text() == "earlier" and not Path("b.csv").exists()


def test_additions_to_a_library_are_not_lost_in_silence():
    Path("library.sqlite").write_text("earlier")
    staging, (file,) = staged(output="library.sqlite")
    staging.extend("output", "spectra")
    file.unlink()
    with pytest.raises(UserError, match="was deleted"):
        staging.commit()
    staging.discard()


def test_an_earlier_file_does_not_pass_for_an_output_that_was_not_written():
    Path("b.csv").write_text("earlier")
    staging, files = staged(output="a.csv", areas="b.csv", matches="c.csv")
    files[0].write_text("new")
    staging.commit()
    assert [file.name for file in staging.outdated] == ["b.csv"] and Path("a.csv").read_text() == "new"


def test_only_the_folders_of_dead_runs_are_cleared():
    with subprocess.Popen([sys.executable, "-S", "-c", ""]) as ended:
        pass
    living = hidden_folders.new_name()
    dead = living.replace(f"-{os.getpid()}-", f"-{ended.pid}-")
    elsewhere, long_idle, long_busy = (f".danqing-00000000-{ended.pid}-0000000{number}" for number in range(3))
    for name in (living, dead, elsewhere, long_idle, long_busy, ".danqing-notes"):
        Path(name).mkdir()
    Path(long_busy, "classes.tif").touch()
    for name in (living, long_idle, long_busy, ".danqing-notes"):
        os.utime(name, (0, 0))
    staged(output="a.csv")[0].discard()
    assert {path.name for path in Path().glob(".danqing-*")} == {living, elsewhere, long_busy, ".danqing-notes"}
