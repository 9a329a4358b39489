"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Predictions = Annotated[Path, Argument(help="A predictions file, or a zip or folder of several.")]
Gold = Annotated[
    Path, Option(metavar="FILE", help="A labelled split, or a zip or folder of its tracks.")
]
Competition = Annotated[str, Option(metavar="SLUG", help="The competition's short name.")]
TaskName = Annotated[
    str,
    Option(
        "--task",
        metavar="NAME_OR_FILE",
        help="A task file or a built-in task. By default, the built-in one that the data fits.",
    ),
]
LabelField = Annotated[str, Option(metavar="FIELD", help="The field that holds your labels.")]
ProbabilityField = Annotated[
    str, Option(metavar="FIELD", help="The field that holds your probabilities.")
]
Phase = Annotated[str, Option(help="The phase's name.")]
Track = Annotated[str, Option(help="The track's name.")]
Folder = Annotated[Path, Option(metavar="FOLDER", help="Where to put the files.")]
