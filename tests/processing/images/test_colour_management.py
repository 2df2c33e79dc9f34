"""The same colours give the same results, however a file encodes them."""

import struct
import zipfile
from pathlib import Path

import danqing
import geopandas as gpd
import imagecodecs
import numpy as np
import photographs as ph
import pytest
import rasterio
import rasterio.shutil
import shapely
from cubes import colour, read
from danqing.processing.classify.model_file import load_model
from danqing.processing.georeferencing.grid import AS_SHOWN
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scenes import NAMES, ROOT, band, on_map, refused, write_layer, write_raster


def through_vrt(path):
    rasterio.shutil.copy(path, "inner.vrt", driver="VRT")
    Path("outer.vrt").write_text(Path("inner.vrt").read_text().replace(f">{path}<", ">inner.vrt<"))
    return "outer.vrt"


def zipped(path):
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.write(path)
    return f"/vsizip/all.zip/{path}"


def tagged(path, space, dtype="u1"):
    def save(rgb):
        values, icc = ph.in_space(rgb, space, dtype), ph.profile(space)
        if path.endswith(".jp2"):
            return ph.jpeg_2000(path, values, icc)
        return ph.tiff(path, values, icc=icc) if path.endswith(".tif") else ph.pillow(path, values, icc_profile=icc)

    return save


def chromaticities(rgb):
    xy = np.array([0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06]) * 1e5
    chunks = {"gAMA": struct.pack(">I", 45471), "cHRM": xy.round().astype(">u4").tobytes()}
    return ph.png("p.png", ph.in_space(rgb, ph.ADOBE), **chunks)


def bits(rgb, count):
    return (np.moveaxis(rgb, 0, -1) * ((2**count - 1) / 255)).round().astype("u2")


def behind_a_preview(rgb):
    ph.tiff("p.tif", np.zeros((4, 4, 3), "u1"), subfiletype=1)
    return ph.lab_tiff("p.tif", ph.lab(ph.light(rgb)), "u2", append=True)


