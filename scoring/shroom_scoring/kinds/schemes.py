"""Each kind's annotation scheme."""

from shroom_scoring.kinds.annotating import Scheme
from shroom_scoring.kinds.binary.annotating import BinaryScheme
from shroom_scoring.kinds.spans.annotating import SpansScheme
from shroom_scoring.kinds.words.annotating import WordsScheme

SCHEMES: dict[str, Scheme] = {
    "binary": BinaryScheme(),
    "words": WordsScheme(),
    "spans": SpansScheme(),
}
