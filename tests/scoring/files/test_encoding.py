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
    "id,label,note\n1,0,charset=latin_1 é\n",
]


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_unicode_is_read_exactly_and_without_a_warning(text, encoding):
    findings = Findings()
    for whole in (text, text + "\n"):  # only an even number of bytes can be mistaken for UTF-16
        assert decode(whole.encode(encoding), findings) == whole
    assert findings.warnings == ()


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b"id,label,note\n1,1,caf\xe9\n", "id,label,note\n1,1,café\n"),
        (b"id,label,note\n1,1,\x93\x805\x94\n", "id,label,note\n1,1,“€5”\n"),
        (b"id,label,note\n1,1,\x81\xe9\n", "id,label,note\n1,1,\x81é\n"),
    ],
)
def test_other_text_is_read_as_windows_1252_with_a_warning(data, text):
    findings = Findings()
    assert decode(data, findings) == text
    assert decode(data + b"\n", findings) == text + "\n"
    assert [warning.code for warning in findings.warnings] == ["encoding"]


@pytest.mark.parametrize("header", ["id,label,hyp", "hyp,label,id", "label\tid\thyp", '[{"hyp": '])
@pytest.mark.parametrize(
    ("cell", "encoding"),
    [("日本語の文です", "shift_jis"), ("这是一个句子", "gbk"), ("é", "cp1252"), ("да", "cp1251")],
)
def test_a_file_in_another_encoding_keeps_its_ascii(header, cell, encoding):
    for rows in (1, 2, 3, 40):
        for end in ("", "\n"):
            data = (header + f"\n1,0,{cell}" * rows + end).encode(encoding)
            text = decode(data, Findings())
            assert text.encode("ascii", "ignore") == data.decode("ascii", "ignore").encode()


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"ARROW1\0\0", "Arrow or Feather"),
        (b"run.json".ljust(257, b"\0") + b"ustar", "a tar archive"),
        (bytes(200), "not a text file"),
        ("id,label\n1,1\n".encode("utf-16")[:-1], "damaged"),
    ],
    ids=["arrow", "tar", "zeros", "cut utf-16"],
)
def test_what_is_not_text_is_refused_by_name(data, words):
    with pytest.raises(Refused, match=words):
        decode(data, Findings())
