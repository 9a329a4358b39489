"""Tiny images, and a split in the form of SHROOM-Visions that names them."""

import io

from PIL import Image


def picture(shade, format="PNG", note=""):
    """An image that differs by its shade. `note` follows its last byte, for a test to look for."""
    buffer = io.BytesIO()
    Image.new("RGB", (48, 32), (shade, 120, 200)).save(buffer, format)
    return buffer.getvalue() + note.encode()


def described(*names, first_id=0):
    """A datapoint for each image's name."""
    span = {"start": 2, "end": 5, "prob": 1.0, "label": "invention"}
    return [
        {
            "id": f"en-{number}",
            "language": "en",
            "prompt": "Describe it.",
            "image_name": name,
            "response": f"A red kite, number {number}",
            "labels": [span],
        }
        for number, name in enumerate(names, first_id)
    ]
