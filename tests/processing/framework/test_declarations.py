import re

import pytest
from danqing.processing.framework.catalogue import all_tools
from danqing.processing.framework.declaration import OUTPUTS, Kind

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
    for parameter in tool.parameters:
        optional = not parameter.required and parameter.default is None
        assert re.sub(r" \| None$", "", annotations[parameter.name]) == TYPES.get(parameter.kind, "str"), parameter.name
        assert annotations[parameter.name].endswith("None") or not optional, parameter.name
