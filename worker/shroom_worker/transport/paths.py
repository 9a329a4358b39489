"""Where a site keeps its files."""

import os
from pathlib import Path


def data_dir() -> Path:
    return Path(os.environ.get("SHROOM_DATA_DIR") or "shroom-data").expanduser().resolve()
