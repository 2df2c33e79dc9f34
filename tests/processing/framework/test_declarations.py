import re

import pytest
from danqing.processing.framework.catalogue import all_tools
from danqing.processing.framework.declaration import OUTPUTS, Kind, parameter
from danqing.processing.framework.parameters import LEGEND

TYPES = {
    Kind.INTEGER: "int",
    Kind.NUMBER: "float",
    Kind.SWITCH: "bool",
    Kind.EXTENT: "tuple[float, float, float, float]",
    **dict.fromkeys(OUTPUTS, "Output"),
}


@pytest.mark.parametrize("name", [name for name in all_tools() if name != "batch"])
def test_each_parameter_is_annotated_as_it_arrives(name):
    """mypy believes the annotations, so they must agree with the declarations."""
    tool = all_tools()[name]
    annotations = {
        key: text for base in tool.options.__mro__[::-1] for key, text in vars(base).get("__annotations__", {}).items()
    }
    for one in tool.parameters:
        optional = not one.required and one.default is None
        assert re.sub(r" \| None$", "", annotations[one.name]) == TYPES.get(one.kind, "str"), one.name
        assert annotations[one.name].endswith("None") or not optional, one.name


def test_a_choice_shows_its_labels_and_keeps_its_values(monkeypatch):
    (method,) = (one for one in all_tools()["classify_pigments"].parameters if one.name == "method")
    assert method.checked("SAM") == "sam" and method.checked(None) == "auto"
    assert method.form.startswith("auto = Automatic (recommended); mdc = Minimum distance; ")
    monkeypatch.setenv("DANQING_LANGUAGE", "zh_CN")
    assert method.captions["auto"] == "自动（推荐）" and tuple(method.captions) == method.choices


def test_a_choice_needs_no_labels():
    assert parameter(Kind.CHOICE, "Side", choices=("left", "right")).form == "left; right"


def test_a_built_in_legend_is_no_file():
    assert [LEGEND.names_file(value) for value in ("mural", "mural.csv", None)] == [False, True, False]


@pytest.mark.parametrize("name", all_tools())
def test_every_choice_has_a_label_of_its_own(name):
    for one in all_tools()[name].parameters:
        if one.kind is Kind.CHOICE:
            assert len({one.labels[value] for value in one.choices}) == len(one.choices), one.name


@pytest.mark.parametrize("name", all_tools())
def test_a_dialog_opens_with_few_inputs(name):
    assert len([one for one in all_tools()[name].parameters if not one.advanced and one.kind not in OUTPUTS]) <= 8
