"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Predictions = Annotated[Path, Argument(help="A predictions file, in any accepted form.")]
Competition = Annotated[str, Option(metavar="SLUG", help="The competition's short name.")]
LabelField = Annotated[str, Option(metavar="FIELD", help="The field that holds your labels.")]
ProbabilityField = Annotated[
    str, Option(metavar="FIELD", help="The field that holds your probabilities.")
]
