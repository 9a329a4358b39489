import random
import zlib

import numpy as np

from shroom_platform.common.compression import pack, unpack, unpack_in_pieces
from shroom_platform.common.stored_json import from_json, to_json, values_at


def test_the_bytes_that_digests_are_taken_of_stay_the_same():
    """If a library changes them, a migration must hash the stored entries again."""
    values = {"é\n": (1, 0.1, 1.0, 1e-7, 1e21, 10**30, None)}
    assert to_json(values) == f'{{"é\\n":[1,0.1,1.0,1e-7,1e21,{10**30},null]}}'.encode()


def test_numpys_numbers_are_stored_as_plain_ones():
    assert from_json(to_json([np.float64(0.5), np.int64(2), np.True_])) == [0.5, 2, True]


def test_some_values_are_read_without_the_others():
    content = b'{"7": {"8": 1}, "\\u00e9": [2], "9": 3}'
    assert values_at(content, ["7", "8", "é"]) == {"7": {"8": 1}, "é": [2]}


def test_packed_bytes_are_in_zlibs_format_and_can_be_read_in_pieces():
    content = random.Random(0).randbytes(100_000) + bytes(3_000_000)
    assert zlib.decompress(pack(content)) == content
    for packed in (pack(content), memoryview(zlib.compress(content, 3))):
        assert b"".join(unpack_in_pieces(packed)) == unpack(packed) == content
