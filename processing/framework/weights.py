"""The pretrained networks' weights: which there are, and where they lie. Only set-up fetches them."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from .messages import UserError, tr

WEIGHTS_VARIABLE = "DANQING_WEIGHTS"
"""The environment variable that names a folder, which is then the only place where the tools look, or a mirror."""
SOURCE_VARIABLE, SAVE_VARIABLE = "DANQING_WEIGHTS_FROM", "DANQING_WEIGHTS_TO"
"""How the plugin tells the process that fetches where from, and where to save for another computer."""


class LackingNetworkError(UserError):
    """A tool cannot work without a pretrained network, and torch or the weights are missing. Set-up mends it."""


@dataclass(frozen=True)
class Weights:
    """One safetensors file of a `repository` on the Hugging Face hub, as it was at `revision`. `size` is in bytes."""

    repository: str
    revision: str
    size: int
    sha256: str
    file: str = "model.safetensors"

    @property
    def saved_name(self) -> str:
        """The file's name in a folder, where those of several networks lie side by side."""
        return f"{self.repository.rpartition('/')[2]}.safetensors"


DINOV2 = Weights(
    "facebook/dinov2-with-registers-small",
    "0d9846e56b43a21fa46d7f3f5070f0506a5795a9",
    88_256_200,
    "78e7f952c5af83cf6da38f08ff52b062bbe00c1adf39c4c7e0361969f27abae7",
)
SAM2 = Weights(
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    155_908_064,
    "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
)
ALL_WEIGHTS = (DINOV2, SAM2)


@cache
def _sha256(path: Path, _state: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_intact(path: Path, weights: Weights) -> bool:
    """Whether the file is exactly these weights. A process hashes it once, and again only if it has changed."""
    status = path.stat()
    state = (status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
    return status.st_size == weights.size and _sha256(path, state) == weights.sha256


def is_address(source: str) -> bool:
    """Whether this names a mirror, and not a folder or a file."""
    return source.lower().startswith(("http://", "https://"))


def in_folder(folder: Path, weights: Weights) -> Path | None:
    """The file with set-up's name for it, or with the hub's. Or the named file, unless that is another network's."""
    if folder.is_file():
        others = {other.size for other in ALL_WEIGHTS} - {weights.size}
        return None if folder.stat().st_size in others else folder
    if (folder / weights.saved_name).is_file():
        return folder / weights.saved_name
    downloaded = folder / weights.file
    # Most networks' files have this one name, so one of another size is not ours.
    return downloaded if downloaded.is_file() and downloaded.stat().st_size == weights.size else None


def _named_path() -> Path | None:
    named = os.environ.get(WEIGHTS_VARIABLE, "")
    return Path(named).expanduser() if named and not is_address(named) else None


def own_place(weights: Weights) -> Path | None:
    """Where set-up puts the file: in the named folder, or else in the hub's cache. None without the hub's client."""
    if named := _named_path():
        return (named.parent if named.is_file() else named) / weights.saved_name
    if not find_spec("huggingface_hub"):
        return None
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = "--".join(["models", *weights.repository.split("/")])
    return Path(HF_HUB_CACHE, repository, "snapshots", weights.revision, weights.file)


def present_file(weights: Weights) -> Path | None:
    """The file that stands for these weights, unchecked. Set-up's comes before one that the user put there."""
    place, named = own_place(weights), _named_path()
    if place and place.is_file():
        return place
    return in_folder(named, weights) if named else None


def find_weights(weights: Weights) -> Path | None:
    """The file, checked by its hash, or None if it has not been fetched. This never uses the network."""
    path = present_file(weights)
    if path and not is_intact(path, weights):
        raise UserError(
            "The file {path} is damaged, or is not the weights of {name}. To replace it, run 'Set up Danqing' in QGIS, "
            "or: danqing set-up",
            path=path,
            name=weights.repository,
        )
    return path


def no_libraries() -> str:
    """How to get torch and the hub's client, in the user's language."""
    return tr(
        "The pretrained network needs torch and huggingface_hub, which are not both installed: in QGIS, run 'Set up "
        "Danqing' with the networks; elsewhere, run pip install 'danqing[networks]' and then danqing set-up."
    )


def lacking(weights: Weights = DINOV2) -> str | None:
    """What is missing to run this network and how to get it, in the user's language. None if nothing is."""
    if not find_spec("torch") or own_place(weights) is None:
        return no_libraries()
    if not find_weights(weights):
        return tr(
            "The pretrained network's weights have not been fetched: in QGIS, run 'Set up Danqing' with the networks; "
            "elsewhere, run danqing set-up. Both take a mirror or a folder as 'weights'."
        )
    return None


def needed_weights(weights: Weights) -> Path:
    """The file, for a tool that cannot work without this network."""
    path = None if (missing := lacking(weights)) else find_weights(weights)
    if not path:
        raise LackingNetworkError("{cause}", cause=missing)
    return path