D65 = {"extratags": [(318, "2I", 2, (3127, 10000, 3290, 10000))]}
ENCODINGS = {
    "adobe tiff": tagged("p.tif", ph.ADOBE),
    "adobe jpeg": tagged("p.jpg", ph.ADOBE),
    "p3 png": tagged("p.png", ph.P3),
    "p3 webp": tagged("p.webp", ph.P3),
    "adobe jpeg 2000": tagged("p.jp2", ph.ADOBE),
    "prophoto": tagged("p.tif", ph.PROPHOTO, "u2"),
    "linear": tagged("p.tif", ph.LINEAR, "u2"),
    "linear floats": tagged("p.tif", ph.LINEAR, "f4"),
    "vrt": lambda rgb: through_vrt(tagged("p.tif", ph.PROPHOTO, "u2")(rgb)),
    "zipped webp": lambda rgb: zipped(tagged("p.webp", ph.P3)(rgb)),
    "table": lambda rgb: ph.tiff(
        "p.tif", np.moveaxis(rgb[[1, 2, 0]], 0, -1), icc=ph.table_profile(3, lambda nodes: nodes[:, [2, 0, 1]], 25)
    ),
    "exif": lambda rgb: ph.pillow("p.jpg", ph.in_space(rgb, ph.ADOBE), exif=ph.exif(adobe=True)),
    "gAMA": lambda rgb: ph.png("p.png", ph.in_space(rgb, ph.LINEAR, "u2"), gAMA=struct.pack(">I", 100000)),
    "cHRM": chromaticities,
    "sBIT scaled": lambda rgb: ph.png("p.png", bits(rgb, 10) << 6, sBIT=b"\n\n\n"),
    "sBIT unscaled": lambda rgb: ph.png("p.png", bits(rgb, 14), sBIT=b"\16\16\16"),
    "NBITS": lambda rgb: write_raster("p.tif", np.moveaxis(bits(rgb, 14), -1, 0), None, None, nbits=14),
    "MaxSampleValue": lambda rgb: ph.tiff("p.tif", bits(rgb, 10), extratags=[(281, "H", 3, (1023,) * 3)]),
    "lab 8": lambda rgb: ph.lab_tiff("p.tif", ph.lab(ph.light(rgb)), "u1"),
    "lab 16": lambda rgb: ph.lab_tiff("p.tif", ph.lab(ph.light(rgb)), "u2"),
    "lab d65": lambda rgb: ph.lab_tiff("p.tif", ph.lab(ph.light(rgb), ph.SRGB.whitepoint), "u2", **D65),
    "lab on the second page": behind_a_preview,
    "icclab": lambda rgb: ph.lab_tiff("p.tif", ph.lab(ph.light(rgb)), "u2", "icclab"),
    "cmyk 8": lambda rgb: ph.tiff("p.tif", ph.inks(rgb, "u1"), "separated"),
    "cmyk 16": lambda rgb: ph.tiff("p.tif", ph.inks(rgb, "u2"), "separated"),
    "press 8": lambda rgb: ph.tiff("p.tif", ph.inks(rgb, "u1", 1.3), "separated", ph.press()),
    "press 16": lambda rgb: ph.tiff("p.tif", ph.inks(rgb, "u2", 1.3), "separated", ph.press()),
    "press jpeg": lambda rgb: ph.pillow("p.jpg", ph.inks(rgb, "u1", 1.3), "CMYK", icc_profile=ph.press()),
}
GREYS = {
    "16 bits": lambda grey: ph.tiff("p.tif", grey * np.uint16(257), "minisblack"),
    "floats": lambda grey: ph.tiff("p.tif", grey / np.float32(255), "minisblack"),
    "white is zero": lambda grey: ph.tiff("p.tif", 255 - grey, "miniswhite"),
    "white is zero, 16 bits": lambda grey: ph.tiff("p.tif", (255 - grey) * np.uint16(257), "miniswhite"),
    "linear profile": lambda grey: ph.tiff(
        "p.tif", ph.in_space(grey[None].repeat(3, 0), ph.LINEAR, "u2")[..., 1], "minisblack", linear_grey()
    ),
    "rgb profile": lambda grey: ph.tiff(
        "p.tif", ph.in_space(grey[None].repeat(3, 0), ph.PROPHOTO, "u2")[..., 1], "minisblack", ph.profile(ph.PROPHOTO)
    ),
}
SOME = ("prophoto", "lab 16")
CORNERS = {"corners": [0, 0, 160, 0, 160, -120, 0, -120], "width": 0.16, "height": 0.12}


def linear_grey():
    return imagecodecs.cms_profile("gray", gamma=1.0)


@pytest.fixture
def rgb(small):
    return small.rgb[:, 60:180, 160:320]


def plain(values, path="plain.tif"):
    return write_raster(path, values, None, None)


def difference(first, second, **values):
    results = danqing.colour_difference(input=first, reference=second, output="d.tif", **{"align": False, **values})
    return results["mean_difference"]


@pytest.mark.parametrize("kind", ENCODINGS)
def test_every_encoding_gives_the_same_colours(kind, rgb):
    assert difference(ENCODINGS[kind](rgb), plain(rgb)) < 0.5
    assert np.quantile(band("d.tif"), 0.99) < 1.5


@pytest.mark.parametrize("kind", ["adobe jpeg", "exif", "linear floats", "NBITS", "lab 8", "cmyk 16", "press jpeg"])
def test_copies_keep_the_colours(kind, rgb):
    source = ENCODINGS[kind](rgb)
    shifted = {**CORNERS, "corners": np.add(CORNERS["corners"], 0.3).tolist()}
    for tool, values, most in ((danqing.rectify, shifted, 0.7), (danqing.denoise, {}, 1)):
        tool(input=source, output="copy.tif", **values)
        tool(input=plain(rgb), output="expected.tif", **values)
        assert difference("copy.tif", "expected.tif") < most


def test_a_copy_has_the_very_profile_and_values(rgb):
    icc, values = ph.profile(ph.PROPHOTO), ph.in_space(rgb, ph.PROPHOTO, "u2")
    danqing.rectify(input=ph.tiff("p.tif", values, icc=icc), output="r.tif", **CORNERS)
    assert icc in Path("r.tif").read_bytes()
    assert (read("r.tif") == np.moveaxis(values, -1, 0)).all()


