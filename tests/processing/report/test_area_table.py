from pathlib import Path

from danqing.processing.report.area_table import write_areas


def row(code, name, pixels, area, share, unit="m²", **more):
    return {
        **more,
        "class": code,
        "name": name,
        "colour": "#102030",
        "pixels": pixels,
        "area": area,
        "share": share,
        "unit": unit,
    }


def written(*rows):
    write_areas(Path("a.csv"), rows)
    return Path("a.csv").read_text("utf-8-sig").splitlines()


def test_digits_a_total_and_the_users_language(monkeypatch):
    rows = row(0, "red", 1234567, 0.11111103, 0.99999757), row(1, "=gold", 3, 2.7e-7, 2.43e-6)
    assert written(*rows) == [
        "class,name,colour,pixels,area,share,unit",
        "0,red,#102030,1234567,0.1111,1.0000,m²",
        "1,'=gold,#102030,3,0.00000027,0.0000,m²",
        ",Total,,1234570,0.1111,1.0000,m²",
    ]
    monkeypatch.setenv("DANQING_LANGUAGE", "zh_CN")
    assert written(*rows)[::3] == ["代码,类别,颜色,像元数,面积,占比,单位", ",合计,,1234570,0.1111,1.0000,m²"]


def test_a_survey_adds_up_each_class_but_never_two_units():
    assert written(
        row(1, "red", 10, 1, 0.25, image="a"),
        row(2, "blue", 30, 3, 0.75, image="a"),
        row(1, "red", 10, 4, 1, image="b"),
        row(1, "red", 50, 50, 1, "px", image="c"),
    )[5:] == [
        "Total,,red,#102030,20,5,0.6250,m²",
        "Total,,blue,#102030,30,3,0.3750,m²",
        "Total,,red,#102030,50,50,1.0000,px",
        "Total,,Total,,50,8,1.0000,m²",
        "Total,,Total,,50,50,1.0000,px",
    ]
