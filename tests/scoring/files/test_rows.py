from shroom_scoring.files.rows import read_alike
from shroom_scoring.files.table import Table
from shroom_scoring.problems import Findings


def test_rows_share_a_result_only_if_their_cells_have_the_same_values_and_types():
    cells = [1, 1.0, True, "1", [1], None, 1, [1]]
    table = Table("", [*({"Label": cell, "text": n} for n, cell in enumerate(cells)), {}])
    read = list(read_alike(table, ["label"], lambda row: row.index, Findings()))
    assert read == [0, 1, 2, 3, 4, 5, 0, 4, 8]


def test_each_of_several_alike_rows_is_named_in_a_fault():
    findings = Findings()
    table = Table("", [{"label": "x"}] * 2)
    list(read_alike(table, ["label"], lambda row: row.fault("bad", "Bad rows"), findings))
    [fault] = findings.fault.gathered()
    assert "row 1" in fault.description
    assert "row 2" in fault.description
