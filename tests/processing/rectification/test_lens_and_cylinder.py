"""Rectifying through a lens and round a cylinder, against simulated cameras."""

from dataclasses import replace
from pathlib import Path

import danqing
import ezdxf
import ezdxf.path
import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from PIL import Image
from pinhole import Camera, lattice, write_points
from rasterio import features
from scenes import band, hatches, refused, write_layer, write_raster

WIDE = Camera(barrel=(-0.07, 0.01))
BEAM = Camera(1.2, (0.15, -0.25, 0.03), 35, radius=0.25)
COLUMN = Camera(1.5, (0.2, 0.1, -0.03), 35, radius=0.3, vertical=True, size=(400, 600))
SCENES = {
    "lens": (WIDE, lattice(1.8, 1.1, 4, 3)),
    "beam": (BEAM, lattice(0.9, 0.45, 3, 3)),
    "column": (COLUMN, lattice(0.55, 1.0, 3, 3)),
    "beam and lens": (replace(BEAM, barrel=(-0.06, 0)), lattice(0.9, 0.45, 4, 3)),
    "cropped beam": (replace(BEAM, centre=(0.05, 0.2)), lattice(0.9, 0.45, 4, 3)),
}


def ruler(camera):
    """A photograph whose two bands hold each pixel's true place on the wall."""
    wall = camera.wall(np.indices(camera.size[::-1])[::-1].reshape(2, -1).T + 0.5)
    return write_raster("photo.tif", wall.T.reshape(2, *camera.size[::-1]).astype(np.float32), None, None)


def error_of(path, control, origin=(0, 0)):
    """The largest distance, between the control points, of a rectified `ruler` from what it reads."""
    places = lattice(*0.97 * np.ptp(control, axis=0), 15, 15)
    with rasterio.open(path) as result:
        rows, columns = rasterio.transform.rowcol(result.transform, *(places - origin).T)
        centres = np.c_[rasterio.transform.xy(result.transform, rows, columns)] + origin
        return np.hypot(*(result.read()[:, rows, columns].T - centres).T).max()


def values(camera, control, noise=0.0, seed=0):
    pixels = camera.pixels(control) + np.random.default_rng(seed).normal(0, noise, control.shape)
    return {"points": write_points(pixels, control), "radius": camera.radius or None}


def corners(camera, width, height):
    pixels = camera.pixels(lattice(width, height, 2, 2)[[0, 1, 3, 2]])
    return {"corners": pixels.ravel().tolist(), "width": width, "height": height, "radius": camera.radius}


@pytest.mark.parametrize("scene", SCENES)
def test_every_pixel_lands_in_its_place(scene):
    camera, control = SCENES[scene]
    results = danqing.rectify(input=ruler(camera), output="r.tif", **values(camera, control, 0.03))
    assert error_of("r.tif", control) < 0.0008
    assert results["fit"] == ("cylinder" if camera.radius else "projective")
    assert results["lens_distortion"] == pytest.approx(100 * camera.barrel[0], abs=1.2)
    assert len(results["notes"]) == bool(camera.barrel[0])


def test_the_lens_can_be_left_in():
    camera, control = SCENES["lens"]
    results = danqing.rectify(input=ruler(camera), output="r.tif", lens=False, **values(camera, control))
    assert results["lens_distortion"] == 0
    assert error_of("r.tif", control) > 0.005


@pytest.mark.parametrize("noise", [0, 0.5])
def test_a_good_homography_is_left_as_it_is(noise):
    photo = ruler(camera := Camera())
    for seed in range(4):
        given = values(camera, lattice(1.8, 1.1, 3, 3), noise, seed)
        assert not danqing.rectify(input=photo, output="r.tif", **given)["notes"]
        danqing.rectify(input=photo, output="plain.tif", lens=False, **given)
        assert np.array_equal(band("r.tif"), band("plain.tif"))


@pytest.mark.parametrize("camera", [Camera(), WIDE, BEAM])
@pytest.mark.parametrize(("wrong", "slip"), [(0, 0.02), (5, 0.02), (11, 0.06)])
def test_a_blunder_is_named_and_never_taken_for_a_lens(camera, wrong, slip):
    control = lattice(0.9, 0.45, 4, 3) if camera.radius else lattice(1.8, 1.1, 4, 3)
    taped = control.copy()
    taped[wrong] *= 1 + slip / np.hypot(*taped[wrong])  # Outwards, as a lens would move it.
    points = write_points(camera.pixels(control) + np.random.default_rng(0).normal(0, 0.2, taped.shape), taped)
    try:
        results = danqing.rectify(input=ruler(camera), points=points, radius=camera.radius or None, output="r.tif")
    except danqing.UserError as error:
        results = {"notes": [str(error)], "lens_distortion": 0}
    assert f"oint {wrong + 1}," in results["notes"][0]
    assert camera is WIDE or results["lens_distortion"] == 0


