"""A reader who follows a guide: saves its files, runs its commands and stops at its pictures."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from string import Template

from tests.documents import DOCS, Picture, steps_in
from tests.harness.services import eventually

_WITHOUT_THE_SERVERS_LIBRARIES = """
import sys
assert not {"django", "celery", "psycopg", "sqlite3", "torch"} & set(sys.modules)
"""
_ASSIGNMENT = re.compile(r"[A-Z_]+=")


class Reader:
    """Follows one guide from top to bottom, in the folder and the environment of `site`.

    `words` maps each of the guide's placeholders to what the reader types instead. `on_picture`
    is called with a picture's name once the browser shows that picture's page. `said` collects what
    the commands print.
    """

    def __init__(self, guide, site, on_picture, words=(), forks=True):
        self.site, self.words, self.said = site, dict(words), []
        self._steps = iter(steps_in(DOCS / f"{guide}.md"))
        self._on_picture, self._forks = on_picture, forks
        programs = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        site.env |= {"HOME": str(site.folder), "PATH": programs}

    @contextmanager
    def picture(self, name):
        """Follow the guide down to its next picture. The body does that step in the browser."""
        assert self._follow() == name
        yield
        self._on_picture(name)

    def finish(self):
        """Follow the rest of the guide, which must have no more pictures."""
        assert self._follow() is None

    def _follow(self):
        for step in self._steps:
            if isinstance(step, Picture):
                return step.name
            if not step.note.startswith("not run: "):
                self._do(step)
        return None

    def _do(self, block):
        if block.file_name:
            path = self.site.folder / block.file_name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block.text)
        elif block.language == "sh":
            for line in block.lines:
                self._check(line, self._type(line), fails=block.note == "fails")
        else:
            code = block.text + _WITHOUT_THE_SERVERS_LIBRARIES
            arguments = {"python": ["python", "-c", code], "diff": ["git", "apply"]}[block.language]
            self._check(block.text, self._run(arguments, block.text))

    def _check(self, given, done, fails=False):
        if done:
            self.said.append(done.stdout)
            print(f"$ {given}\n{done.stdout}{done.stderr}")
            assert done.returncode == int(fails), given

    def _type(self, line):
        """Run a line as a shell would, but fork `shroom`, which spares most of its time."""
        for placeholder, value in self.words.items():
            line = line.replace(placeholder, value)
        env = self.site.env
        words = shlex.split(Template(line).safe_substitute(env))
        given = {}
        while _ASSIGNMENT.match(words[0]):
            given.update([words.pop(0).split("=", 1)])
        match words:
            case ["export", assignment]:
                env.update([assignment.split("=", 1)])
            case ["cd", folder]:
                self.site.folder /= folder.replace("~", env["HOME"])
            case ["shroom", "serve", *options]:
                server = self.site.fork("serve", *options, "--no-gpu-worker")
                eventually(lambda: "Ctrl-C" in self.site.log or server.poll() is not None, 120)
                assert server.poll() is None, self.site.log
                eventually(lambda: self.site.run("doctor").returncode == 0, pause=0.5)
            case ["shroom", *arguments] if self._forks:
                return self.site.run(*arguments, **given)
            case _:
                return self._run(["bash", "-c", line])
        return None

    def _run(self, arguments, stdin=""):
        where = {"cwd": self.site.folder, "env": self.site.env}
        return subprocess.run(arguments, input=stdin, capture_output=True, text=True, **where)
