import pickle
import tarfile

import pytest

from shroom_scoring import Refused
from shroom_scoring.files.encoding import decode
from shroom_scoring.problems import Findings

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
TEXTS = [
    "label\n1\n0\n",
    '[{"id":1,"hard_labels":[[0,1],[2,3]]}]',
    "id,p(Contr)\n0,0\n4,0\n5,0\n",
    "id;label;note\r\n1;1;“Größe” – 5 €\r\n",
    "id,label,note\n1,0,中文 हिन्दी 😀\n",
    "id,label,note\n" + "1,0,½×÷±§¶ Ã©\n" * 300,
    '[{"n": "€5", "id": 1}]',
    "id,label,note\n1,0,\x1b[1mbold\x1b[0m\x08\n",
    "id,label,note\n1,0,charset=latin_1 é\n",
]


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_unicode_is_read_exactly_and_without_a_warning(text, encoding):
    findings = Findings()
    for whole in (text, text + "\n"):  # only an even number of bytes can be mistaken for UTF-16
        assert decode(whole.encode(encoding), findings) == whole
    assert findings.warnings == ()


@pytest.mark.parametrize("rows", [20, 30_000])
@pytest.mark.parametrize(
    "cell",
    [
        "é",
        "Ã©",
        "😀",
        "+AGE-+ZeVnLIqe-",
        "~{<:Ky2;S{#~}",
        "\x1b$B$3$s\x1b(B",
        "\x1a",
        "a\0b",
        '<meta charset="utf-16">',
        '<meta charset="windows-1251">é',
    ],
)
def test_utf_8_is_read_exactly_whatever_one_late_cell_holds(cell, rows):
    text = "id,label,note\n" + "1,0,a plain note of some length\n" * rows + f"2,1,{cell}\n"
    findings = Findings()
    assert decode(text.encode(), findings) == text
    assert findings.warnings == ()


@pytest.mark.parametrize("header", ["id,label,hyp", "label\tid\thyp", '[{"hyp": '])
@pytest.mark.parametrize(
    ("cell", "encoding"),
    [
        ("café", "cp1252"),
        ("“5 €”", "cp1252"),
        ("Это короткое предложение", "cp1251"),
        ("Příliš žluťoučký kůň", "cp1250"),
        ("日本語の文です", "shift_jis"),
        ("这是一个句子", "gbk"),
    ],
)
def test_a_code_page_of_windows_is_read_exactly_with_a_warning(header, cell, encoding):
    for rows in (1, 3, 40):
        for end in ("", "\n"):
            text, findings = header + f"\n1,0,{cell}" * rows + end, Findings()
            assert decode(text.encode(encoding), findings) == text
            assert [warning.code for warning in findings.warnings] == ["encoding"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"ARROW1\0\0", "arrow"),
        (tarfile.TarInfo("run.json").tobuf(), "x-tar"),
        (pickle.dumps([{"id": 1}]), "pickle"),
        (bytes(200), "not a text file"),
        ("id,label\n1,1\n".encode("utf-16")[:-1], "damaged"),
    ],
    ids=["arrow", "tar", "pickle", "zeros", "cut utf-16"],
)
def test_what_is_not_text_is_refused_by_name(data, cause):
    with pytest.raises(Refused, match=cause) as refused:
        decode(data, Findings())
    assert [problem.code for problem in refused.value.problems] == ["format"]
