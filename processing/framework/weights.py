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
"""The environment variable that names a folder of weights, which is then the only place where the tools look."""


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
ALL_WEIGHTS = (DINOV2,)


@cache
def _sha256(path: Path, _state: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_intact(path: Path, weights: Weights) -> bool:
    """Whether the file is exactly these weights. A process hashes it once, and again only if it has changed."""
    status = path.stat()
    state = (status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
    return status.st_size == weights.size and _sha256(path, state) == weights.sha256


def in_folder(folder: Path, weights: Weights) -> Path | None:
    """The file under the name that set-up saves it by, or else as it comes from the hub's site."""
    if (folder / weights.saved_name).is_file():
        return folder / weights.saved_name
    downloaded = folder / weights.file
    # Most networks' files have this one name, so one of another size is not ours.
    return downloaded if downloaded.is_file() and downloaded.stat().st_size == weights.size else None


def own_place(weights: Weights) -> Path | None:
    """Where set-up puts the file: in the named folder, or else in the hub's cache. None without the hub's client."""
    if named := os.environ.get(WEIGHTS_VARIABLE):
        folder = Path(named).expanduser()
        return in_folder(folder, weights) or folder / weights.saved_name
    if not find_spec("huggingface_hub"):
        return None
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = "--".join(["models", *weights.repository.split("/")])
    return Path(HF_HUB_CACHE, repository, "snapshots", weights.revision, weights.file)


def find_weights(weights: Weights) -> Path | None:
    """The file, checked by its hash, or None if it has not been fetched. This never uses the network."""
    path = own_place(weights)
    if path is None or not path.is_file():
        return None
    if not is_intact(path, weights):
        raise UserError(
            "The file {path} is damaged, or is not the weights of {name}. To replace it, run 'Set up Danqing' in QGIS, "
            "or: danqing set-up",
            path=path,
            name=weights.repository,
        )
    return path


def lacking(weights: Weights = DINOV2) -> str | None:
    """What is missing to run this network and how to get it, in the user's language. None if nothing is."""
    if not find_spec("torch") or own_place(weights) is None:
        return tr(
            "The pretrained network's libraries, such as torch, are not installed: in QGIS, run 'Set up Danqing' with "
            "the networks; elsewhere, run pip install 'danqing[networks]' and then danqing set-up."
        )
    if not find_weights(weights):
        return tr(
            "The pretrained network's weights have not been fetched: in QGIS, run 'Set up Danqing' with the networks; "
            "elsewhere, run danqing set-up. Both take a mirror or a folder as 'weights'."
        )
    return None