def test_four_corners_unroll_a_beam_and_say_what_is_in_doubt():
    camera = Camera(0.8, (0, 0, 0), 22, radius=0.25)
    given, control = corners(camera, 0.9, 0.55), lattice(0.9, 0.55, 2, 2)
    guessed = danqing.rectify(input=ruler(camera), output="r.tif", **given)
    assert "focal_length" in guessed["notes"][0]
    assert 0.002 < error_of("r.tif", control, (-0.45, -0.275)) < 4 * guessed["expected_error"]
    assert not danqing.rectify(input="photo.tif", output="r.tif", focal_length=22, **given)["notes"]
    assert error_of("r.tif", control, (-0.45, -0.275)) < 0.0003

    exif = Image.Exif()
    exif.get_ifd(0x8769)[0xA405] = 22
    Image.new("RGB", camera.size, "red").save("photo.jpg", exif=exif)
    assert not danqing.rectify(input="photo.jpg", output="r.tif", **given)["notes"]


def test_an_axis_that_was_guessed_is_named():
    given = corners(COLUMN, 0.5, 0.8) | {"input": ruler(COLUMN), "output": "r.tif", "focal_length": 35}
    assert "taken for a column" in danqing.rectify(**given)["notes"][0]
    assert error_of("r.tif", lattice(0.5, 0.8, 2, 2), (-0.25, -0.4)) < 0.0003
    assert not danqing.rectify(axis="vertical", **given)["notes"]


def test_an_orthophoto_is_unrolled_from_outline_to_outline():
    camera = Camera(1e4, (0, 0, 0), 3e5, radius=0.25)
    danqing.rectify(input=ruler(camera), output="r.tif", focal_length=0, **corners(camera, 0.9, np.pi / 4))
    assert error_of("r.tif", lattice(0.9, 0.65, 2, 2), (-0.45, -np.pi / 8)) < 0.0005


def test_a_ceiling_plan_mirrors_a_beam():
    camera, control = SCENES["beam"]
    points = write_points(camera.pixels(control), control * (-1, 1))
    results = danqing.rectify(input=ruler(camera), points=points, radius=0.25, output="r.tif")
    assert "mirror" in results["notes"][0]
    assert results["largest_residual"] < 1e-4


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"radius": 0.1}, "less than half"),
        ({"height": 1.5, "axis": "horizontal"}, "less than half"),
        ({"fit": "affine"}, "Unrolling needs"),
        ({"photograph": "photo.tif"}, "for a layer"),
    ],
)
def test_what_cannot_be_unrolled(change, cause):
    refused(danqing.rectify, cause, input=ruler(BEAM), output="r.tif", **corners(BEAM, 0.9, 0.45) | change)


def test_a_radius_in_millimetres_is_noticed():
    camera, control = SCENES["beam"]
    given = values(camera, control) | {"radius": 250}
    refused(danqing.rectify, "Check the 'radius'", input=ruler(camera), output="r.tif", **given)


@pytest.fixture
def drawn():
    """A class map of a photograph, with long straight edges and a disc, and its polygons and drawing."""
    rows, columns = np.indices((400, 600))
    classes = 1 + (rows > 150) + (rows > 230) + 3 * (columns > 380)
    classes[np.hypot(rows - 200, columns - 250) < 60] = 7
    write_raster("classes.tif", classes.astype(np.uint8), None, None)
    Image.fromarray(np.dstack([30 * classes] * 3).astype(np.uint8)).save("under.png")
    danqing.vectorise(input="classes.tif", output="p.gpkg")
    danqing.vectorise(input="classes.tif", output="d.dxf", underlay="under.png")


@pytest.mark.usefixtures("drawn")
@pytest.mark.parametrize("scene", ["lens", "beam and lens", "perspective"])
def test_a_raster_its_polygons_and_its_drawing_agree(scene):
    given = values(*SCENES.get(scene, (Camera(), lattice(1.8, 1.1, 2, 2))))
    danqing.rectify(input="classes.tif", output="r.tif", **given)
    danqing.rectify(input="p.gpkg", output="r.gpkg", photograph="classes.tif", **given)
    polygons = gpd.read_file("r.gpkg")
    assert polygons.is_valid.all() and shapely.coverage_is_valid(polygons.geometry, gap_width=1e-4)
    with rasterio.open("r.tif") as raster:
        codes = raster.read(1, masked=True)
        burnt = features.rasterize(
            zip(polygons.geometry, polygons["class"], strict=True), raster.shape, transform=raster.transform
        )
    assert (codes == burnt)[burnt > 0].filled(False).mean() > 0.99

    danqing.rectify(input="d.dxf", output="r.dxf", photograph="classes.tif", **given)
    drawing = ezdxf.readfile("r.dxf")
    assert hatches("r.dxf").to_dict() == pytest.approx(polygons.groupby("name")["area"].sum().to_dict(), rel=2e-3)
    assert not drawing.audit().errors and len(drawing.layouts) == 2
    assert all(line.closed for line in drawing.modelspace().query('LWPOLYLINE[layer!="EDGES"]'))
    image = drawing.modelspace()[0]
    (definition,) = drawing.objects.query("IMAGEDEF")
    assert definition is image.image_def
    inside = shapely.get_coordinates(shapely.maximum_inscribed_circle(polygons.geometry))[::2]
    columns, rows = ((inside - image.dxf.insert.vec2) / image.dxf.u_pixel.x).astype(int).T
    with Image.open(definition.dxf.filename) as photo:
        assert np.array(photo)[::-1][rows, columns, 0] == pytest.approx(30 * polygons["class"].to_numpy(), abs=4)


