"""Checkpoints as the hub has them, and a local stand-in for the hub that fails in several ways."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import sentencepiece

from shroom_scoring import Refused
from shroom_worker import summarize
from shroom_worker.models import runtime
from shroom_worker.models.seq2seq import Seq2Seq
from tests.worker.helpers import EXACT, EXAMPLES, chunk
from tests.worker.models.replicas import older_layout, save_paraphraser

pytestmark = pytest.mark.model

CHECKPOINT_BASELINES = ["seq-logprob", "attn-ign-src", "attn-to-eos", "bart-gbp", "mc-dsim"]


def test_every_checkpoint_baseline_runs_on_a_pegasus_that_names_no_start_token(tmp_path):
    model = save_paraphraser(tmp_path)
    scores = chunk(CHECKPOINT_BASELINES, EXAMPLES[:2], model=model).scores
    assert all(None not in each for each in scores.values())
    assert runtime.load(Seq2Seq, model, EXACT.hardware).start_id == 0
    assert summarize("The market opens.", model=model, device="cpu", precision="fp32").words


def test_pegasus_gets_its_pieces_ids_with_their_offset(tmp_path):
    """transformers 5.0 to 5.3 leave the offset out, without a word."""
    model, text = save_paraphraser(tmp_path), "The market opens at eight."
    pieces = sentencepiece.SentencePieceProcessor(model_file=f"{model}/spiece.model").encode(text)
    pair = runtime.load(Seq2Seq, model, EXACT.hardware).pair(text, text)
    assert pair.source.ids == pair.output.ids == [*(piece + 103 for piece in pieces), 1]


@pytest.mark.parametrize("architecture", ["t5", "nllb", "pegasus"])
def test_the_older_layout_gives_the_same_scores(tiny, tmp_path, architecture):
    older = older_layout(tiny(architecture), tmp_path / "older")
    scores = [
        chunk(["seq-logprob"], model=str(each)).scores for each in (tiny(architecture), older)
    ]
    assert scores[0] == scores[1]


def test_the_start_token_is_the_first_that_is_named(tiny, tmp_path):
    def start_id(name, generation=None, **settings):
        folder = older_layout(tiny("pegasus"), tmp_path / name, **settings)
        if generation:
            (folder / "generation_config.json").write_text(json.dumps(generation))
        return runtime.load(Seq2Seq, str(folder), EXACT.hardware).start_id

    assert start_id("a", {"decoder_start_token_id": 0}, decoder_start_token_id=5) == 0
    assert start_id("b", {"bos_token_id": 7}, decoder_start_token_id=5) == 5
    assert start_id("c", decoder_start_token_id=None, bos_token_id=7) == 7
    with pytest.raises(Refused, match="doesn't name the token that its decoder starts with"):
        start_id("d", decoder_start_token_id=None, bos_token_id=None)


class Hub(BaseHTTPRequestHandler):
    """Serves one checkpoint under several names, of which each has its own fault."""

    def answer(self):
        self.server.requests.append(self.path)
        name, _, file = self.path.removeprefix("/org/").partition("/resolve/")
        path = self.server.folder / file.partition("/")[2]
        status = 200 if path.is_file() and name != "absent" else 404
        is_weights = path.name == "pytorch_model.bin"
        is_recovering = name == "recovering" and not self.server.has_recovered.exists()
        if name == "down" or is_recovering or (name == "half" and is_weights):
            status = 503
        if name == "silent":
            return
        body = path.read_bytes() if status == 200 else b""
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", "1" * 40)
        if status == 404:
            self.send_header(
                "X-Error-Code", "RepoNotFound" if name == "absent" else "EntryNotFound"
            )
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = answer  # noqa: N815

    def log_message(self, *arguments):
        pass


CLIENT = """
import json, pathlib, sys, threading, time, types
from shroom_scoring import Refused
from shroom_worker.models import runtime
from tests.worker.helpers import chunk

time.sleep = lambda seconds: None
started, start = [], threading.Thread.start
threading.Thread.start = lambda thread: (started.append(thread.name), start(thread))[1]
runtime.time = types.SimpleNamespace(sleep=lambda seconds: pathlib.Path(sys.argv[1]).touch())
outcomes = {}
for name in ("recovering", "older", "down", "half", "silent", "absent"):
    try:
        outcomes[name] = chunk(["seq-logprob"], model=f"org/{name}").model
    except Refused as refused:
        outcomes[name] = f"{type(refused).__name__}: {refused}"
print(json.dumps(outcomes | {"threads": started}))
"""


@pytest.fixture(scope="module")
def outcomes(tiny, tmp_path_factory):
    """How loading each name ended. The hub's address is read once, so it takes a new process."""
    folder = tmp_path_factory.mktemp("hub")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.folder, hub.requests = older_layout(tiny("t5"), folder / "files"), []
        hub.has_recovered = folder / "recovered"
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("HF_", "DISABLE_"))
        }
        env |= {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(folder / "home"),
        }
        done = subprocess.run(
            [sys.executable, "-c", CLIENT, hub.has_recovered],
            env=env,
            cwd=Path(__file__).parents[3],
            capture_output=True,
            text=True,
            timeout=300,
        )
        hub.shutdown()
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout) | {"requests": hub.requests}


def test_pickled_weights_start_no_conversion_on_the_hub(outcomes):
    assert outcomes["older"] == "org/older@111111111111"
    assert not [name for name in outcomes["threads"] if "conversion" in name]
    assert not [path for path in outcomes["requests"] if "discussions" in path or "commits" in path]


def test_a_hub_that_recovers_is_tried_again(outcomes):
    assert outcomes["recovering"] == "org/recovering@111111111111"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("down", "answered with the status 503"),
        ("half", "answered with the status 503"),
        ("silent", "can't be reached"),
    ],
)
def test_a_hubs_fault_is_named_and_can_pass(outcomes, name, cause):
    start = f"PassingFault: Can't load the model org/{name}: the Hugging Face hub {cause}"
    assert outcomes[name].startswith(start)


def test_only_a_name_that_the_hub_lacks_is_blamed_on_the_name(outcomes):
    assert outcomes["absent"].startswith("Refused: Can't load the model org/absent")
    blamed = [name for name, outcome in outcomes.items() if "It must be a name" in outcome]
    assert blamed == ["absent"]
