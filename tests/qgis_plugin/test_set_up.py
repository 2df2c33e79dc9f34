import shutil
import signal
import subprocess
import sys
from pathlib import Path

from scenes import band


def test_before_set_up_and_with_a_named_python(fresh_qgis, small):
    done = fresh_qgis.attempt("denoise", input=small.photo, output="n.tif")
    assert done.returncode != 0
    assert "danqing:set_up" in done.stdout + done.stderr
    fresh_qgis.run("demo_beam", variables={"DANQING_PYTHON": sys.executable}, length=0.5, output="b.tif")
    assert band("b.tif").shape == (400, 500)


def test_a_mirror_without_uv_is_named(fresh_qgis, tmp_path):
    done = fresh_qgis.attempt("set_up", mirror=(tmp_path / "mirror").as_uri())
    assert done.returncode != 0
    assert "package mirror" in done.stdout + done.stderr


def test_the_diagnosis(qgis):
    assert qgis.run("doctor")["DESCRIPTION"].endswith("All is in order.")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "bare"], check=True)
    done = qgis.attempt("doctor", {"DANQING_PYTHON": str(Path("bare/bin/python").absolute())})
    assert done.returncode != 0 and "rasterio (No module named" in done.stderr


def test_an_upgrade_survives_a_cancel_a_lost_network_and_a_full_disk_and_ends_offline(qgis, fresh_qgis, tmp_path):
    """The packages are saved by one profile, and installed in another that has only a dead mirror."""
    qgis.run("set_up", save_packages="packages")
    plugin, home = fresh_qgis.profile / "python/plugins/danqing", fresh_qgis.profile / "danqing"
    shutil.copytree(qgis.profile / "python/plugins/danqing", plugin, dirs_exist_ok=True)  # With its compiled code.
    (old := home / "python-00000000").mkdir(parents=True)
    (old / "ready").touch()
    fresh_qgis.variables |= {"DANQING_MIRROR": (tmp_path / "dead").as_uri(), "UV_CACHE_DIR": str(tmp_path / "cache")}
    assert "once more" in fresh_qgis.attempt("demo_beam", output="b.tif").stderr
    command = ("qgis_process", "run", "danqing:set_up", "--", "PACKAGES=packages")
    with subprocess.Popen(fresh_qgis.command(*command), env=fresh_qgis.variables, stdout=subprocess.DEVNULL) as process:
        while len(list(home.glob("python-*"))) < 2:
            assert process.poll() is None
        process.send_signal(signal.SIGINT)
    assert "could not be installed" in fresh_qgis.attempt("set_up").stderr
    shutil.rmtree(tmp_path / "cache")
    full = fresh_qgis.call("bash", "-c", 'ulimit -f 4000; trap "" XFSZ; exec "$@"', "bash", *command)
    assert full.returncode != 0 and list(home.glob("python-*/ready")) == [old / "ready"]
    fresh_qgis.run("set_up", packages="packages")
    fresh_qgis.run("demo_beam", length=0.5, output="b.tif")
    assert band("b.tif").shape == (400, 500) and not old.exists()
