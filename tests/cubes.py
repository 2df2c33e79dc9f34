"""Small spectral scenes for the tests, made of the ColorChecker's spectra."""

from pathlib import Path

import numpy as np
import rasterio
import shapely
from danqing.algorithms.colour.colorimetry import science
from danqing.processing.framework.catalogue import all_tools
from danqing.processing.framework.workspace import Workspace
from danqing.processing.images.cube import open_cube
from scenes import on_map, write_layer, write_raster
from scipy import ndimage

colour = science()
NM = np.arange(400, 731, 10)
CHART = np.stack(
    [
        np.interp(NM, patch.wavelengths, patch.values)
        for patch in colour.SDS_COLOURCHECKERS["BabelColor Average"].values()
    ]
)
WEATHERING = np.array(["strong salt", "weak salt", "slight salt", "dust"])


def write_cube(path, values, wavelengths=NM, **options):
    with rasterio.open(write_raster(path, values, **options), "r+") as target:
        for band, wavelength in enumerate(wavelengths, 1):
            target.update_tags(band, wavelength=wavelength)
    return path


def read(path):
    with rasterio.open(path) as source:
        return source.read()


def write_envi(stem, values, header="", data=".raw", interleave="bsq", dtype="<f4", encoding="utf-8", ending=".hdr"):
    values.transpose({"bsq": (0, 1, 2), "bil": (1, 0, 2), "bip": (1, 2, 0)}[interleave]).astype(dtype).tofile(
        stem + data
    )
    bands, lines, samples = values.shape
    text = (
        f"ENVI\n{header}\nsamples = {samples}\nLines   ={lines}\nBANDS = {bands}\ninterleave = {interleave.upper()}\n"
    )
    text += f"data type = {4 if 'f' in dtype else 2}\n" + "byte order = 1\n" * (dtype[0] == ">")
    Path(stem + ending).write_bytes(text.replace("\n", "\r\n").encode(encoding))


def listed(values):
    return "{" + ",\n ".join(f"{value:g}" for value in values) + "}"


def chart_cube(patches=CHART):
    """The 24 patches, each 20 pixels wide."""
    return patches.T.reshape(-1, 4, 6).repeat(20, 1).repeat(20, 2).astype(np.float32)


def waves(rng, shape, grain):
    field = ndimage.gaussian_filter(rng.normal(size=shape), grain)
    return field / field.std()


def grotto(seed, shape=(160, 560)):
    """Reflectance of carved stone under salt and dust, its classes, and a layer of samples."""
    rng = np.random.default_rng(seed)
    truth = 3 - np.digitize(waves(rng, shape, 22), (-0.7, 0, 0.7))
    stone, salt, dust = (CHART[patch, :, None, None] for patch in (1, 18, 0))
    cover = np.array([0.6, 0.35, 0.15, 0])[truth] * (1 + 0.1 * waves(rng, shape, 1.5))
    light = np.exp(0.3 * waves(rng, shape, 4)) * 0.6
    cube = (np.where(truth == 3, dust, 0.7 * stone) * (1 - cover) + salt * cover) * light + rng.normal(
        0, 0.01, (len(NM), *shape)
    )
    inside = ndimage.minimum_filter(truth, 5) == ndimage.maximum_filter(truth, 5)
    rows, columns = np.unravel_index(
        np.concatenate([rng.choice(np.flatnonzero(inside & (truth == k)), 10) for k in range(4)]), shape
    )
    labels = truth[rows, columns]
    spots = on_map(shapely.box(columns - 1, rows - 1, columns + 2, rows + 2))
    return (
        cube.astype(np.float32),
        truth,
        write_layer(f"spots{seed}.gpkg", spots, name=WEATHERING[labels], **{"class": labels}),
    )


def seen(source, **values):
    """A raster as the tools understand it: true values that are NaN for no-data, and the cube that they came from."""
    tool = all_tools()["describe_raster"]
    options, workspace = tool.options(**tool.checked({"input": str(source), **values})), Workspace()
    with workspace.stack:
        cube = open_cube(options, workspace)
        found, valid = cube.read(cube.raster.area)
    return np.where(valid, found, np.nan), cube
