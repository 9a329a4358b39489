"""Asking a site about all that it holds, and comparing its answers with recorded ones."""

import csv
import hashlib
import io
import json
import math
import re
import tomllib
import zipfile
from contextlib import ExitStack
from email.message import Message
from pathlib import PurePath

from tests.releases.visiting import signed_in, visitor

ANONYMOUS = "anonymous"
_OF_THE_DAY = re.compile(r" > quota > \d+ > (today_left|resets_at) was (?!None).*, and is (?!None)")


def ask(site, accounts, paths):
    """Return the site's answers by viewer and path. `paths` lists what each viewer asks for."""
    with ExitStack() as cleanup:
        clients = {ANONYMOUS: cleanup.enter_context(visitor(site))}
        for name in paths.keys() - clients.keys():
            clients[name] = signed_in(site, accounts[name])
            cleanup.callback(clients[name].close)
        return {
            name: {path: _answer(clients[name].get(path)) for path in asked}
            for name, asked in paths.items()
        }


def _answer(response):
    """Return a response's status and data. The wording of pages and refusals is free to change."""
    answer = {"status": response.status_code}
    if not response.is_success:
        return answer
    if "Content-Disposition" in response.headers:
        header = Message()
        header["Content-Disposition"] = response.headers["Content-Disposition"]
        answer["file"] = header.get_filename()
        answer["content"] = _parse(answer["file"], response.content)
    elif "json" in response.headers["Content-Type"]:
        answer["content"] = response.json()
    return answer


def _parse(name, content):
    """Return a file as plain data, so that a later release can add keys and columns to it."""
    match PurePath(name).suffix:
        case ".json":
            return json.loads(content)
        case ".jsonl" if "/data/" in f"/{name}":  # the splits in a bundle
            return [json.loads(line) for line in content.splitlines()]
        case ".toml":
            return tomllib.loads(content.decode())
        case ".csv":
            return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
        case ".zip":
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                return {each: _parse(each, archive.read(each)) for each in archive.namelist()}
        case _:
            return hashlib.sha256(content).hexdigest()


def lasting(faults):
    """Return the differences but for the daily quota's, which starts anew on each day."""
    return [fault for fault in faults if not _OF_THE_DAY.search(fault)]


def differences(recorded, found, place=""):
    """List where `found` lacks or changes something of `recorded`. Added keys don't count."""
    if isinstance(recorded, dict) and isinstance(found, dict):
        within = f"{place} > " if place else ""
        faults = [f"{within}{key} is missing" for key in recorded if key not in found]
        for key in recorded.keys() & found.keys():
            faults += differences(recorded[key], found[key], f"{within}{key}")
        return faults
    if isinstance(recorded, list) and isinstance(found, list):
        if len(recorded) != len(found):
            return [f"{place} had {len(recorded)} elements, and has {len(found)}"]
        return differences(dict(enumerate(recorded)), dict(enumerate(found)), place)
    if isinstance(recorded, float) and isinstance(found, float):
        # Another processor may round the last digits of a sum differently.
        is_same = math.isclose(recorded, found, rel_tol=1e-12, abs_tol=1e-12)
    else:
        is_same = recorded == found
    return [] if is_same else [f"{place} was {recorded!r:.200}, and is {found!r:.200}"]