@pytest.mark.parametrize("kind", GREYS)
def test_every_grey_gives_the_same_and_is_copied(kind, rgb):
    source = GREYS[kind](rgb[1])
    assert difference(source, plain(rgb[1])) < 0.05
    for tool, values in ((danqing.rectify, CORNERS), (danqing.denoise, {})):
        tool(input=source, output="copy.tif", **values)
        tool(input="plain.tif", output="expected.tif", **values)
        assert difference("copy.tif", "expected.tif") < 0.05


def test_grey_is_measured_at_its_own_depth():
    steps = np.arange(30000, 30100, dtype="u2")[None].repeat(4, 0)
    danqing.colour_difference(input=plain(steps), reference_lab="0,0,0", formula="76", output="d.tif")
    expected = colour.lightness(100 * colour.cctf_decoding(steps / 65535))
    assert band("d.tif") == pytest.approx(expected, abs=0.002)


def test_a_bilevel_picture_is_black_and_white():
    Image.fromarray(np.eye(8, dtype=bool)).save("p.png")
    danqing.denoise(input="p.png", output="copy.tif")
    danqing.rectify(input="p.png", output="r.tif", corners=[0, 0, 8, 0, 8, -8, 0, -8], width=1, height=1)
    for path in ("p.png", "r.tif"):
        danqing.colour_difference(input=path, reference_lab="0,0,0", formula="76", output="d.tif")
        assert band("d.tif") == pytest.approx(100 * np.eye(8), abs=0.01)


@settings(max_examples=8)
@given(st.tuples(*[st.integers(0, 65535)] * 3))
def test_colours_outside_srgb_are_not_clipped(stored):
    space = colour.RGB_COLOURSPACES["ProPhoto RGB"]
    xyz = colour.RGB_to_XYZ((np.array(stored) / 65535) ** 1.8, space, ph.SRGB.whitepoint, "Bradford")
    source = ph.tiff("p.tif", np.full((4, 4, 3), stored, "u2"), icc=ph.profile(ph.PROPHOTO))
    point = write_layer("s.gpkg", [shapely.Point(2, -2)], None)
    results = danqing.colour_difference(input=source, reference=point, output="d.tif")
    assert results["reference_lab"] == pytest.approx(colour.XYZ_to_Lab(xyz), abs=0.5)


@pytest.mark.parametrize("kind", SOME)
def test_every_tool_sees_the_same_picture(kind, small):
    source, same = ENCODINGS[kind](small.rgb), plain(small.rgb)
    samples = small.write_samples("s.gpkg", None, AS_SHOWN)
    for tool, values in (
        (danqing.segment_painting, {"samples": samples}),
        (danqing.apply_model, {"model": small.results["model"]}),
        (danqing.map_weathering, {"samples": samples, "model": "cube.danqing"}),
        (danqing.apply_model, {"model": "cube.danqing"}),
    ):
        tool(input=source, output="found.tif", **values)
        tool(input=same, output="expected.tif", **values)
        assert (band("found.tif") == band("expected.tif")).mean() > 0.98, tool
    for path, mosaic in ((source, "found.tif"), (same, "expected.tif")):
        danqing.superpixels(input=path, output="s.tif", mosaic=mosaic, step=8, compactness=10)
    assert np.median(np.abs(read("found.tif").astype(int) - read("expected.tif"))) <= 1
    danqing.export_cad(
        input=write_layer("a.gpkg", [shapely.box(0, -240, 420, 0)], None, name=["a"]), output="d.dxf", underlay=source
    )
    with Image.open("d_photo.jpg") as photo:
        assert np.abs(np.mean(photo, (0, 1)) - small.rgb.mean((1, 2))).max() < 1


