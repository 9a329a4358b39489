"""The light wheel: this site's own library, client and commands, without the server.

It is made from the installed source, so it always matches the site. It has the whole product's
name and version, so pip keeps a whole installation in its place, and never mixes the two.
"""

import base64
import hashlib
import re
from collections.abc import Iterator
from functools import cache
from importlib.metadata import Distribution, distribution
from pathlib import Path

import shroom_scoring
import shroom_worker
from shroom_platform.common.compression import zipped

NAME = "shroom-platform"
LIBRARIES = {
    "": "chardet defusedxml httpx jiter numpy openpyxl regex rich sacrebleu tomli-w "
    "typer typing-extensions",
    "parquet": "pyarrow",
    "pandas": "pandas",
    "baselines": "scikit-learn scipy threadpoolctl",
}
"""Which of the whole product's libraries the wheel needs: always, and for each extra."""
_LEFT_OUT = {"__pycache__", "transport"}

_WHEEL = "Wheel-Version: 1.0\nGenerator: shroom\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_ENTRY_POINTS = "[console_scripts]\nshroom = shroom_worker.cli:main\n"


@cache
def _product() -> Distribution:
    return distribution(NAME)


@cache
def _stem() -> str:
    return f"{NAME.replace('-', '_')}-{_product().version}"


def wheel_name() -> str:
    return f"{_stem()}-py3-none-any.whl"


@cache
def wheel_content() -> bytes:
    """Return the wheel. The same source always gives the same bytes."""
    info = f"{_stem()}.dist-info"
    files = [
        *_source_files(),
        (f"{info}/METADATA", _metadata().encode()),
        (f"{info}/WHEEL", _WHEEL.encode()),
        (f"{info}/entry_points.txt", _ENTRY_POINTS.encode()),
    ]
    record = "".join(f"{path},{_hash(content)},{len(content)}\n" for path, content in files)
    files.append((f"{info}/RECORD", f"{record}{info}/RECORD,,\n".encode()))
    return b"".join(zipped(files))


def _source_files() -> Iterator[tuple[str, bytes]]:
    for package in (shroom_scoring, shroom_worker):
        folder = Path(package.__path__[0])
        for file in sorted(folder.rglob("*")):
            path = file.relative_to(folder.parent)
            if file.is_file() and _LEFT_OUT.isdisjoint(path.parts):
                yield path.as_posix(), file.read_bytes()


def _hash(content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest())
    return f"sha256={digest.decode().rstrip('=')}"


def _metadata() -> str:
    lines = [
        "Metadata-Version: 2.1",
        f"Name: {NAME}",
        f"Version: {_product().version}",
        "Summary: The library, client and commands of the SHROOM platform, without its server",
        f"Requires-Python: {_product().metadata['Requires-Python']}",
        *(f"Provides-Extra: {extra}" for extra in LIBRARIES if extra),
        *(f"Requires-Dist: {requirement}" for requirement in _requirements()),
    ]
    return "\n".join(lines) + "\n"


def _requirements() -> Iterator[str]:
    """Yield the wheel's requirements, with the versions that the whole product declares."""
    extra_of = {name: extra for extra, names in LIBRARIES.items() for name in names.split()}
    for requirement in _product().requires or ():
        extra = extra_of.get(re.split(r"[^\w.-]", requirement)[0])
        if re.search(r"extra == .baselines.", requirement) or extra == "":
            yield requirement
        elif extra:
            yield f"{requirement}; extra == '{extra}'"
