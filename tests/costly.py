"""Small files that unpack to a lot of work, at full size or at a fraction of it."""

import gzip
import io
import zipfile
from collections.abc import Iterator

import openpyxl
import pyarrow
import pyarrow.parquet

HEADER = b"id,label,p(Hallucination)"


def _workbook(rows_xml):
    buffer, packed = io.BytesIO(), io.BytesIO()
    openpyxl.Workbook().save(buffer)
    with (
        zipfile.ZipFile(buffer) as empty,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as full,
    ):
        for name in empty.namelist():
            part = empty.read(name).replace(b"<sheetData/>", b"<sheetData></sheetData>")
            full.writestr(name, part.replace(b"<sheetData>", b"<sheetData>" + rows_xml))
    return packed.getvalue()


def _parquet(column):
    buffer = io.BytesIO()
    table = pyarrow.table({"label": column})
    pyarrow.parquet.write_table(table, buffer, compression="zstd", store_schema=False)
    return buffer.getvalue()


def _spellings(count):
    """Return this many ways to write `id` with dots and hyphens after it."""
    return [b"id" + f"{n:b}".replace("0", ".").replace("1", "-").encode() for n in range(count)]


def _text_files(n):
    """Yield the files that are text. `n` scales a number down."""
    spans = b'{"id":1,"hard_labels":[' + b"[0,1]," * n(10**6) + b"[0,1]]}"
    tuples = b'id,hard_labels\n1,"[' + b"(0,1)," * n(500_000) + b']"'
    names = b",".join(b"c%d" % number for number in range(n(40_000)))
    sparse = b",".join(b'{"%s":1}' % name for name in _spellings(95) * n(40_000 // 95))
    row = b'{"id":1,"label":1,"p(Hallucination)":0.5}\n'
    yield "10 million // lines", b"//\n" * n(10**7) + b"[]", "too-many-lines"
    yield "500,000 tuples in a cell", tuples, "too-long"
    yield "a million spans in a row", spans, "too-many-values"
    yield "10,000 spellings of id", b",".join(_spellings(n(10_000))) + b"\n1", "too-many-columns"
    yield "40,000 rows with 95 spellings of id", b"[" + sparse + b"]", "too-many-values"
    yield "40,000 columns", names + b"\n1" + b",1" * names.count(b","), "too-many-columns"
    yield "a million rows of CSV", HEADER + b"\n1,1,0.5" * n(10**6), "too-many-rows"
    yield "a million rows of JSON Lines", row * n(10**6), "too-many-values"
    yield "10 million {}", b"[" + b"{}," * n(10**7) + b"{}]", "too-many-values"
    yield "900,000 {}", b"[" + b"{}," * n(900_000) + b"{}]", "too-many-rows"
    yield "20 million cells", HEADER + (b"\n1" + b",1" * 999) * n(20_000), "too-many-values"
    yield "20 million cells in a line", HEADER + b"\n1" + b",1" * n(2 * 10**7), "too-long"
    yield "a 50 MB cell of CSV", HEADER + b"\n1,1," + b"x" * n(5 * 10**7), "too-long"
    yield "a 50 MB cell of JSON", b'[{"id":"' + b"x" * n(5 * 10**7) + b'"}]', "too-long"
    yield "10 million blank lines", row + b"\n" * n(10**7) + row, "too-many-lines"
    yield "a million blank lines of CSV", HEADER + b"\n" * n(10**6) + b"1,1,1", "too-many-rows"
    yield "5 million broken lines", row + b"{x\n" * n(5 * 10**6), "too-many-lines"
    yield "a million broken lines", row + b"{x}\n" * n(10**6), "too-many-rows"


def files(fraction: float = 1) -> Iterator[tuple[str, bytes, str]]:
    """Yield each file's description, its content, and the code of the problem that refuses it."""

    def n(count):
        return int(count * fraction)

    for name, text, code in _text_files(n):
        yield name, gzip.compress(text, 6), code
    far = b"".join(b'<row><c r="XFD%d"><v>1</v></c></row>' % (row + 1) for row in range(n(10_000)))
    yield "an xlsx with cells in column XFD", _workbook(far), "too-many-columns"
    cells = (b"<row>" + b"<c><v>1</v></c>" * 100 + b"</row>") * n(20_000)
    yield "an xlsx of 2 million cells", _workbook(cells), "too-many-values"
    yield "Parquet of 10 million rows", _parquet(pyarrow.nulls(n(10**7))), "too-many-rows"
    same = pyarrow.DictionaryArray.from_arrays([0] * n(10_000), ["x" * 900_000])
    yield "Parquet with one long text in 10,000 rows", _parquet(same), "too-large"
