"""The project's commands. Each installs what it needs under `.envs`, at the versions in `locks`.

python dev.py demo              map a demo beam into demo/
python dev.py zip               build the QGIS plugin as dist/danqing.zip
python dev.py test [PYTEST...]  run the linters and the tests, in real QGIS too
python dev.py docs              write docs/reference.md from the declarations
python dev.py run ARGS...       run Python with the project, the weights and the benchmarks' peers installed
python dev.py lock [NAME...]    renew the locked versions: all of them, or only those of these packages
"""

import hashlib
import os
import re
import runpy
import shlex
import subprocess
import sys
import venv
import zipfile
from datetime import UTC, datetime
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVS = ROOT / ".envs"
PYTHON = ENVS / "python" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
QGIS = os.environ.get("DANQING_TEST_QGIS", "3.44")
QGIS_DAY = ROOT / "locks" / "qgis.date"
"""QGIS and its libraries are those that conda-forge had when this day began."""
KINDS = runpy.run_path(str(ROOT / "qgis_plugin" / "computers.py"))
SHIPPED = (
    "__init__.py",
    "metadata.txt",
    "requirements.txt",
    "locks",
    "LICENSE",
    "README.md",
    "algorithms",
    "processing",
    "qgis_plugin",
)
FETCH_QGIS = """
import asyncio, datetime, sys, rattler
async def main():
    wanted = [f"qgis={sys.argv[1]}", "libopenblas"]
    day = datetime.datetime.fromisoformat(sys.argv[3]).replace(tzinfo=datetime.UTC)
    system = rattler.VirtualPackage.detect()
    found = await rattler.solve(["conda-forge"], wanted, virtual_packages=system, exclude_newer=day)
    await rattler.install(found, sys.argv[2], show_progress=False)
asyncio.run(main())
"""


def python(*arguments: str | Path, cwd: Path = ROOT, **variables: str) -> None:
    """Run the environment's Python, and stop if it fails."""
    if status := subprocess.call([PYTHON, *arguments], cwd=cwd, env={**os.environ, **variables}):
        raise SystemExit(status)


def uv(*arguments: str | Path, **variables: str) -> None:
    """Run the environment's uv, with the certificates that the system trusts."""
    python("-m", "uv", "--quiet", "--system-certs", *arguments, cwd=ROOT, **variables)


def install_uv(locked: str) -> None:
    """Make the environment, with the locked uv in it."""
    if not PYTHON.exists():
        venv.create(ENVS / "python", with_pip=True)
    python("-m", "pip", "install", "--quiet", "--constraint", locked, "uv")


def prepare(*groups: str) -> None:
    """Install the project, and these groups of `pyproject.toml`, unless they are installed already."""
    computer = KINDS["this_computer"]()
    lists = (ROOT / "pyproject.toml", ROOT / "requirements.txt", computer.lock)
    needs = b"".join(path.read_bytes() for path in lists) + repr((groups, ROOT)).encode()
    digest = hashlib.sha256(needs).hexdigest()
    stamp = ENVS / "python" / "-".join(["prepared", *groups])
    if stamp.exists() and stamp.read_text() == digest:
        return
    if not PYTHON.exists():
        computer.check_python()
    print("Installing the libraries into", ENVS / "python", flush=True)
    locked = computer.lock.as_uri()  # uv would split a path at its spaces.
    install_uv(locked)
    versions = ("--constraints", locked, "--build-constraints", locked)
    uv("pip", "install", "--compile-bytecode", *versions, "-e", ".", *(f"--group={name}" for name in groups))
    if groups and "torch" in computer.versions():
        # With pip, which heeds a machine's own sources of wheels: torch's builds differ by gigabytes.
        python("-m", "pip", "install", "--quiet", "--no-compile", "--constraint", locked, "torch")
        python("-c", "import torch", PYTHONDONTWRITEBYTECODE="")  # Compiles only the part of it that is used.
    stamp.write_text(digest)


def fetch_weights() -> None:
    """Fetch the pretrained weights unless they are here. If that fails it says why, and the work goes on without."""
    subprocess.call([PYTHON, "-P", "-c", "from danqing.processing.installation.fetching import main; main()"])


