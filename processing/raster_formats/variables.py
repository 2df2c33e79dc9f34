"""The arrays in HDF5, NetCDF, MATLAB and NumPy files. Nothing in them is ever unpickled."""

import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...algorithms.kernel import Array

Take = Callable[[Any], Array]
"""Reads the part of an array that an index names. It holds no file open, and can be sent to a cluster."""
_LONGEST_CHUNK = 512
"""A compressed chunk that reaches further across the picture would be unpacked again for every window."""


@dataclass(frozen=True)
class Variable:
    """An array of numbers in a file, with its axes in the order in which its maker saw them."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    take: Take
    dimensions: tuple[str, ...] = ()
    attributes: Mapping[str, Any] = field(default_factory=dict)
    """Its own, over those of the groups that it is in."""
    usual_band_axis: int | None = None
    for_windows: Callable[[Path, str], Take] | None = None
    """Given a scratch folder and the axes, a `take` that suits many small windows, where `take` itself does not."""

    @property
    def leaf(self) -> str:
        """The name without its groups."""
        return self.name.rpartition("/")[2]

    def values(self) -> Array:
        """All of a short list, as floats."""
        return np.ravel(self.take((slice(None),) * len(self.shape))).astype(float)

    def numbers(self, *names: str) -> list[float]:
        """Those in the attributes of these names."""
        text = ",".join(text_of(value) for name, value in self.attributes.items() if name in names)
        return [float(number) for number in re.findall(r"-?\d+\.?\d*(?:[eE][-+]?\d+)?", text)]


def text_of(attribute: Any) -> str:
    """An attribute as text, with commas between its items."""
    items = np.ravel(attribute).tolist()
    return ",".join(item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in items)


def _new_file(scratch: Path, suffix: str) -> Path:
    return Path(tempfile.mkdtemp(dir=scratch), f"array{suffix}")


def _take_npy(file: Path, index: Any) -> Array:
    return np.array(np.load(file, "r")[index])


def _npy(name: str, file: Path) -> Variable:
    array = np.load(file, "r")
    return Variable(name, array.shape, array.dtype, partial(_take_npy, file))


def _npz(file: Path, scratch: Path) -> Iterator[Variable]:
    with zipfile.ZipFile(file) as archive:
        for member in archive.namelist():
            unpacked = _new_file(scratch, ".npy")
            with archive.open(member) as source, unpacked.open("wb") as target:
                shutil.copyfileobj(source, target)
            try:
                yield _npy(member.removesuffix(".npy"), unpacked)
            except ValueError:  # Python objects, which only pickle could read.
                continue


def _saved(array: Array, scratch: Path, _: str) -> Take:
    file = _new_file(scratch, ".npy")
    np.save(file, array)
    return partial(_take_npy, file)


def _matlab_fields(fields: dict[str, Any], prefix: str = "") -> Iterator[Variable]:
    """The arrays of a workspace or a struct. Unmixing benchmarks keep a cube as bands by pixels, with its size."""
    sides = [fields.get(key) for key in ("nRow", "nCol")]
    picture = tuple(int(side) for side in sides if isinstance(side, int | float))
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _matlab_fields(value, f"{prefix}{name}/")
        elif isinstance(value, np.ndarray) and not name.startswith("__"):
            unfolded = len(picture) == value.ndim == 2 and value.shape[1] == picture[0] * picture[1]
            array = value.T.reshape((*picture, -1), order="F") if unfolded else value
            yield Variable(
                prefix + name,
                array.shape,
                array.dtype,
                array.__getitem__,
                ("y", "x", "band") if unfolded else (),
                usual_band_axis=2,
                for_windows=partial(_saved, array),
            )


def _matlab(file: Path) -> Iterator[Variable]:
    """Before version 7.3 a variable is one compressed stream, which can only be read whole."""
    from scipy.io import loadmat

    with file.open("rb") as stream:
        yield from _matlab_fields(loadmat(stream, simplify_cells=True))


def _take_netcdf(file: Path, name: str, index: Any) -> Array:
    from scipy.io import netcdf_file

    with netcdf_file(file) as source:
        return np.array(source.variables[name].data[index])


def _classic_netcdf(file: Path) -> list[Variable]:
    from scipy.io import netcdf_file

    with file.open("rb") as stream, netcdf_file(stream, mmap=True) as source:
        return [
            Variable(
                name,
                variable.shape,
                variable.data.dtype,
                partial(_take_netcdf, file, name),
                variable.dimensions,
                source._attributes | variable._attributes,  # SciPy has no other way to list them.
            )
            for name, variable in source.variables.items()
        ]


def _take_hdf5(file: Path, name: str, matlab: bool, index: Any) -> Array:
    """MATLAB stores its axes last first."""
    import h5py

    with h5py.File(file, locking=False) as source:
        if matlab:
            return np.asarray(source[name][index[::-1]]).T
        return np.asarray(source[name][index])


def _unpacked_hdf5(file: Path, name: str, matlab: bool, scratch: Path, axes: str) -> Take:
    import h5py

    with h5py.File(file, locking=False) as source:
        packed = source[name]
        sides = zip(packed.chunks[::-1] if matlab else packed.chunks, axes, strict=True)
        if max(side for side, axis in sides if axis in "yx") <= _LONGEST_CHUNK:
            return partial(_take_hdf5, file, name, matlab)
        copy = _new_file(scratch, ".h5")
        with h5py.File(copy, "w", locking=False) as target:
            plain = target.create_dataset("array", packed.shape, packed.dtype, chunks=packed.chunks)
            for chunk in packed.iter_chunks():
                plain[chunk] = packed[chunk]
    return partial(_take_hdf5, copy, "array", matlab)


def _hdf5_variable(file: Path, name: str, dataset: Any) -> Variable:
    matlab = "MATLAB_class" in dataset.attrs
    holders = [dataset]
    while holders[0].name != "/":
        holders.insert(0, holders[0].parent)
    scales = [[scale.name.rpartition("/")[2] for scale in axis.values()] for axis in dataset.dims]
    return Variable(
        name,
        dataset.shape[::-1] if matlab else dataset.shape,
        dataset.dtype,
        partial(_take_hdf5, file, name, matlab),
        tuple(names[0] if names else axis.label for axis, names in zip(dataset.dims, scales, strict=True)),
        {key: holder.attrs[key] for holder in holders for key in holder.attrs if not key.endswith("_LIST")},
        2 if matlab else None,
        partial(_unpacked_hdf5, file, name, matlab) if dataset.compression else None,
    )


def _hdf5(file: Path) -> Iterator[Variable]:
    import h5py

    with h5py.File(file, locking=False) as source:
        names: list[str] = []
        source.visit(names.append)
        for name in names:
            item = source[name]
            if isinstance(item, h5py.Dataset) and item.shape is not None and "#" not in name:  # MATLAB's own.
                yield _hdf5_variable(file, name, item)


def variables_of(file: Path, scratch: Path) -> list[Variable]:
    """Those of a file. Its first bytes tell the format, since `.mat` and `.nc` each stand for two."""
    file = file.absolute()
    with file.open("rb") as stream:
        start = stream.read(516)
    if start.startswith(b"\x93NUMPY"):
        return [_npy(file.stem, file)]
    if start.startswith(b"PK"):
        return list(_npz(file, scratch))
    if start.startswith(b"CDF"):
        return _classic_netcdf(file)
    if file.suffix.lower() == ".mat" and b"\x89HDF" not in (start[:4], start[512:]):
        return list(_matlab(file))
    return list(_hdf5(file))
