"""One picture's colours, saved in many ways. They are computed by colour-science, and not by the code under test."""

import struct
import zlib
from itertools import product
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from cubes import colour
from PIL import Image

SRGB, D50 = colour.RGB_COLOURSPACES["sRGB"], np.array([0.3457, 0.3585])
ADOBE, P3, PROPHOTO, LINEAR = (
    ("Adobe RGB (1998)", 563 / 256),
    ("Display P3", 2.4),
    ("ProPhoto RGB", 1.8),
    ("sRGB", 1),
)


def light(rgb):
    """Linear sRGB (rows, columns, 3) of bytes (3, rows, columns)."""
    return colour.cctf_decoding(np.moveaxis(rgb, 0, -1) / 255)


def quantised(fractions, dtype):
    return (
        fractions.astype(dtype) if dtype == "f4" else (fractions.clip(0, 1) * np.iinfo(dtype).max).round().astype(dtype)
    )


def in_space(rgb, space, dtype="u1"):
    matrix = colour.matrix_RGB_to_RGB(SRGB, colour.RGB_COLOURSPACES[space[0]], "Bradford")
    return quantised((light(rgb) @ matrix.T).clip(0) ** (1 / space[1]), dtype)


def profile(space):
    known = colour.RGB_COLOURSPACES[space[0]]
    primaries = np.c_[known.primaries, np.ones(3)].ravel().tolist()
    return imagecodecs.cms_profile("rgb", whitepoint=[*known.whitepoint, 1], primaries=primaries, gamma=space[1])


def lab(linear, white=D50):
    return colour.XYZ_to_Lab(colour.RGB_to_XYZ(linear, SRGB, white, "Bradford"), white)


def table_profile(channels, srgb_of, steps):
    """An input profile whose one table takes device values to the Lab of the sRGB that `srgb_of` gives for them."""
    nodes = np.array(list(product(np.linspace(0, 1, steps), repeat=channels)))
    table = (lab(colour.cctf_decoding(srgb_of(nodes))) + np.array([0, 128, 128])) * (652.8, 256, 256)
    tag = b"mft2" + struct.pack(">4x3Bx9i2H", channels, 3, steps, *(np.eye(3, dtype=int).ravel() << 16), 2, 2)
    tag += b"\0\0\xff\xff" * channels + table.round().astype(">u2").tobytes() + b"\0\0\xff\xff" * 3
    space = b"CMYK" if channels == 4 else b"RGB "
    header = struct.pack(">I4xI4s4s4s12x4s", 144 + len(tag), 0x02100000, b"scnr", space, b"Lab ", b"acsp")
    header = header.ljust(68, b"\0") + struct.pack(">3i", 63190, 65536, 54061)
    return header.ljust(128, b"\0") + struct.pack(">I4s2I", 1, b"A2B0", 144, len(tag)) + tag


def tiff(path, values, photometric="rgb", icc=None, **options):
    tifffile.imwrite(path, values, photometric=photometric, iccprofile=icc, **options)
    return path


def pillow(path, values, mode=None, **options):
    image = Image.frombytes(mode, values.shape[1::-1], values.tobytes()) if mode else Image.fromarray(values)
    image.save(path, **({"quality": 100, "subsampling": 0, "lossless": True, "keep_rgb": mode is None} | options))
    return path


def png(path, values, **chunks):
    data = imagecodecs.png_encode(np.ascontiguousarray(values))
    named = [name.encode() + body for name, body in chunks.items()]
    added = b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in named
    )
    Path(path).write_bytes(data[:33] + added + data[33:])
    return path


def jpeg_2000(path, values, icc):
    data = Path(pillow(path, values)).read_bytes()
    head, box = data.index(b"jp2h") - 4, data.index(b"colr") - 4
    size, new = struct.unpack_from(">I", data, head)[0], struct.pack(">I4s3B", 11 + len(icc), b"colr", 2, 0, 0) + icc
    Path(path).write_bytes(
        data[:head] + struct.pack(">I", size - 15 + len(new)) + data[head + 4 : box] + new + data[box + 15 :]
    )
    return path


def lab_tiff(path, values, dtype, photometric="cielab", **options):
    step = 256 ** (np.dtype(dtype).itemsize - 1)
    signed = photometric == "cielab"
    stored = values * ((256 * step - 1 if signed else 255 * step) / 100, step, step)
    stored[..., 1:] += 0 if signed else 128 * step
    return tiff(path, stored.round().astype(int).astype(dtype), photometric, **options)


def inks(rgb, dtype, power=1):
    """With half of the grey as black. Each ink lets through a `power` of what it leaves bare."""
    srgb = (np.moveaxis(rgb, 0, -1) / 255) ** (1 / power)
    black = (1 - srgb.max(-1, keepdims=True)) / 2
    return quantised(np.concatenate([1 - srgb / (1 - black), black], -1), dtype)


def press():
    return table_profile(4, lambda nodes: ((1 - nodes[:, :3]) * (1 - nodes[:, 3:])) ** 1.3, 13)


def exif(orientation=1, adobe=False):
    tags = Image.Exif()
    tags[274] = orientation
    if adobe:
        tags.get_ifd(0x8769).update({0xA001: 65535, 0xA005: {1: "R03"}})
    return tags
