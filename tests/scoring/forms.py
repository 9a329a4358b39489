"""The ways in which people save one table of predictions."""

import csv
import gzip
import io
import json

import pandas as pd

from tests.examples import YES, P, zipped


def delimited(rows, separator=",", newline="\n", quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    writer = csv.DictWriter(
        text, rows[0], delimiter=separator, lineterminator=newline, quoting=quoting
    )
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def workbook(rows, **options):
    buffer = io.BytesIO()
    pd.DataFrame(rows).to_excel(buffer, **options)
    return buffer.getvalue()


def mapped(rows, **functions):
    functions = {P if name == "p" else name: function for name, function in functions.items()}
    return [{k: functions.get(k, lambda v: v)(v) for k, v in row.items()} for row in rows]


def decimal_commas(rows):
    return mapped(rows, p=lambda p: str(p).replace(".", ","))


def oriented(orient):
    return lambda rows: pd.DataFrame(rows).to_json(orient=orient, double_precision=15)


FORMS = {
    "json": json.dumps,
    "indented json": lambda rows: json.dumps(rows, indent=2),
    "json lines": lines,
    "json lines with gaps and crlf": lambda rows: lines(rows).replace("\n", "\r\n\r\n"),
    "fenced json": lambda rows: f"```json\n{json.dumps(rows)}\n```\n",
    "commented json lines": lambda rows: "// run 3\n" + lines(rows),
    "wrapped json": lambda rows: {"system": "x", "predictions": rows},
    "json of lists": lambda rows: {name: [row[name] for row in rows] for name in rows[0]},
    **{f"pandas {name}": oriented(name) for name in ("columns", "index", "split", "table")},
    "csv": delimited,
    "tsv": lambda rows: delimited(rows, "\t"),
    "pipes": lambda rows: delimited(rows, "|"),
    "spaces": lambda rows: delimited(rows, " "),
    "padded csv": lambda rows: delimited(rows).replace(",", ", "),
    "all quoted": lambda rows: delimited(rows, quoting=csv.QUOTE_ALL),
    "semicolons and decimal commas": lambda rows: delimited(decimal_commas(rows), ";"),
    "quoted decimal commas": lambda rows: delimited(decimal_commas(rows)),
    "excel's separator line": lambda rows: "sep=;\r\n" + delimited(rows, ";", "\r\n"),
    "index column": lambda rows: pd.DataFrame(rows).to_csv(),
    "r's row names": lambda rows: pd.DataFrame(rows, range(1, len(rows) + 1)).to_csv(sep="\t")[1:],
    "title row": lambda rows: "Our run, final, 2024\n\n" + delimited(rows),
    "empty rows": lambda rows: delimited(rows).replace("\n", "\n,,\n\n"),
    "empty columns": lambda rows: delimited(rows).replace("\n", ",,\n"),
    "old mac line ends": lambda rows: delimited(rows, newline="\r"),
    "bom": lambda rows: json.dumps(rows).encode("utf-8-sig"),
    "utf-16": lambda rows: delimited(rows, "\t", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda rows: json.dumps(rows).encode("utf-16-be"),
    "xlsx": lambda rows: workbook(rows, index=False),
    "xlsx with an index and a margin": lambda rows: workbook(rows, startrow=2, startcol=1),
    "parquet": lambda rows: pd.DataFrame(rows).to_parquet(),
    "parquet with categories, in row groups": lambda rows: (
        pd.DataFrame(rows).astype({"label": "category"}).to_parquet(row_group_size=2)
    ),
    "json encoded twice": lambda rows: json.dumps(json.dumps(rows, indent=1)),
    "json lines encoded twice": lambda rows: lines(map(json.dumps, rows)),
    "a list of json strings": lambda rows: list(map(json.dumps, rows)),
    "numbers as numpy prints them": lambda rows: mapped(rows, p=lambda p: f"np.float64({p!r})"),
    "gzip": lambda rows: gzip.compress(lines(rows).encode()),
    "zip with clutter": lambda rows: zipped(
        {
            "run/README.txt": "id,label\nOur run.",
            "run/.DS_Store": b"\0\0\0\1Bud1",
            "run/train.py": "print(1)",
            "__MACOSX/run/._out.json": b"\0\5\26\7",
            "run/out.json": rows,
        }
    ),
    "zip in a zip": lambda rows: zipped({"inner.zip": zipped({"a.csv": delimited(rows)})}),
    "ids as text": lambda rows: mapped(rows, id=str),
    "ids as floats": lambda rows: delimited(mapped(rows, id=float)),
    "numbers as text": lambda rows: mapped(rows, p=str),
    "labels as 0 and 1": lambda rows: mapped(rows, label=lambda label: int(label == YES)),
    "labels as booleans": lambda rows: delimited(mapped(rows, label=lambda label: label == YES)),
    "labels in capitals": lambda rows: mapped(rows, label=str.upper),
    "fields in capitals": lambda rows: [{k.upper(): v for k, v in row.items()} for row in rows],
    "extra fields": lambda rows: [row | {"why": ['"]]{', {"n": float("nan")}]} for row in rows],
}
