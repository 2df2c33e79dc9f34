"""What the benchmarks share: the yardstick's scenes and scorer, and a clock for whole processes."""

import importlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parent.parent
YARDSTICK = Path(os.environ.get("DANQING_YARDSTICK", ROOT.parent / "shared" / "yardstick"))
DATA = YARDSTICK.parent / "data"
WORK = Path(tempfile.gettempdir(), "danqing-benchmarks")
DANQING = (sys.executable, "-m", "danqing")
PALETTES = {
    "faded": "3c466e 788096 466454 80927e 8c4c3c b09260 c8c2b4 34302e",
    "vivid": "78286e be82b4 966e1e d2be6e 1e7896 dc6e28 ebebe6 141832",
    "dark": "283c5a 506482 2d5546 5a7d69 783228 96783c aaa59b 232123",
}

sys.path.append(str(YARDSTICK))


def __getattr__(name: str) -> ModuleType:
    """The yardstick's `score`, imported when asked for, since the timings run without the yardstick."""
    if name != "score":
        raise AttributeError(name)
    return importlib.import_module(name)


def scene(seed: int, width: int = 2000, height: int = 1000, palette: str = "") -> Path:
    """The folder of one of the yardstick's beams, in its own paints or in one of `PALETTES`."""
    folder = WORK / f"beam-{seed}-{width}x{height}{palette}"
    if not (folder / "samples.gpkg").exists():
        colours = [tuple(bytes.fromhex(colour)) for colour in PALETTES.get(palette, "").split()]
        paints = f"b.PAINTS.update((c, (b.PAINTS[c][0], rgb)) for c, rgb in enumerate({colours}, 1))"
        code = f"import beam_scene as b; {paints}; b.write_scene(b.Path({str(folder)!r}), {seed}, {width}, {height})"
        subprocess.run([sys.executable, "-B", "-c", code], cwd=YARDSTICK, check=True)
    return folder


def spectral_scene(kind: str, seed: int, **options: int) -> Path:
    """The folder of one of the yardstick's murals, grottoes, ladders or Indian Pines splits."""
    folder = WORK / "-".join(map(str, (kind, seed, *options.values())))
    if not (folder / "made").exists():
        given = (f"--{name}={value}" for name, value in {"seed": seed, **options}.items())
        timed(sys.executable, "-B", YARDSTICK / "spectral_scenes.py", kind, folder, *given)
        (folder / "made").touch()
    return folder


def ours(tool: str, **values: object) -> tuple[str, ...]:
    """The command of a tool."""
    return *DANQING, tool.replace("_", "-"), *(f"--{name.replace('_', '-')}={value}" for name, value in values.items())


def run_chosen(*parts: Callable[[], None]) -> None:
    """Run the parts that the command line names, or all."""
    WORK.mkdir(exist_ok=True)
    for part in parts:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()


def timed(*command: object, repeats: int = 1) -> tuple[float, float]:
    """The median seconds and the peak gigabytes of a command. GNU time starts it, so none of our memory counts."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(["time", "-f", "%M", *map(str, command)], check=True, capture_output=True, text=True)
        seconds.append(time.perf_counter() - start)
    return sorted(seconds)[repeats // 2], int(done.stderr.split()[-1]) / 1e6


def heading(*names: str) -> None:
    """Begin a Markdown table."""
    print()
    row(names)
    row(["---"] * len(names))


def row(cells: Iterable[object]) -> None:
    """One row of it."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
