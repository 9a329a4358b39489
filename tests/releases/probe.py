"""Writes the public surface of the installed release to surface.json.

It runs inside that release's `shroom shell`, so it imports nothing of the project by an internal
name. Each part of the surface lists what it `has` and what it `needs` from a caller.
"""

import inspect
import io
import json
import re
import sys
from contextlib import redirect_stdout, suppress
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from unittest import mock

import typer
from django.test import Client
from django.urls import URLResolver, get_resolver

ATTRIBUTES = {
    "Result": "metrics intervals warnings signature",
    "Problem": "code message file count examples options fields as_dict",
    "Limits": "upload_mb unpacked_mb members nesting datapoints",
    "Summary": "text words warnings",
    "Word": "text start end probability aligned_to",
    "Detector": "name method score finish needs models kinds suspicious flag_at version chunk_size",
    "Needs": "TEXTS MODEL CHECKPOINT",
    "Example": "key source target output reference words task checkpoint",
    "Context": "model device count",
}
"""The attributes that the docs name. The classes' other attributes are internal."""

VAL = "splits/val.model-aware.json"
COMMAND_LINES = {
    "login": "login",
    "download": "download --competition binary --split val --track model-aware --output splits",
    "stats": f"stats {VAL}",
    "baseline list": "baseline list",
    "baseline run": f"baseline run chrf {VAL} --fit {VAL} --output chrf.json",
    "baseline run, with a plug-in": f"baseline run length {VAL} --output length.json",
    "validate": f"validate chrf.json --data {VAL}",
    "score": f"score chrf.json --gold {VAL}",
    "score, when it refuses": f"score absent.json --gold {VAL}",
    "compare": f"compare chrf.json length.json --gold {VAL}",
    "submit": "submit length.json --competition binary --phase practice --track model-aware --wait",
    "leaderboard": "leaderboard --competition binary --phase practice --track model-aware",
    "import": f"import {VAL} --competition probe",
    "apply": "apply probe.toml",
    "report": "report --competition probe",
    "user add": "user add probe",
    "backup": "backup probe.zip",
    "doctor": "doctor",
}
"""Their `--json` replies are pinned. Later lines use the files of earlier ones."""


def part(has=(), needs=()):
    return {"has": sorted(set(has)), "needs": sorted(needs)}


def shroom(*arguments):
    """Run the `shroom` command in this process, which saves seconds, and return its output."""
    (script,) = entry_points(group="console_scripts", name="shroom")
    with (
        mock.patch.object(sys, "argv", ["shroom", *arguments]),
        redirect_stdout(io.StringIO()) as output,
        suppress(SystemExit),
    ):
        script.load()()
    return output.getvalue()


def commands():
    with mock.patch.object(typer.Typer, "__call__", autospec=True) as started:
        shroom()
    return _commands_under("command shroom", typer.main.get_command(started.call_args.args[0]))


def _commands_under(name, command):
    has, needs = [], []
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for parameter in command.params:
        if parameter.hidden:
            continue
        if parameter in arguments:
            names = [f"argument {arguments.index(parameter) + 1}"]
        else:
            names = parameter.opts + parameter.secondary_opts
        has += names + [f"{names[0]} {trait}" for trait in _traits(parameter)]
        if parameter.required:
            needs.append(names[0])
    yield name, part(has, needs)
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from _commands_under(f"{name} {word}", subcommand)


def _traits(parameter):
    yield "is a flag" if getattr(parameter, "is_flag", False) else "takes a value"
    if parameter.multiple or parameter.nargs == -1:
        yield "can be repeated"
    if parameter.envvar:
        yield f"reads {parameter.envvar}"
    yield from (f"can be {choice}" for choice in getattr(parameter.type, "choices", ()))


def replies():
    Path("probe.toml").write_text('slug = "probe"\ntitle = "Probe"\n')
    for name, line in COMMAND_LINES.items():
        reply = json.loads(shroom(*line.split(), "--json"))
        if name == "doctor":  # which checks fail depends on the machine
            reply["problems"] = []
        else:
            assert ("problems" in reply) == ("refuses" in name), reply
        yield f"reply of {name}", part(_keys(reply))


