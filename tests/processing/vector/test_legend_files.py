"""The built-in legends of damage, and those that users edit."""

from pathlib import Path

import danqing
import pytest
from danqing.processing.framework.messages import UserError
from danqing.processing.framework.parameters import LEGENDS
from danqing.processing.vector.damage import is_sound, symbolised
from danqing.processing.vector.legend import Entry, Symbol, legend_json, parsed_legend
from danqing.processing.vector.legend_files import read_legend


@pytest.mark.parametrize("name", LEGENDS)
def test_a_built_in_legend_has_both_languages_and_reads_without_colour(name):
    kinds = set(read_legend(name).values())
    assert all(kind.names[0].isascii() and not kind.names[1].isascii() for kind in kinds)
    assert len({(kind.symbol.pattern, kind.symbol.line) for kind in kinds}) == len(kinds) >= 19


@pytest.mark.parametrize("output", ["own.csv", "own.xlsx"])
def test_a_copy_is_the_same_legend(output):
    danqing.copy_legend(legend="stone", output=output)
    assert read_legend(output) == read_legend("stone")


def test_names_match_in_either_language_and_are_kept():
    names, notes = ["Paint_Loss", "颜料层脱落", "sound red", "nest", "wax"], []
    legend = [Entry(code, name, "#123456") for code, name in enumerate(names, 5)]
    found = symbolised(legend, "mural", lambda _, **values: notes.append(values["names"]))
    assert [entry[:2] for entry in found] == [entry[:2] for entry in legend]
    assert found[0][2:] == found[1][2:] and notes == ["nest, wax"]
    assert len({entry.symbol.pattern for entry in (found[0], *found[3:])}) == 3
    assert parsed_legend(legend_json(found)) == found


def test_what_is_sound():
    assert all(map(is_sound, ["sound", "Sound_red", "sound2", "完好", "完好（绿）", "无病害"]))
    assert not any(map(is_sound, ["unsound", "sounding hollow", "soot", "不完好"]))


def test_a_table_in_chinese_under_a_title():
    Path("own.csv").write_text("大殿图例\n\n名称;填充;间距;线型;颜色\n蜡渍;圆圈;2,5;虚线;FF0000\n钉孔;;;;\n", "utf-8")
    kinds = read_legend("own.csv")
    assert kinds["蜡渍"][1:] == ("#ff0000", Symbol(0.25, pattern="circles", spacing=2.5, line="dashed"))
    assert kinds["钉孔"][1:] == ("#000000", Symbol(0.25, pattern="none"))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("wax,waves,,", "Line 2 .* 'waves', where it takes: diagonal 斜线"),
        ("wax,dots,0.01,", "Line 2 .* '0.01', where it takes: mm from 0.5"),
        ("wax,dots,wide,", "Line 2 .* where a number belongs"),
        ("wax,dots,2,#12", "Line 2 .* #rrggbb"),
        ("wax,dots,,\nWax,grid,,", "Line 3 .* an earlier line"),
        ("", "no kinds of damage"),
    ],
)
def test_a_wrong_cell_is_named(rows, message):
    Path("own.csv").write_text(f"name,pattern,spacing,colour\n{rows}\n")
    with pytest.raises(UserError, match=message):
        read_legend("own.csv")


def test_what_is_no_legend():
    Path("own.csv").write_text("a,b\n1,2\n")
    for source, message in (("own.csv", "needs the headings"), ("murals", "There is no legend murals")):
        with pytest.raises(UserError, match=message):
            read_legend(source)
