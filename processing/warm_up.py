"""Running every tool once on a small beam, so that compilation is paid at set-up and not in the first job."""

import tempfile
from pathlib import Path
from typing import Any

from .catalogue import all_tools
from .job import run


def warm_up() -> None:
    """Compile, printing the name of each tool as it is done."""
    with tempfile.TemporaryDirectory() as folder:
        photo, samples, classes, spare = (Path(folder, name) for name in ("beam.tif", "s.gpkg", "c.tif", "x.tif"))
        runs: list[tuple[str, dict[str, Any]]] = [
            ("demo_beam", {"output": photo, "samples": samples, "length": 0.5}),
            ("segment_painting", {"input": photo, "output": classes, "dxf": Path(folder, "c.dxf"), "min_area": 9}),
            ("vectorise", {"input": classes, "output": Path(folder, "v.gpkg"), "smoothing": 0}),
            ("superpixels", {"input": photo, "output": spare}),
            ("segment_painting", {"input": photo, "samples": samples, "output": spare, "method": "missa_svm"}),
            ("colour_difference", {"input": photo, "reference_lab": "50,0,0", "output": spare}),
            ("map_weathering", {"input": photo, "samples": samples, "output": spare, "method": "pca_rf"}),
        ]
        for name, values in runs:
            run(all_tools()[name], values)
            print(name, flush=True)
