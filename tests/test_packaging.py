import ast
import configparser
import re
import runpy
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import danqing
import pytest
from danqing.processing.framework.reference import reference
from scenes import ROOT


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True, **options).stdout


@pytest.fixture
def checkout():
    """A repository of the working tree, under another name."""
    shutil.copytree(
        ROOT, "some-checkout", ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "demo")
    )
    for command in ("init", "add .", "-c user.name=test -c user.email=test@example.invalid commit -m test"):
        run("git", *command.split(), cwd="some-checkout")
    return Path("some-checkout").resolve()


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_it_installs_whole(checkout, route):
    uv, source = (sys.executable, "-m", "uv", "--system-certs"), f"git+{checkout.as_uri()}"
    lock = runpy.run_path(str(ROOT / "qgis_plugin" / "computers.py"))["this_computer"]().lock.as_uri()
    if route == "wheel":
        run(*uv, "build", "--build-constraints", lock, "--wheel", checkout, "--out-dir", "wheels")
        (source,) = Path("wheels").glob("*.whl")
        assert not [name for name in zipfile.ZipFile(source).namelist() if "tests/" in name or "qgis_plugin/" in name]
    run(*uv, "venv", "--python", sys.executable, "env")
    run(*uv, "pip", "install", "--constraints", lock, "--build-constraints", lock, "--python", "env", source)
    installed = Path(run("env/bin/python", "-c", "import danqing; print(danqing.__path__[0])").strip())
    shipped = [
        file.relative_to(checkout) for layer in ("algorithms", "processing") for file in (checkout / layer).rglob("*.*")
    ]
    assert installed.is_relative_to(Path("env").resolve())
    assert [file for file in shipped if not (installed / file).exists()] == []
    assert "beam.tif" in run("env/bin/danqing", "demo-beam", "--length=0.5", "--output=beam.tif")


def test_the_declarations_load_with_the_standard_library_alone():
    code = "import sys; before = set(sys.modules)\n"
    code += "from danqing.processing.framework.catalogue import all_tools\n"
    code += "all_tools(); print(*set(sys.modules) - before)"
    modules = run(sys.executable, "-c", code).split()
    assert {name.split(".")[0] for name in modules} - sys.stdlib_module_names == {"danqing"}
    own = [ROOT.joinpath(*name.split(".")[1:]).with_suffix(".py") for name in modules if name.startswith("danqing.")]
    for file in [*filter(Path.exists, own), *(ROOT / "qgis_plugin").rglob("*.py")]:
        ast.parse(file.read_text("utf-8"), feature_version=(3, 9))


def test_the_zip_meets_the_plugin_repositorys_rules():
    """All but the contact address and the links, which only whoever publishes it can give. The linters run Bandit."""
    path = runpy.run_path(str(ROOT / "dev.py"))["build_zip"](Path("danqing.zip"))
    with zipfile.ZipFile(path) as archive:
        texts = {name: archive.read(name).decode("utf-8") for name in archive.namelist()}
        assert not [entry for entry in archive.infolist() if entry.external_attr >> 16 & 0o111]
    assert path.stat().st_size < 25e6 and not any("\0" in text for text in texts.values())
    assert all(re.fullmatch(r"danqing(/\w[\w.-]*)+", name) and "__pycache__" not in name for name in texts)
    assert (
        "GNU GENERAL PUBLIC LICENSE" in texts["danqing/LICENSE"] and "def classFactory" in texts["danqing/__init__.py"]
    )
    metadata = configparser.ConfigParser()
    metadata.read_string(texts["danqing/metadata.txt"])
    general = metadata["general"]
    assert all(general[key] for key in ("name", "description", "about", "author", "qgisMinimumVersion"))
    assert general["version"] == danqing.__version__ and f"danqing/{general['icon']}" in texts


def test_the_doctor_names_a_broken_library():
    assert run(sys.executable, "-m", "danqing", "doctor").strip().endswith("All is in order.")
    Path("rasterio.py").write_text("raise OSError('DLL load failed')")
    done = subprocess.run([sys.executable, "-m", "danqing", "doctor"], capture_output=True, text=True)
    assert done.returncode == 2 and "rasterio (DLL load failed)" in done.stderr and "Traceback" not in done.stderr


def test_the_reference_page_is_current():
    assert (ROOT / "docs" / "reference.md").read_text("utf-8") == reference(), "run 'python dev.py docs'"
