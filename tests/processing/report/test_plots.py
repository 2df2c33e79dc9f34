import re
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from danqing.processing.report.html import Section, rendered
from danqing.processing.report.plots import COLOURS, Series, plot

X = np.arange(400.0, 701, 100)
Y = np.array([0.5, 0.6, np.nan, 0.9])


def drawn(*arguments, **options):
    return ElementTree.fromstring(plot(*arguments, **options).svg().replace("xlink:", ""))


def test_users_text_stays_text():
    label = "波长 $x_$ <script>"
    assert label in [text.text for text in drawn("", (label, "y"), [Series("", X, Y)]).iter("text")]
    section = Section("", plots=[plot(label, (label, label), [Series("石绿<b>", X, Y)])])
    page = rendered("report.html", made={"parameters": {}}, pictures={}, sections=[section])
    assert ("<script" in page, "石绿&lt;b&gt;" in page, page.count("<svg")) == (False, True, 1)


@pytest.mark.parametrize("from_zero", [True, False])
def test_a_line_goes_through_its_finite_values(from_zero):
    picture = drawn("", ("x", "y"), [Series("", X, Y)], from_zero=from_zero)
    (line,) = (path for path in picture.iter("path") if COLOURS[0] in path.get("style", ""))
    points = np.array(re.findall(r"[\d.]+", line.get("d")), float).reshape(-1, 2)
    assert (points[1] - points[0]) / (points[2] - points[0]) == pytest.approx([1 / 3, 1 / 4])
    assert ("0.0" in [text.text for text in picture.iter("text")]) == from_zero


def test_the_users_settings_are_neither_used_nor_changed():
    one = plot("", ("x", "y"), [Series("", X, Y, dots=True)])
    plain = one.svg()
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        before = dict(matplotlib.rcParams.copy())
        assert one.svg() == plain
        assert dict(matplotlib.rcParams.copy()) == before


def test_matplotlib_is_imported_only_to_draw_and_pyplot_never():
    program = (
        "import sys; from danqing.processing.report import html, plots;"
        "one = plots.plot('', ('x', 'y'), [plots.Series('', [1, 2], [3, 4])]);"
        "print('matplotlib' in sys.modules); one.svg(); print('matplotlib.pyplot' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["False", "False"]