def test_a_part_of_a_drawing_is_bent_as_its_photograph_is():
    camera, control = SCENES["lens"]
    shapes = [shapely.LineString([(20, -30), (300, -30)]), shapely.Point(40, -150)]
    layer = write_layer("l.gpkg", [*shapes, shapely.GeometryCollection(shapes), None], None)
    danqing.rectify(input=layer, output="r.gpkg", photograph=ruler(camera), **values(camera, control))
    line, point, both, missing = gpd.read_file("r.gpkg").geometry
    true = camera.wall(np.r_[np.linspace((20, 30), (300, 30)), [(40, 150)]])
    assert shapely.distance(shapely.points(true), line | point).max() < 0.001
    assert both.equals(shapely.GeometryCollection([line, point])) and missing is None
    notes = danqing.rectify(input=layer, output="r.gpkg", **values(BEAM, lattice(0.9, 0.45, 3, 3)))["notes"]
    assert any("'photograph'" in note for note in notes)
    far = write_layer("far.gpkg", [shapely.Point(5000, 0)], None)
    refused(danqing.rectify, "does not lie on", input=far, output="r.gpkg", photograph="photo.tif", points="points.csv")


def test_every_kind_of_entity_is_unrolled_or_left_beside_the_beam():
    camera, control = SCENES["beam"]
    drawing = ezdxf.new()
    space = drawing.modelspace()
    knots = [(200, -200), (250, -120), (330, -130), (400, -200)]
    space.add_open_spline(knots, dxfattribs={"layer": "spline"})
    edges = space.add_hatch(dxfattribs={"layer": "lobe_HATCH"}).paths.add_edge_path()
    edges.add_spline(control_points=knots, knot_values=[0] * 4 + [1] * 4)
    edges.add_line(knots[-1], knots[0])
    space.add_circle((300, -240), 30, dxfattribs={"layer": "circle", "color": 3})
    drawing.blocks.new("bar").add_line((0, 0), (0, 100), dxfattribs={"layer": "bar"})
    space.add_blockref("bar", (150, -250))
    space.add_text("龙", height=8).set_placement((300, -200))
    space.add_text("beside", height=8).set_placement((300, -10))
    space.add_aligned_dim((350, -280), (350, -130), 10, dimstyle="Standard").render()
    drawing.saveas("d.dxf")
    danqing.rectify(input="d.dxf", output="r.dxf", photograph=ruler(camera), **values(camera, control))

    def on_wall(points):
        return camera.wall(np.array([(x, -y) for x, y, *_ in points]))

    def points_of(entity):
        return [tuple(point.vec2) for point in ezdxf.path.make_path(entity).flattening(0.01)]

    after = ezdxf.readfile("r.dxf").modelspace()
    true = {"spline": points_of(space[0]), "circle": points_of(space[2]), "bar": np.linspace((150, -250), (150, -150))}
    for layer, points in true.items():
        (line,) = after.query(f'*[layer=="{layer}"]')
        assert shapely.distance(shapely.points(on_wall(points)), shapely.LineString(points_of(line))).max() < 1e-4
        assert (line.closed, line.dxf.color) == ((True, 3) if layer == "circle" else (False, 256))
    lobe = shapely.Polygon(on_wall([*true["spline"], *np.linspace(knots[-1], knots[0])]))
    assert hatches("r.dxf")["lobe"] == pytest.approx(lobe.area, rel=1e-3)
    (text,) = after.query("TEXT")
    assert (text.dxf.text, *text.dxf.insert.vec2) == pytest.approx(("龙", 0, 0), abs=1e-4)
    length = np.linalg.norm(np.subtract(*on_wall([(350, -280), (350, -130)])))
    shown = after.query("DIMENSION")[0].get_geometry_block().query("MTEXT")[0].text
    assert float(shown.replace(",", ".")) == pytest.approx(length, rel=2e-3)


def test_a_drawing_keeps_its_arcs_where_the_points_show_no_perspective():
    drawing = ezdxf.new()
    drawing.modelspace().add_circle((300, -200), 200)
    drawing.saveas("d.dxf")
    given = values(Camera(angles=(0, 0, 0.1)), lattice(1.2, 1.1, 3, 3), 0.5)
    assert danqing.rectify(input="d.dxf", output="r.dxf", **given)["fit"] == "affine"
    assert "ELLIPSE" in Path("r.dxf").read_text()
