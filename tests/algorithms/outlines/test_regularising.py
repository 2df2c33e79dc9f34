import numpy as np
import pytest
import shapely
from danqing.algorithms.outlines.drafting import circle_of, draft
from danqing.algorithms.outlines.drawing import draw_outlines, trace_array
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio import features
from scipy import ndimage
from shapely import affinity

TURN = np.linspace(0, 2 * np.pi, 600, endpoint=False)


def disc(x, y, radius):
    return shapely.Point(x, y).buffer(radius, quad_segs=64)


def cloud(x, y, radius):
    return shapely.Polygon((x, y) + radius * (1 + 0.2 * np.sin(3 * TURN))[:, None] * np.c_[np.cos(TURN), np.sin(TURN)])


def painted(shapes, size=(300, 420), ragged=0.8, seed=0):
    """Shapes and their classes, with edges that are `ragged` pixels off."""
    labels = features.rasterize(shapes, size, dtype="int16")
    moves = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(2, *size)), (0, 3, 3))
    return ndimage.map_coordinates(labels, np.indices(size) + ragged * moves / moves.std(), order=0, mode="nearest")


def regularised(labels, tile=1024, coverage=None, **options):
    return draw_outlines(trace_array(labels, tile=tile, coverage=coverage), labels.shape, regularise=True, **options)


def shells(outlines, label):
    return [rings[0] for rings in draft(outlines.polygons[outlines.classes == label]).rings]


@st.composite
def designs(draw):
    """Bars, discs and clouds over one another, with thin borders, specks and no-data."""
    rng, shapes = np.random.default_rng(draw(st.integers(0, 2**32))), []
    for x, y in rng.uniform(0, 140, (rng.integers(2, 7), 2)):
        bar = shapely.box(x - 90, y, x + 90, y + rng.choice([1, 2, 5, 40]))
        kinds = affinity.rotate(bar, rng.choice([0, 2, 90, 55])), disc(x, y, rng.uniform(5, 60)), cloud(x, y, 30)
        shape = kinds[rng.integers(3)]
        shapes += [(one, rng.integers(5)) for one in (shape, shape.buffer(-2)) if not one.is_empty]
    labels = painted(shapes, (130, 150), draw(st.sampled_from([0, 0.5, 1.2])), rng.integers(99))
    labels = np.where(rng.random(labels.shape) < draw(st.sampled_from([0, 0.03])), rng.integers(5), labels)
    return np.where(labels == 4, draw(st.sampled_from([-1, 4])), labels)


@settings(max_examples=50)
@given(designs(), st.sampled_from([0.5, 1, 1, 3]), st.booleans())
def test_always_a_valid_coverage_of_the_same_regions(labels, smoothing, measured):
    coverage = np.random.default_rng(0).integers(100, 256, labels.shape, np.uint8) if measured else None
    polygons, classes, _ = regularised(labels, coverage=coverage, smoothing=smoothing)
    assert classes.tolist() == draw_outlines(trace_array(labels), labels.shape).classes.tolist()
    assert shapely.is_valid(polygons).all()
    assert shapely.coverage_is_valid(polygons)
    if labels.min() >= 0:
        assert shapely.union_all(polygons).equals(shapely.box(0, 0, *labels.shape[::-1]))


@settings(max_examples=8)
@given(designs(), st.integers(20, 70))
def test_tiles_leave_no_seam(labels, tile):
    assert shapely.to_wkb(regularised(labels, tile)[0]).tolist() == shapely.to_wkb(regularised(labels)[0]).tolist()


@pytest.mark.parametrize("angle", [0, 8, 40])
def test_a_chipped_frame_is_square_and_parallel(angle):
    outer = affinity.rotate(shapely.box(100, 70, 320, 230), angle)
    chip = outer.exterior.interpolate(70).buffer(4.5)
    outlines = regularised(painted([(outer - chip, 1), (outer.buffer(-12), 2)]), min_area=4)
    rings = [shells(outlines, label)[0][:, :2] @ (1, 1j) for label in (1, 2)]
    sides = np.concatenate([ring - np.roll(ring, 1) for ring in rings])
    assert len(sides) == 8
    assert np.abs(np.angle((sides / sides[0]) ** 4)).max() < 1e-9
    assert shapely.Polygon(outlines.polygons[outlines.classes == 1][0].exterior).hausdorff_distance(outer) < 0.9
    assert 3 < outlines.departure.greatest < 8


def test_an_edge_is_one_line_across_junctions():
    panels = [(shapely.box(x, 0, x + 35, 150), 1 + x // 35 % 3) for x in range(0, 420, 35)]
    outlines = regularised(painted([*panels, (affinity.rotate(shapely.box(-99, 120, 520, 420), 3), 4)]))
    x, y = shapely.get_coordinates(outlines.polygons[outlines.classes == 4]).T
    x, y = x[y < 200], y[y < 200]
    assert len(x) >= 13
    assert np.abs(np.polyval(np.polyfit(x, y, 1), x) - y).max() < 1e-6


def test_circles_are_whole_concentric_and_of_one_size():
    shapes = [(disc(x, 150, radius), label) for x in (75, 210, 345) for label, radius in ((1, 60), (2, 52), (3, 14))]
    outlines = regularised(painted(shapes))
    circles = np.array([sorted(circle_of(ring) for ring in shells(outlines, label)) for label in (1, 2, 3)])
    assert np.ptp(circles[..., :2], axis=0).max() < 1e-3
    assert np.ptp(circles[..., 2], axis=1).max() < 1e-3
    assert circles[:, 0] == pytest.approx(np.array([(75, 150, radius) for radius in (60, 52, 14)]), abs=0.5)
    assert outlines.departure.share == 1
    assert outlines.departure.mean == pytest.approx(0.68, abs=0.1)  # Normal errors of 0.8 pixels, on the pixel grid.


@pytest.mark.parametrize(("stretch", "is_circle"), [(1.08, True), (1.3, False)])
def test_a_roundel_may_be_a_little_oval_but_an_ellipse_stays_one(stretch, is_circle):
    outlines = regularised(painted([(affinity.scale(disc(210, 150, 110), stretch), 1)], ragged=0.4))
    assert bool(circle_of(shells(outlines, 1)[0])[2]) == is_circle
    assert (outlines.departure.greatest > 3) == is_circle


def test_free_motifs_stay_as_they_are_beside_a_frame():
    t = np.linspace(1, 13, 400)
    scroll = shapely.LineString(np.c_[300 + 5 * t * np.cos(t), 150 + 5 * t * np.sin(t)]).buffer(4)
    labels = painted([(shapely.box(20, 20, 400, 280), 1), (cloud(110, 150, 60), 2), (scroll, 2)], ragged=0)
    outlines, plain = regularised(labels), draw_outlines(trace_array(labels), labels.shape)
    assert outlines.departure.share > 0.3
    assert shapely.hausdorff_distance(outlines.polygons, plain.polygons)[plain.classes == 2].max() < 0.05
