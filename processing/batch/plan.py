"""What a batch will run on each image, after learning a model if the tool is one that learns."""

from pathlib import Path
from typing import Any, NamedTuple

from dask.base import tokenize

from ..classify.model_file import model_arrays
from ..framework.catalogue import all_tools
from ..framework.declaration import INPUTS, OUTPUTS, InMemory, Kind, Parameter, Tool
from ..framework.files import existing
from ..framework.job import Job
from ..framework.messages import UserError, tr
from ..framework.options import DrawingOptions
from ..framework.running import run
from ..vector.image_field import on_image
from ..vector.layers import read_layer
from ..vector.legend_files import legend_path
from .images import endings_of
from .ledger import Ledger, fingerprint
from .stamps import Stamp, stamp
from .within import Within

_OF_THE_MACHINE = ("workers", "scheduler", "tile_size")
_OF_THE_MAP = (
    "extent",
    "corrections",
    "corrections_field",
    "smoothing",
    "min_area",
    "smallest",
    "regularise",
    "lines",
    *(parameter.name for parameter in DrawingOptions.declared()),
)


class Plan(NamedTuple):
    """A tool, its values but for the input and outputs, those outputs' endings, and the fingerprint of all that."""

    tool: Tool
    values: dict[str, Any]
    endings: dict[str, str]
    model: Path | None = None
    """Where the user wants the model of a tool that learns."""
    made_from: str = ""

    def with_defaults(self) -> dict[str, Any]:
        """All the values, checked."""
        return self.tool.checked(self.values | {name: f"x{ending}" for name, ending in self.endings.items()})


def _essence(parameter: Parameter, value: Any, ledger: Ledger) -> Any:
    """Files count by what they hold: QGIS touches a GeoPackage by opening it, and a model may be learnt again."""
    if parameter.name == "model":
        with model_arrays(value) as (header, _):
            return [header["sha256"], header.get("legend"), header.get("pigments")]
    if parameter.kind is Kind.LAYER:
        layer = read_layer(value)
        return [str(layer.crs), layer.to_wkb(hex=True).to_csv()]
    if isinstance(value, InMemory):
        return tokenize(value.data)
    if parameter.kind is Kind.LEGEND:
        value = str(legend_path(value))
    if parameter.kind in INPUTS:
        path, _, options = value.partition("|")
        return [options, stamp(path if "*" in path else existing(path), ledger)]
    return value


def _fingerprint(plan: Plan, left_out: tuple[str, ...], ledger: Ledger) -> str:
    values = plan.with_defaults()
    heeded = (one for one in plan.tool.parameters if one.name not in ("input", *left_out) and one.kind not in OUTPUTS)
    parts = {one.name: _essence(one, values[one.name], ledger) for one in heeded if values[one.name] is not None}
    return fingerprint(plan.tool.name, parts)


def _model_place(plan: Plan, ledger: Ledger) -> Path:
    """A file that the batch did not write is a model to apply, and not a place for a new one."""
    if not plan.model:
        return ledger.free_place("model", "model.danqing")
    if not ledger.receipts("model").may_write(plan.model):
        raise UserError(
            "{path} exists, and {tool} would replace it with a new model. To use it, choose the tool apply_model.",
            path=plan.model,
            tool=plan.tool.name,
        )
    return plan.model


def _train(job: Job, plan: Plan, images: list[Path], folder: Path) -> list[Path]:
    """Write `model.danqing` and `model.html` in a folder. Gives the images that were learnt from."""
    outputs = {"model": folder / "model.danqing", "report": folder / "model.html", "output": folder / "unused.tif"}
    values = {name: value for name, value in plan.values.items() if name not in _unheeded(plan)}
    results = run(
        plan.tool,
        values | outputs | {"input": images[0]},
        Within(job.progress, (0, 1), noted=True),
        list(map(str, images)),
        title=tr("Model"),
        receipts=str(folder),
    )
    return list(map(Path, results["learnt_from"]))


def _unheeded(plan: Plan) -> tuple[str, ...]:
    """The parameters that training does without. Only a palette is found inside the mask."""
    return (*_OF_THE_MACHINE, *_OF_THE_MAP, *["mask"] * ("samples" in plan.values))


def _model(job: Job, plan: Plan, images: dict[str, Path], stamps: dict[str, Stamp], ledger: Ledger) -> Path:
    """A palette is kept when images are added, or the legend of all that is finished would change."""
    path, entry = _model_place(plan, ledger), ledger.entry("model")
    settings = _fingerprint(plan, _unheeded(plan), ledger)

    def made_from(used: list[str]) -> str:
        learnt_from = images if "samples" in plan.values else used
        return fingerprint(settings, [stamps.get(name) for name in learnt_from], stamp(path, ledger))

    if path.exists() and entry.get("made_from") == made_from(entry.get("images", [])):
        job.progress.notes += entry["notes"]
        return path
    job.progress.stage("Learning", 0.05)
    scratch = job.workspace.scratch
    sources = _train(job, plan, list(images.values()), scratch)
    report = ledger.free_place("model", "model.html")
    ledger.publish("model", {path: scratch / "model.danqing", report: scratch / "model.html"})
    used = [name for name, image in images.items() if image in sources]
    ledger.record("model", made_from(used), images=used, notes=job.origin.notes)
    return path


def checked_plan(tool: Tool, given: dict[str, Any], images: dict[str, Path], ledger: Ledger) -> Plan:
    """A mistake in the `given` parameters is refused here, once, and not for every image."""
    outputs = {parameter.name for parameter in tool.parameters if parameter.kind in OUTPUTS}
    values = {name: value for name, value in given.items() if name not in outputs}
    model = Path(given["model"]).absolute() if tool.train and "model" in given else None
    plan = Plan(tool, values, endings_of(tool, given), model)
    plan.with_defaults()
    for source in filter(None, (given.get("mask"), given.get("corrections"))):
        layer = read_layer(source)
        if not any(on_image(layer, image).any() for image in images.values()):
            raise UserError("The field 'image' of {source} names none of the images.", source=source)
    if model:
        _model_place(plan, ledger)
    return plan


def learnt_plan(job: Job, plan: Plan, images: dict[str, Path], stamps: dict[str, Stamp], ledger: Ledger) -> Plan:
    """With its fingerprint; and for a tool that learns, as `apply_model` with the model that it has learnt."""
    if plan.tool.train:
        given = plan.values | {"model": _model(job, plan, images, stamps, ledger)}
        given.pop("samples", None)  # The model has learnt them, and would take them for extra ones.
        tool = all_tools()["apply_model"]
        values = {parameter.name: given[parameter.name] for parameter in tool.parameters if parameter.name in given}
        plan = Plan(tool, values, plan.endings)
    return plan._replace(made_from=_fingerprint(plan, _OF_THE_MACHINE, ledger))