def _keys(value, path=""):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from _keys(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from _keys(inner, f"{path}[]")


def routes():
    document = Client().get("/api/v1/openapi.json", headers={"Host": "localhost"}).json()
    schemas = document["components"]["schemas"]
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            has, needs = _request(operation, schemas)
            for status, response in operation["responses"].items():
                has.append(status)
                for body in response.get("content", {}).values():
                    has += _described(body["schema"], f"{status} ", schemas)
            if {} not in operation.get("security", [{}]):
                needs.append("a token")
            address = re.sub(r"\{\w+\}", "*", path)
            yield f"route {method.upper()} {address}", part(has, needs)


def _request(operation, schemas):
    """Return the query parameters and form fields that a route takes, and those that it needs."""
    has, needs = [], []
    for parameter in operation["parameters"]:
        if parameter["in"] != "path":
            name = f"{parameter['in']} {parameter['name']}"
            has += [name, *_described(parameter["schema"], name, schemas)]
            if parameter["required"]:
                needs.append(name)
    for media_type, body in operation.get("requestBody", {}).get("content", {}).items():
        has += _described(body["schema"], f"{media_type} ", schemas)
        needs += body["schema"].get("required", [])
    return has, needs


def _described(schema, path, schemas):
    """Yield the keys, types and fixed values that a JSON schema describes."""
    if "$ref" in schema:
        schema = schemas[schema["$ref"].rpartition("/")[2]]
    if "type" in schema:
        yield f"{path}: {schema['type']}"
    for value in schema.get("enum", ()):
        yield f"{path} can be {value!r}"
    for alternative in schema.get("anyOf", ()):
        yield from _described(alternative, path, schemas)
    for key, inner in schema.get("properties", {}).items():
        yield from _described(inner, f"{path}.{key}", schemas)
    if "items" in schema:
        yield from _described(schema["items"], f"{path}[]", schemas)


def pages():
    addresses = _addresses(get_resolver(), "/")
    yield "page addresses", part(a for a in addresses if not re.match("/django-admin/.", a))


def _addresses(resolver, prefix):
    for entry in resolver.url_patterns:
        address = prefix + re.sub(r"\(\?P<.*?\)|<.*?>", "*", str(entry.pattern)).strip("^$")
        if isinstance(entry, URLResolver):
            yield from _addresses(entry, address)
        else:
            yield address


def python_names():
    for package in map(import_module, ("shroom_scoring", "shroom_worker")):
        for name in package.__all__:
            thing, title = getattr(package, name), f"python {package.__name__}.{name}"
            if inspect.isfunction(thing) or name == "Limits":
                yield f"{title}()", _signature(thing)
            if inspect.isclass(thing):
                yield from _class(title, thing, ATTRIBUTES.get(name, "").split())


def _class(title, cls, documented):
    declared = {name for base in cls.__mro__ for name in inspect.get_annotations(base)}
    has = [name for name in documented if name in declared or hasattr(cls, name)]
    for name in list(has):
        value = getattr(cls, name, None)
        if inspect.isfunction(value):
            yield f"{title}.{name}()", _signature(value)
        elif cls.__name__ == "Detector" and hasattr(cls, name):
            has.append(f"{name} = {value}")
    if issubclass(cls, Exception):
        has += ["can be raised", *(name for name in ["problems"] if hasattr(cls(), name))]
    yield title, part(has)


def _signature(function):
    has, needs = [], []
    for position, parameter in enumerate(inspect.signature(function).parameters.values(), start=1):
        if parameter.kind is not parameter.POSITIONAL_ONLY:
            has.append(f"{parameter.name} by name")
        if parameter.kind is not parameter.KEYWORD_ONLY:
            has.append(f"{parameter.name} at position {position}")
        if parameter.default is parameter.empty:
            needs.append(parameter.name)
        else:
            has.append(f"{parameter.name} = {parameter.default!r}")
    return part(has, needs)


if __name__ == "__main__":
    surface = dict([*commands(), *routes(), *pages(), *python_names(), *replies()])
    Path("surface.json").write_text(json.dumps(surface))