def test_a_chart_in_a_wide_space_needs_no_correction():
    patches = colour.CCS_COLOURCHECKERS["BabelColor Average"]
    xyz = colour.xyY_to_XYZ(list(patches.data.values())).reshape(4, 6, 3).repeat(20, 0).repeat(20, 1)
    light = colour.XYZ_to_RGB(xyz, "ProPhoto RGB", patches.illuminant)
    source = ph.tiff("p.tif", ph.quantised(light ** (1 / 1.8), "u2"), icc=ph.profile(ph.PROPHOTO))
    outline = write_layer("s.gpkg", [shapely.box(0, -80, 120, 0)], None)
    results = danqing.calibrate_colour(input=source, samples=outline, output="o.tif")
    assert max(results["delta_e_before"], results["delta_e"]) < 0.8


def test_linear_counts_are_calibrated_as_they_are():
    for name, count in (("p.tif", 10_000), ("white.tif", 40_000)):
        ph.tiff(name, np.full((8, 8, 3), count, "u2"), icc=ph.profile(ph.LINEAR))
    danqing.calibrate_reflectance(input="p.tif", white="white.tif", white_reflectance=1, output="o.tif")
    assert read("o.tif") == pytest.approx(0.25)


def test_any_statement_of_srgb_changes_nothing(rgb):
    values, icc = np.moveaxis(rgb, 0, -1), imagecodecs.cms_profile("srgb")
    for path in (
        ph.tiff("p.tif", values, icc=icc),
        ph.png("srgb.png", values, sRGB=b"\0", gAMA=struct.pack(">I", 45455)),
        ph.png("gamma.png", values, gAMA=struct.pack(">I", 45455)),
    ):
        assert difference(path, plain(rgb)) < 1e-6


@pytest.mark.parametrize("damage", [lambda icc: icc[:200], lambda _: b"junk" * 50, lambda _: linear_grey()])
def test_a_damaged_profile_is_not_measured_but_can_be_mapped(damage, small):
    source = ph.tiff("p.tif", np.moveaxis(small.rgb, 0, -1), icc=damage(ph.profile(ph.ADOBE)))
    refused(
        danqing.colour_difference, "profile of p.tif is damaged", input=source, reference_lab="50,0,0", output="d.tif"
    )
    results = danqing.apply_model(input=source, model=small.results["model"], output="c.tif")
    assert (band("c.tif") == small.classes).all()
    assert "taken as sRGB" in " ".join(results["notes"])


@pytest.mark.parametrize("white", [(255, 255, 255), (0, 0, 0)])
def test_only_the_transparent_colour_is_masked(white):
    values = np.array([[white, (white[0], 0, 128), (9, 9, 9)]] * 2, "u1")
    source = ph.pillow("p.png", values, transparency=(white[0], 0, 128))
    danqing.colour_difference(input=source, reference_lab="50,0,0", output="d.tif")
    assert np.isnan(band("d.tif")).tolist() == [[False, True, False]] * 2


def dark_pair(rgb, share):
    """A dark picture of 16 bits, and the same with a white patch."""
    dark = (rgb * (257 * share)).round().astype("u2")
    patched = dark.copy()
    patched[:, :12, :12] = 65535
    return plain(dark, "dark.tif"), plain(patched, "patched.tif")


def test_a_dark_picture_is_not_brightened(rgb):
    dark, _ = dark_pair(rgb, 0.2)
    danqing.colour_difference(input=dark, reference_lab="0,0,0", formula="76", output="d.tif")
    expected = np.linalg.norm(ph.lab(ph.light(rgb * 0.2), ph.SRGB.whitepoint), axis=-1)
    assert band("d.tif") == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("share", [0.2, 0.05])
def test_two_dates_are_never_scaled_apart(share, rgb):
    dark, patched = dark_pair(rgb, share)
    for pair in ((dark, patched), (patched, dark)):
        difference(*pair)
        assert band("d.tif")[12:].max() < 1e-5
    danqing.rectify(input=patched, output="part.tif", corners=[20, -20, 60, -20, 60, -60, 20, -60], width=1, height=1)
    with rasterio.open("part.tif") as part:
        assert part.tags()["TIFFTAG_MAXSAMPLEVALUE"] == "65535"


