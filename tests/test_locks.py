"""The locks are checked against what they pin, so no new release can change these results."""

import ast
import os
import platform
import re
import runpy
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
from packaging.utils import canonicalize_name
from scenes import ROOT

KINDS = runpy.run_path(str(ROOT / "qgis_plugin" / "computers.py"))
TARGETS = [
    pytest.param(computer, system, python, id=f"{computer.name}-{system}-{python}")
    for computer in KINDS["COMPUTERS"]
    for system in computer.platforms
    for python in computer.pythons
]


@pytest.mark.parametrize(("computer", "system", "python"), TARGETS)
def test_everything_is_locked_and_comes_as_wheels(computer, system, python):
    """A wheel for one release of macOS serves the later ones too."""
    command = [sys.executable, "-m", "uv", "--system-certs", "pip", "compile", "requirements.txt"]
    command += [f"--group={name}" for name in ("test", "installers", "weights", "torch")]
    command += [f"--constraints={computer.lock.as_uri()}", "--only-binary=:all:", "--no-header", "--no-annotate"]
    command += [f"--python-platform={system}", f"--python-version={python}", f"--python={sys.executable}"]
    variables = {**os.environ, "MACOSX_DEPLOYMENT_TARGET": computer.macos}
    done = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    resolved = dict(line.split("==") for line in done.stdout.split())
    assert resolved.items() <= computer.versions().items(), "run 'python dev.py lock NAME' for a new package"
    assert {"numba", "rasterio", "uv"} <= resolved.keys()
    assert ("torch" in resolved) == (computer.name != "macos-intel")


def test_the_locks_hold_only_names_and_versions():
    for computer in KINDS["COMPUTERS"]:
        assert re.fullmatch(r"([a-z0-9-]+==[\w.]+\n)+", computer.lock.read_text()), computer.name


def test_the_tests_run_on_the_locked_versions():
    installed = {canonicalize_name(each.name): each.version.split("+")[0] for each in metadata.distributions()}
    locked = KINDS["this_computer"]().versions()
    assert {name: installed[name] for name in locked if installed.get(name, locked[name]) != locked[name]} == {}


@pytest.mark.parametrize(
    ("system", "machine", "release", "name"),
    [
        ("Windows", "AMD64", "11", "windows"),
        ("Linux", "aarch64", "6.1.0-9-arm64", "linux"),
        ("Darwin", "x86_64", "23.6.0", "macos-intel"),
        ("Darwin", "arm64", "22.6.0", "macos-13-arm"),
        ("Darwin", "arm64", "23.0.0", "macos-arm"),
    ],
)
def test_each_computer_takes_its_own_lock(monkeypatch, system, machine, release, name):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "release", lambda: release)
    assert KINDS["this_computer"]().name == name


def imported_by(path: Path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.split(".")[0]


def test_every_library_that_we_import_is_required():
    required = {
        "torch",
        "huggingface-hub",
        *re.findall(r"^[\w-]+", (ROOT / "requirements.txt").read_text(), re.MULTILINE),
    }
    files = [path for layer in ("algorithms", "processing") for path in (ROOT / layer).rglob("*.py")]
    modules = {module for path in files for module in imported_by(path)} - sys.stdlib_module_names - {"danqing"}
    owners = metadata.packages_distributions()
    assert [name for name in modules if required.isdisjoint(map(canonicalize_name, owners.get(name, [])))] == []
