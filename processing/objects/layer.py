"""All the objects that a layer marks, as a drawing."""

from collections.abc import Callable, Iterator
from functools import reduce
from itertools import count

import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..drawing.drawing import Drawing
from ..framework.names import code_in
from ..georeferencing.grid import moved
from ..raster.raster import Raster
from ..vector.layers import Note, single_parts
from ..vector.legend import POLYGON, Legend, tidy
from .marks import Marked, Marks
from .outlining import first_window, outline
from .views import Viewer

TOUCHING = 1.5
"""Pixels between two outlines that count as one."""
SMALLEST = 2
"""Pixels of area. A smaller part is a sliver that cutting has left."""
Found = list[tuple[Marked, shapely.Geometry]]
Outliner = Callable[[Marked], shapely.Geometry]


def _with_touching_joined(found: Found, outliner: Outliner) -> Found:
    """Clicks of one name whose outlines touch are on one object, unless a number or a box keeps them apart."""
    free = [shapely.Polygon() if marked.number or marked.prompt.box else area for marked, area in found]
    labels = np.array([marked.label for marked, _ in found])
    pairs = shapely.STRtree(free).query(free, "dwithin", TOUCHING)
    pairs = pairs[:, labels[pairs[0]] == labels[pairs[1]]]
    _, components = connected_components(coo_array((np.ones(pairs.shape[1]), tuple(pairs)), (len(found),) * 2))
    groups: dict[int, Found] = {}
    for component, one in zip(components, found, strict=True):
        groups.setdefault(component, []).append(one)
    wholes = [reduce(Marked.joined, (marked for marked, _ in group)) for group in groups.values()]
    return [
        (whole, outliner(whole)) if len(group) > 1 else group[0]
        for whole, group in zip(wholes, groups.values(), strict=True)
    ]


def _with_exclusions(found: Found, exclusions: list[Marked], outliner: Outliner) -> Found:
    """Each goes to the largest outline that it lies on. That then changes, and may come to cover another."""
    found, waiting = list(found), list(exclusions)
    while True:
        tree, changed = shapely.STRtree([area for _, area in found]), set[int]()
        for exclusion in list(waiting):
            if len(hit := tree.query(shapely.union_all(exclusion.shapes), "intersects")):
                index = int(hit[shapely.area(tree.geometries[hit]).argmax()])
                found[index] = found[index][0].joined(exclusion), found[index][1]
                changed.add(index)
                waiting.remove(exclusion)
        if not changed:
            return found
        for index in sorted(changed):
            found[index] = found[index][0], outliner(found[index][0])


def _tell_of_misses(found: Found, raster: Raster) -> None:
    note = raster.workspace.progress.note
    if empty := sum(area.is_empty for _, area in found):
        note("Nothing could be outlined for {count} of the objects. Draw a box around each of them.", count=empty)
    ignored = sum(
        area.distance(point) > TOUCHING if click.inside else area.contains(point)
        for marked, area in found
        for click in marked.prompt.clicks
        if not area.is_empty and area.boundary.distance(point := shapely.Point(click[:2])) > TOUCHING
    )
    if ignored:
        note("The outlines disagree with {count} of the clicks. Add more clicks near those, or a box.", count=ignored)


def find_objects(viewer: Viewer, marks: Marks, window: Window | None) -> Found:
    """Each object with its area, in pixels. A `window` is the view for all that lie in it."""
    raster = viewer.picture.raster

    def outliner(marked: Marked) -> shapely.Geometry:
        return outline(viewer, marked.prompt, window).difference(shapely.union_all(marked.polygons(inside=False)))

    # In the order of their views, so that those which share one follow one another.
    views = [first_window(marked.prompt, raster.grid).flatten() for marked in marks.objects]
    areas = {}
    for done, index in enumerate(sorted(range(len(views)), key=views.__getitem__), 1):
        areas[index] = outliner(marks.objects[index])
        raster.workspace.progress.advance(done / len(views))
    found = [(marked, areas[index]) for index, marked in enumerate(marks.objects)]
    if found:
        found = _with_exclusions(_with_touching_joined(found, outliner), marks.exclusions, outliner)
    _tell_of_misses(found, raster)
    return found


def _numbers(found: Found) -> Iterator[str]:
    """The user's own, and for the other objects those that are still free."""
    taken = {code_in(marked.number) for marked, _ in found}
    free = (str(number) for number in count(1) if number not in taken)
    return (marked.number or next(free) for marked, _ in found)


def _agreed(found: Found, values: pd.Series, note: Note) -> pd.Series:
    """For each object, the one value that its marks have in a field. Marks that have none do not disagree."""
    texts = list(map(tidy, values))
    stated = [{texts[row]: row for row in marked.rows if texts[row]} for marked, _ in found]
    if count := sum(len(own) > 1 for own in stated):
        note(
            "The field '{field}' was left empty for {count} of the objects, because their marks disagree.",
            field=values.name,
            count=count,
        )
    rows = [next(iter(own.values())) if len(own) == 1 else -1 for own in stated]
    return (values.convert_dtypes() if values.dtype.kind in "iub" else values).reindex(rows)


def as_drawing(found: Found, legend: Legend, fields: pd.DataFrame, raster: Raster) -> Drawing:
    """The polygons that are within the extent and the mask, each with its `object` and its marks' `fields`."""
    (top, bottom), (left, right) = raster.area.toranges()
    wanted = shapely.box(left, top, right, bottom)
    if raster.stencil:
        wanted = wanted.intersection(shapely.union_all(raster.stencil.parts))
    grid = raster.grid
    parts, owners = single_parts(shapely.intersection(np.array([area for _, area in found], object), wanted))
    # Far from the map's origin, rounding may fold a sharp corner over.
    parts, of_parts = single_parts(moved(parts, grid.transform))
    kept = (shapely.get_dimensions(parts) == POLYGON) & (
        shapely.area(parts) >= SMALLEST * abs(grid.transform.determinant)
    )
    parts, owners = parts[kept], owners[of_parts][kept]
    numbers = pd.Series(list(_numbers(found)), dtype=str)
    if all(str(code_in(number)) == number for number in numbers):
        numbers = numbers.astype(np.int32)
    labels = np.array([marked.label for marked, _ in found], int)[owners]
    attributes = pd.DataFrame({"object": numbers.to_numpy()[owners]})
    for field, values in fields.items():
        attributes[field] = _agreed(found, values, raster.workspace.progress.note).array[owners]
    return Drawing(parts, labels, legend, grid.crs, grid.scale, attributes)
