"""Real QGIS, with the plugin's zip unpacked in a new profile and set up as a user would."""

import json
import os
import runpy
import subprocess
import zipfile
from pathlib import Path

import pytest
from scenes import ROOT


class Qgis:
    def __init__(self, prefix, folder):
        self.prefix, self.folder, self.profile = prefix, folder, folder / "profiles" / "default"
        self.variables = {
            **{name: value for name, value in os.environ.items() if not name.startswith("DANQING_")},
            "PATH": os.pathsep.join([str(prefix / "bin"), os.defpath]),
            "LC_ALL": "C.UTF-8",
            "CONDA_PREFIX": str(prefix),
            "QGIS_CUSTOM_CONFIG_PATH": str(folder),
            "DISPLAY": "none",  # The desktop insists on the variable, even off screen.
            "QT_QPA_PLATFORM": "offscreen",
        }

    def command(self, *arguments):
        """As in an activated conda environment, whose variables must not reach the tools."""
        script = 'for file in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$file"; done; exec "$@"'
        return ["bash", "-c", script, "bash", *map(str, arguments)]

    def call(self, *arguments, **variables):
        return subprocess.run(
            self.command(*arguments), env={**self.variables, **variables}, capture_output=True, text=True, timeout=800
        )

    def attempt(self, tool, /, variables=None, **values):
        pairs = [f"{name.upper()}={value}" for name, value in values.items()]
        return self.call("qgis_process", "--json", "run", f"danqing:{tool}", "--", *pairs, **variables or {})

    def run(self, tool, /, **values):
        done = self.attempt(tool, **values)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return json.loads(done.stdout)["results"]


def _installed(folder):
    if "DANQING_QGIS_PREFIX" not in os.environ:
        pytest.skip("'python dev.py test' fetches QGIS")
    qgis = Qgis(Path(os.environ["DANQING_QGIS_PREFIX"]), folder)
    with zipfile.ZipFile(runpy.run_path(str(ROOT / "dev.py"))["build_zip"](folder / "danqing.zip")) as archive:
        archive.extractall(qgis.profile / "python" / "plugins")
    done = qgis.call("qgis_process", "plugins", "enable", "danqing")
    assert done.returncode == 0, done.stdout + done.stderr
    return qgis


@pytest.fixture
def fresh_qgis(tmp_path):
    return _installed(tmp_path)


@pytest.fixture(scope="session")
def qgis(tmp_path_factory):
    qgis = _installed(tmp_path_factory.mktemp("QGIS 配置"))
    assert Path(qgis.run("set_up", networks="no")["PYTHON"]).is_relative_to(qgis.profile)
    return qgis
