import pytest
from danqing.processing.vector.legend import Entry, Symbol, legend_json, parsed_legend


def test_entries_without_a_symbol_are_stored_as_triples():
    legend = [Entry(0, "ink", "#000000"), Entry(7, "crack", "#ff0000", Symbol(0.5, 2))]
    stored = '[[0, "ink", "#000000"], [7, "crack", "#ff0000", {"line_weight": 0.5, "marker_size": 2}]]'
    assert legend_json(legend) == stored
    assert parsed_legend(stored) == legend


@pytest.mark.parametrize(
    "entry",
    ['1, "a"', '1, "a", "red"', '1, "a", "#000000", {"line_weight": -1}', '1, "a", "#000000", {"marker_size": "3"}'],
)
def test_a_damaged_legend_is_not_read(entry):
    with pytest.raises((ValueError, TypeError)):
        parsed_legend(f"[[{entry}]]")
