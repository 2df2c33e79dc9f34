"""What a batch will run on each image, after learning a model if the tool is one that learns."""

from pathlib import Path
from typing import Any, NamedTuple

from ..catalogue import all_tools
from ..declaration import INPUTS, OUTPUTS, Kind, Tool
from ..feedback import Feedback
from ..job import Job
from ..mapping.model_file import model_arrays
from ..messages import UserError
from ..reading.files import existing
from ..reading.layers import read_layer
from .images import endings_of, stamp
from .learning import learn
from .ledger import Ledger, fingerprint

_OF_THE_MACHINE = ("workers", "scheduler", "tile_size")
_OF_THE_MAP = (
    "extent",
    "mask",
    "corrections",
    "corrections_field",
    "smoothing",
    "min_area",
    "units",
    "local_origin",
    "hatches",
    "underlay",
)


class Within(Feedback):
    """A run inside a batch, which fills the `shares` of the batch's present stage between these two."""

    def __init__(self, batch: Job, shares: tuple[float, float], detail: str = "", noted: bool = False) -> None:
        self.batch, self.shares, self.detail, self.noted = batch, shares, detail, noted

    def progress(self, share: float, doing: str) -> None:
        self.batch.advance(self.shares[0] + share * (self.shares[1] - self.shares[0]), self.detail or doing)

    def note(self, text: str) -> None:
        if self.noted:
            self.batch.note("{cause}", cause=text)

    def scratch(self, folder: Path) -> None:
        self.batch.feedback.scratch(folder)


class Plan(NamedTuple):
    """A tool, its values but for the input and outputs, those outputs' endings, and the fingerprint of all that."""

    tool: Tool
    values: dict[str, Any]
    endings: dict[str, str]
    made_from: str


def _fingerprint(tool: Tool, values: dict[str, Any], left_out: tuple[str, ...]) -> str:
    """A model counts by what it holds, since the same one may have been learnt again."""
    parts: dict[str, Any] = {}
    for parameter in tool.parameters:
        name, value = parameter.name, values.get(parameter.name)
        if value is None or name in ("input", *left_out) or parameter.kind in OUTPUTS:
            continue
        if name == "model":
            with model_arrays(str(value)) as (header, _):
                parts[name] = [header["sha256"], header.get("legend"), header.get("pigments")]
        elif parameter.kind is Kind.LAYER:  # QGIS touches a GeoPackage just by opening it.
            parts[name] = [str((layer := read_layer(value)).crs), layer.to_wkb(hex=True).to_csv()]
        else:
            parts[name] = (
                [str(value).partition("|")[2], stamp(existing(value.split("|")[0]) if "*" not in value else value)]
                if parameter.kind in INPUTS
                else value
            )
    return fingerprint(tool.name, parts)


def _model(job: Job, tool: Tool, values: dict[str, Any], images: list[Path], ledger: Ledger) -> Path:
    """A palette is kept when images are added, or the legend of all that is finished would change."""
    path = Path(job.model or job.output / "model.danqing").absolute()
    settings, entry = _fingerprint(tool, values, _OF_THE_MACHINE + _OF_THE_MAP), ledger.entry("model")

    def made_from(used: list[Any]) -> str:
        return fingerprint(settings, [stamp(image) for image in (images if values["samples"] else used)], stamp(path))

    if entry and ledger.finished("model", made_from(entry["images"]), [path]):
        job.notes += entry["notes"]
        return path
    if job.model and path.exists() and entry.get("path") != str(path):
        raise UserError(
            "{path} exists, and {tool} would replace it with a new model. To use it, choose the tool apply_model.",
            path=path,
            tool=tool.name,
        )
    job.stage("Learning", 0.05)
    used = learn(job, tool, values, images, path, Within(job, (0.5, 1), noted=True))
    ledger.record("model", made_from(used), images=list(map(str, used)), path=str(path), notes=job.notes)
    return path


def plan_of(job: Job, images: list[Path], ledger: Ledger) -> Plan:
    """A mistake in the parameters is refused here, once, and not for every image."""
    tool = all_tools()[job.values["tool"]]
    given = {name: value for name, value in job.values.items() if value is not None and name not in ("tool", "output")}
    endings = endings_of(tool, given)
    outputs = {parameter.name for parameter in tool.parameters if parameter.kind in OUTPUTS}
    values = {name: value for name, value in given.items() if name not in outputs}
    checked = tool.checked(values | {name: f"x{ending}" for name, ending in endings.items()})
    if "model" in outputs:
        values["model"], tool = _model(job, tool, checked, images, ledger), all_tools()["apply_model"]
        values = {parameter.name: values[parameter.name] for parameter in tool.parameters if parameter.name in values}
        checked = tool.checked(values | {"output": "x.tif"})
    return Plan(tool, values, endings, _fingerprint(tool, checked, _OF_THE_MACHINE))
