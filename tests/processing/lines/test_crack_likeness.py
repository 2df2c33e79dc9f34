"""With the pretrained network, which the other tests of cracks do without."""

import numpy as np
import shapely
from brushwork import Wall, jagged, traced
from scenes import PLACE


def test_the_network_finds_a_crack_among_bolder_joints_also_in_a_view(monkeypatch, tmp_path):
    rng, wall = np.random.default_rng(0), Wall(224, 448, (170, 110, 90))
    beds = [shapely.LineString([(0, y), (448, y + 3)]) for y in (40, 115, 190)]
    heads = [shapely.LineString([(x + y % 70, y), (x + y % 70, y + 75)]) for x in (40, 170, 300) for y in (41, 116)]
    crack = shapely.LineString([(y, x) for x, y in jagged(10, 214, 90, 1, 0.2).coords])
    wall.paint(shapely.union_all(beds + heads), 4, strength=0.8).paint(crack, 2, strength=0.8)
    wall.rgb *= 1 + 0.1 * rng.normal(size=(112, 224, 1)).repeat(2, 0).repeat(2, 1)
    layer = traced(wall.save(), "map_cracks")
    assert (crack & layer.union_all().buffer(3)).length > 0.9 * crack.length
    (west, north), (east, south) = PLACE @ (60, 20), PLACE @ (160, 200)
    part = traced(wall.save(), "map_cracks", extent=(west, east, south, north))
    assert part.union_all().hausdorff_distance(layer.union_all() & shapely.box(60, 20, 160, 200)) < 0.15
    monkeypatch.setenv("DANQING_WEIGHTS", str(tmp_path / "none"))
    assert (crack & traced(tool="map_cracks").union_all().buffer(3)).length < 0.5 * crack.length


def test_the_network_does_not_lose_a_net_of_fine_cracks(monkeypatch, tmp_path):
    level = [jagged(0, 224, y, y) for y in range(15, 224, 40)]
    upright = [shapely.LineString([(y, x) for x, y in jagged(0, 224, x, x).coords]) for x in range(20, 224, 50)]
    net = shapely.union_all(level + upright)
    layer = traced(Wall(224, 224).paint(net, 2, strength=0.7).save(), "map_cracks")
    monkeypatch.setenv("DANQING_WEIGHTS", str(tmp_path / "none"))
    without = traced(tool="map_cracks").union_all()
    assert (without & layer.union_all().buffer(3)).length > 0.9 * without.length > 0.6 * net.length
