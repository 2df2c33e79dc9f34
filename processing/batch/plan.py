"""What a batch will run on each image, after learning a model if the tool is one that learns."""

from pathlib import Path
from typing import Any, NamedTuple

from ..classify.model_file import model_arrays
from ..classify.survey_samples import learn
from ..framework.catalogue import all_tools
from ..framework.declaration import INPUTS, OUTPUTS, Kind, Tool
from ..framework.feedback import Feedback
from ..framework.files import existing
from ..framework.job import Job
from ..framework.messages import UserError
from ..vector.image_field import on_image
from ..vector.layers import read_layer
from .images import endings_of
from .ledger import Ledger, fingerprint
from .stamps import Stamp, stamp

_OF_THE_MACHINE = ("workers", "scheduler", "tile_size")
_OF_THE_MAP = (
    "extent",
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
        self.cancelled = False

    def progress(self, share: float, doing: str) -> None:
        try:
            self.batch.advance(self.shares[0] + share * (self.shares[1] - self.shares[0]), self.detail or doing)
        except Exception:
            self.cancelled = True  # By the user, so it is the batch that must stop, and not only this image.
            raise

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
    made_from: str = ""


def _fingerprint(tool: Tool, values: dict[str, Any], left_out: tuple[str, ...], ledger: Ledger) -> str:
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
                [
                    str(value).partition("|")[2],
                    stamp(existing(value.split("|")[0]) if "*" not in value else value, ledger),
                ]
                if parameter.kind in INPUTS
                else value
            )
    return fingerprint(tool.name, parts)


def _model_place(job: Job, tool: Tool, ledger: Ledger) -> Path:
    """A file that the batch did not write is a model to apply, and not a place for a new one."""
    if not job.model:
        return ledger.free_place("model", "model.danqing")
    if not ledger.receipts("model").may_write(path := Path(job.model).absolute()):
        raise UserError(
            "{path} exists, and {tool} would replace it with a new model. To use it, choose the tool apply_model.",
            path=path,
            tool=tool.name,
        )
    return path


def _model(
    job: Job, tool: Tool, values: dict[str, Any], images: dict[str, Path], stamps: dict[str, Stamp], ledger: Ledger
) -> Path:
    """A palette is kept when images are added, or the legend of all that is finished would change."""
    path, entry = _model_place(job, tool, ledger), ledger.entry("model")
    unheeded = ("mask",) if values["samples"] else ()  # A palette is found inside the mask.
    settings = _fingerprint(tool, values, _OF_THE_MACHINE + _OF_THE_MAP + unheeded, ledger)

    def made_from(used: list[str]) -> str:
        learnt_from = images if values["samples"] else used
        return fingerprint(settings, [stamps.get(name) for name in learnt_from], stamp(path, ledger))

    if path.exists() and entry.get("made_from") == made_from(entry.get("images", [])):
        job.notes += entry["notes"]
        return path
    job.stage("Learning", 0.05)
    learnt, report = job.scratch / path.name, job.scratch / "model.html"
    sources = learn(job, tool, values, list(images.values()), learnt, Within(job, (0.5, 1), noted=True))
    ledger.publish("model", {path: learnt, ledger.free_place("model", report.name): report})
    used = [name for name, image in images.items() if image in sources]
    ledger.record("model", made_from(used), images=used, notes=list(map(job.public, job.notes)))
    return path


def checked_plan(job: Job, images: dict[str, Path]) -> Plan:
    """A mistake in the parameters is refused here, once, and not for every image."""
    tool = all_tools()[job.values["tool"]]
    given = {name: value for name, value in job.values.items() if value is not None and name not in ("tool", "output")}
    outputs = {parameter.name for parameter in tool.parameters if parameter.kind in OUTPUTS}
    plan = Plan(tool, {name: value for name, value in given.items() if name not in outputs}, endings_of(tool, given))
    _with_defaults(plan)
    for source in filter(None, (job.mask, job.corrections)):
        layer = read_layer(source)
        if not any(on_image(layer, image).any() for image in images.values()):
            raise UserError("The field 'image' of {source} names none of the images.", source=source)
    if "model" in outputs and job.model:
        _model_place(job, tool, Ledger(job.output))
    return plan


def _with_defaults(plan: Plan) -> dict[str, Any]:
    return plan.tool.checked(plan.values | {name: f"x{ending}" for name, ending in plan.endings.items()})


def learnt_plan(job: Job, plan: Plan, images: dict[str, Path], stamps: dict[str, Stamp], ledger: Ledger) -> Plan:
    """With its fingerprint; and for a tool that learns, as `apply_model` with the model that it has learnt."""
    if any(parameter.name == "model" and parameter.kind in OUTPUTS for parameter in plan.tool.parameters):
        given = plan.values | {"model": _model(job, plan.tool, _with_defaults(plan), images, stamps, ledger)}
        tool = all_tools()["apply_model"]
        values = {parameter.name: given[parameter.name] for parameter in tool.parameters if parameter.name in given}
        plan = Plan(tool, values, plan.endings)
    return plan._replace(made_from=_fingerprint(plan.tool, _with_defaults(plan), _OF_THE_MACHINE, ledger))
