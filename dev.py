"""The project's commands. Each installs what it needs under `.envs`, and wants only Python 3.11 or later.

python dev.py demo              map a demo beam into demo/
python dev.py zip               build the QGIS plugin as dist/danqing.zip
python dev.py test [PYTEST...]  run the linters and the tests, in real QGIS too
python dev.py docs              write docs/reference.md from the declarations
python dev.py run ARGS...       run Python with the project and the benchmarks' peers installed
"""

import hashlib
import os
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVS = ROOT / ".envs"
PYTHON = ENVS / "python" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
QGIS = os.environ.get("DANQING_TEST_QGIS", "3.44")
TORCH = "torch==2.13.0"
SHIPPED = (
    "__init__.py",
    "metadata.txt",
    "requirements.txt",
    "LICENSE",
    "README.md",
    "algorithms",
    "processing",
    "qgis_plugin",
)
FETCH_QGIS = """
import asyncio, sys, rattler
async def main():
    wanted = [f"qgis={sys.argv[1]}", "libopenblas"]
    found = await rattler.solve(["conda-forge"], wanted, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(found, sys.argv[2], show_progress=False)
asyncio.run(main())
"""


def python(*arguments: str | Path, cwd: Path = ROOT, **variables: str) -> None:
    """Run the environment's Python, and stop if it fails."""
    if status := subprocess.call([PYTHON, *arguments], cwd=cwd, env={**os.environ, **variables}):
        raise SystemExit(status)


def prepare(*groups: str) -> None:
    """Install the project, and these groups of `pyproject.toml`, unless they are installed already."""
    needs = (
        b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.txt"))
        + repr((groups, ROOT)).encode()
    )
    stamp = ENVS / "python" / f"has-{hashlib.sha256(needs).hexdigest()[:12]}"
    if not stamp.exists():
        print("Installing the libraries into", ENVS / "python", flush=True)
        if not PYTHON.exists():
            venv.create(ENVS / "python", with_pip=True)
        python("-m", "pip", "install", "--quiet", "uv")
        python(
            "-m",
            "uv",
            "pip",
            "install",
            "--quiet",
            "--compile-bytecode",
            "-e",
            ".",
            *(f"--group={name}" for name in groups),
            UV_SYSTEM_CERTS="1",
        )
        if groups:  # With pip, which heeds a machine's own sources of wheels: torch's builds differ by gigabytes.
            python("-m", "pip", "install", "--quiet", "--no-compile", TORCH)
        stamp.touch()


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
    """Draw a beam, and run the whole job on it."""
    prepare()
    folder = ROOT / "demo"
    folder.mkdir(exist_ok=True)
    python("-m", "danqing", "demo-beam", "--output=beam.tif", "--samples=samples.gpkg", cwd=folder)
    outputs = (
        "--output=classes.tif",
        "--polygons=polygons.gpkg",
        "--dxf=beam.dxf",
        "--areas=areas.csv",
        "--report=report.html",
    )
    python("-m", "danqing", "segment-painting", "--input=beam.tif", "--samples=samples.gpkg", *outputs, cwd=folder)
    print(f"\nThe results are in {folder}. Open report.html first.")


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


def test(arguments: list[str]) -> None:
    """Lint, fetch QGIS from conda-forge, and run the tests."""
    prepare("test")
    if not arguments:
        lint()
    qgis = ENVS / f"qgis-{QGIS}"
    if not (qgis / "fetched").exists():
        print(f"Fetching QGIS {QGIS} into", qgis, flush=True)
        python("-c", FETCH_QGIS, QGIS, qgis)
        (qgis / "fetched").touch()
    python(
        "-m",
        "pytest",
        *(arguments or ["--numprocesses=2", "--dist=loadgroup", "--no-loadscope-reorder"]),
        DANQING_QGIS_PREFIX=str(qgis),
    )


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["demo"]:
            demo()
        case ["zip"]:
            print(build_zip())
        case ["docs"]:
            prepare()
            python("-m", "danqing.processing.reference", ROOT / "docs" / "reference.md")
        case ["test", *rest]:
            test(rest)
        case ["run", *rest]:
            prepare("benchmarks")
            python(*rest, cwd=Path.cwd())
        case _:
            raise SystemExit(__doc__)