def lock(names: list[str]) -> None:
    """Write the newest versions that have wheels for each kind of computer. With names, the others stay."""
    install_uv(KINDS["this_computer"]().lock.as_uri())
    renewed = [f"--upgrade-package={name}" for name in names] or ["--upgrade"]
    groups = ("test", "benchmarks", "installers", "weights", "torch")
    wanted = ["requirements.txt", *(f"--group={name}" for name in groups)]
    wheels = ("--only-binary=:all:", "--no-binary=spectral")  # This peer of the benchmarks is plain Python.
    for computer in KINDS["COMPUTERS"]:
        target = (f"--python-platform={computer.platforms[0]}", f"--python-version={computer.pythons[0]}")
        output = (f"--output-file={computer.lock}", "--no-header", "--no-annotate")  # These would name the index.
        options = (f"--python={PYTHON}", *wheels, *target, *output, *renewed)
        uv("pip", "compile", *wanted, *options, MACOSX_DEPLOYMENT_TARGET=computer.macos)
    if not names:
        QGIS_DAY.write_text(f"{datetime.now(UTC).date()}\n")


def build_zip(path: Path = ROOT / "dist" / "danqing.zip") -> Path:
    """The plugin, as QGIS's 'Install from ZIP' takes it."""
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in SHIPPED:
            for file in sorted([ROOT / name, *(ROOT / name).rglob("*")]):
                if file.is_file() and "__pycache__" not in file.parts:
                    archive.write(file, "danqing" / file.relative_to(ROOT))
    return path


def demo() -> None:
    """Run the README's commands."""
    prepare()
    folder = ROOT / "demo"
    folder.mkdir(exist_ok=True)
    for command in re.findall(r"^danqing (.+)", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE):
        python("-m", "danqing", *shlex.split(command), cwd=folder)
    print(f"The sheets colour.pdf, lines.pdf and condition.pdf are in {folder}")


def lint() -> None:
    """The checkers want a package folder that is named `danqing`, and the checkout may have any name."""
    named = ENVS / "named"
    named.mkdir(exist_ok=True)
    (named / "danqing").unlink(missing_ok=True)
    (named / "danqing").symlink_to(ROOT, target_is_directory=True)
    python("-m", "ruff", "check")
    python("-m", "ruff", "format", "--check")
    python("-m", "mypy", f"--config-file={ROOT / 'pyproject.toml'}", "-p", "danqing", cwd=named, MYPYPATH=str(named))
    options = f"{str(ROOT / 'pyproject.toml')!r}, no_cache=True, no_logo=True, is_debug_mode=True"
    python("-c", f"import importlinter.cli as c; raise SystemExit(c.lint_imports({options}))", cwd=named)
    python("-m", "bandit", "--quiet", "--recursive", *(name for name in SHIPPED if (ROOT / name).is_dir()))


def fetch_qgis() -> str:
    """The folder of QGIS from conda-forge, as it was on the locked day."""
    qgis = ENVS / f"qgis-{QGIS}"
    day = QGIS_DAY.read_text().strip()
    stamp = qgis / "fetched"
    if not stamp.exists() or stamp.read_text() != day:
        print(f"Fetching QGIS {QGIS} into", qgis, flush=True)
        python("-c", FETCH_QGIS, QGIS, qgis, day)
        stamp.write_text(day)
    return str(qgis)


def test(arguments: list[str]) -> None:
    """Lint, and run the tests with the conda environment that `DANQING_QGIS_PREFIX` names or with our own QGIS."""
    prepare("test", "installers", "weights")
    fetch_weights()
    if not arguments:
        lint()
    python(
        "-m",
        "pytest",
        "--confcutdir=tests",  # Or pytest imports the checkout itself, which fails under a name like danqing-main.
        *(arguments or ["--numprocesses=2", "--dist=loadgroup", "--no-loadscope-reorder"]),
        DANQING_QGIS_PREFIX=os.environ.get("DANQING_QGIS_PREFIX") or fetch_qgis(),
    )


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["demo"]:
            demo()
        case ["zip"]:
            print(build_zip())
        case ["docs"]:
            prepare()
            python("-m", "danqing.processing.framework.reference", ROOT / "docs" / "reference.md")
        case ["test", *rest]:
            test(rest)
        case ["lock", *rest]:
            lock(rest)
        case ["run", *rest]:
            prepare("benchmarks", "weights")
            fetch_weights()
            python(*rest, cwd=Path.cwd())
        case _:
            raise SystemExit(__doc__)
