"""The source's imports form no circle. Those in functions, and those for types alone, count too."""

from graphlib import CycleError, TopologicalSorter

import grimp

PACKAGES = ("shroom_platform", "shroom_worker", "shroom_scoring", "shroom_fixtures")


def find_circle(*packages):
    """Return the modules of one circle of imports, or an empty list if there is none."""
    graph = grimp.build_graph(*packages, cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return error.args[1]
    return []


def test_no_files_import_each_other_in_a_circle():
    assert find_circle(*PACKAGES) == []


def test_a_circle_through_a_function_and_an_import_for_types_is_found(tmp_path, monkeypatch):
    package = tmp_path / "circular"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "one.py").write_text("def late():\n    from circular import two\n")
    (package / "two.py").write_text(
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from circular.one import late\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert set(find_circle("circular")) == {"circular.one", "circular.two"}
