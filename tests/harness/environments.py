"""Virtual environments that hold a wheel and just the libraries that it declares."""

import subprocess
import sys
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement

UNIX_ONLY = ["fcntl", "grp", "pty", "pwd", "resource", "termios", "tty", "uvloop"]
"""The modules that Windows lacks."""


def new_environment(folder: Path, wheel: object) -> tuple[Path, Path]:
    """Install a wheel from a path or an address, and return the folders of scripts and packages.

    Its libraries are links to those of the tests, so nothing else is downloaded.
    """
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", str(folder / "bin/python")]
    subprocess.run([*pip, "install", "--no-index", "--no-deps", str(wheel)], check=True)
    [packages] = folder.glob("lib/python*/site-packages")
    [installed] = Distribution.discover(path=[str(packages)])
    for library in {each.name: each for each in _libraries_for(installed.requires)}.values():
        for name in {file.parts[0] for file in library.files or ()} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(str(library.locate_file(name)))
    return folder / "bin", packages


def _libraries_for(
    requirements: Iterable[str] | None, extras: Iterable[str] = ("",)
) -> Iterator[Distribution]:
    """Yield the installed libraries that these requirements need, with all that those need."""
    for needed in map(Requirement, requirements or ()):
        if not needed.marker or any(needed.marker.evaluate({"extra": each}) for each in extras):
            library = distribution(needed.name)
            assert needed.specifier.contains(library.version, prereleases=True), needed
            yield library
            yield from _libraries_for(library.requires, ("", *needed.extras))
