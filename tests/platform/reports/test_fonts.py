import warnings

from shroom_platform.common.charts import Axis, Lines, Series
from shroom_platform.reports.paper import figures

NAMES = ["蘑菇队", "버섯", "きのこ", "فطر", "Грибы"]


def test_names_in_other_scripts_are_drawn_with_no_missing_glyph():
    series = [Series(name, [(0, 0), (1, 1)]) for name in [*NAMES, "\U00013000"]]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", DeprecationWarning)
        pdf, svg = figures.render(Lines(Axis("Recall"), Axis("Precision"), series))
    assert [str(each.message) for each in caught] == []
    assert b"NotoSansCJK" not in pdf  # its glyphs are outlines there
    assert [figures.drawable(name) for name in NAMES] == NAMES
    assert b"[U+13000]" in svg
