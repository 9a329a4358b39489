"""What every process takes from the environment: its data directory, and the form of its log."""

import json
import logging
import os
from datetime import UTC, datetime
from pathlib import Path

from shroom_scoring.problems import refusal


def data_dir() -> Path:
    return Path(os.environ.get("SHROOM_DATA_DIR") or "shroom-data").expanduser().resolve()


_STANDARD_ATTRIBUTES = vars(logging.makeLogRecord({})).keys() | {"message", "asctime"}
_LEVELS = ("debug", "info", "warning", "error")


class JsonFormatter(logging.Formatter):
    """Formats a record as one line of JSON, with a field for each value given as `extra`."""

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
        }
        for name, value in vars(record).items():
            if name not in _STANDARD_ATTRIBUTES and isinstance(value, str | int | float):
                line[name] = value
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


def _setting(name: str, default: str, allowed: tuple[str, ...]) -> str:
    """Return an environment variable's value, and refuse one that isn't allowed."""
    value = os.environ.get(name, "").strip().lower() or default
    if value not in allowed:
        raise refusal("setting", f"{name} must be one of {', '.join(allowed)}.")
    return value


def set_up_logging() -> None:
    """Send the log to standard error, in the format and at the level that the environment sets."""
    handler = logging.StreamHandler()
    if _setting("SHROOM_LOG_FORMAT", "text", ("text", "json")) == "json":
        handler.setFormatter(JsonFormatter())
    else:
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.captureWarnings(True)
    level = _setting("SHROOM_LOG_LEVEL", "warning", _LEVELS).upper()
    for package in ("shroom_platform", "shroom_worker"):
        logging.getLogger(package).setLevel(level)
    logging.getLogger("django.request").setLevel(logging.ERROR)