def test_twelve_bits_beside_sixteen_keep_their_own_white(rgb):
    assert difference(ph.tiff("p.tif", bits(rgb, 12)), plain(rgb * np.uint16(257))) < 0.05


def test_an_earlier_model_maps_its_own_tagged_picture_as_it_did():
    stored = ROOT / "tests" / "stored" / "format_1"
    model = stored / "photo-auto.danqing"
    with np.load(stored / "maps.npz") as maps:
        photo, expected = maps["photo"], maps[model.stem]
    own = ph.tiff(load_model(str(model)).input.unconverted, np.moveaxis(photo, 0, -1), icc=ph.profile(ph.LINEAR))
    for source in (own, tagged("other.tif", ph.LINEAR, "u2")(photo)):
        danqing.apply_model(input=source, model=model, output="c.tif")
        assert (band("c.tif") == expected).mean() > 0.999


@pytest.mark.parametrize(("share", "order"), [(0.2, 1), (0.055, 1), (0.055, -1)])
def test_a_model_carries_between_dark_pictures(share, order, small, no_weights):
    first, second = dark_pair(small.rgb, share)[::order]
    small.segment(input=first, samples=small.write_samples("s.gpkg", None, AS_SHOWN), model="m.danqing")
    danqing.apply_model(input=second, model="m.danqing", output="c.tif")
    assert (band("classes.tif") == small.truth).mean() > 0.95
    assert (band("c.tif") == band("classes.tif"))[30:].mean() > 0.999


def test_a_batch_learns_from_pictures_in_any_encoding(small):
    Path("in").mkdir()
    plain(small.rgb, "in/a.tif")
    tagged("in/b.tif", ph.LINEAR, "u2")(small.rgb)
    images = np.where(small.labels % 2, "a.tif", "b.tif")
    samples = write_layer(
        "s.gpkg",
        on_map(small.clicks, AS_SHOWN),
        None,
        name=NAMES[small.labels],
        image=images,
        **{"class": small.labels},
    )
    danqing.batch(tool="segment_painting", input="in", output="out", samples=samples)
    for name in "ab":
        assert (band(f"out/{name}.tif") == small.truth).mean() > 0.96


def test_a_grey_model_takes_grey_that_is_saved_as_colour(small):
    grey = (25 * small.truth + 20 + small.rgb[0] % 5).astype("u1")
    small.segment(input=write_raster("g.tif", grey), model="m.danqing")
    danqing.apply_model(input=plain(grey[None].repeat(3, 0)), model="m.danqing", output="c.tif")
    assert (band("c.tif") == band("classes.tif")).all()


@pytest.mark.parametrize(("text", "encoding"), [("昆明独立坐标", "gbk"), ("Façade Église", "cp1252")])
@pytest.mark.parametrize("where", ["tiff", "aux.xml", "prj"])
def test_text_that_is_not_utf8(where, text, encoding, rgb):
    stand_in = "Q" * len(text.encode(encoding))
    crs = f'LOCAL_CS["{stand_in}",UNIT["metre",1]]'
    path, driver = {"tiff": ("p.tif", "GTiff"), "aux.xml": ("p.png", "PNG"), "prj": ("p.bil", "EHdr")}[where]
    with rasterio.open(write_raster(path, rgb, crs, driver=driver), "r+") as target:
        target.set_band_description(1, stand_in)
        target.update_tags(author=stand_in)
    for file in Path().glob("p.*"):
        file.write_bytes(file.read_bytes().replace(stand_in.encode(), text.encode(encoding)))
    results = danqing.colour_difference(
        input=path, reference_lab="50,0,0", output="d.tif", polygons="a.gpkg", formula="76"
    )
    expected = np.linalg.norm(ph.lab(ph.light(rgb), ph.SRGB.whitepoint) - (50, 0, 0), axis=-1)
    assert results["mean_difference"] == pytest.approx(expected.mean(), abs=0.05)
    assert gpd.read_file("a.gpkg").area.sum() == pytest.approx(0.16 * 0.12, rel=1e-3)
    with rasterio.open("d.tif") as made:
        assert text in made.crs.to_wkt()
