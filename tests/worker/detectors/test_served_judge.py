"""`llm-judge` behind an OpenAI-compatible server, which is a mock on a loopback port."""

import json
import math
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from shroom_scoring import Refused
from shroom_worker.detectors.registry import detector_named
from shroom_worker.models import endpoint
from shroom_worker.models.faults import PassingFault
from shroom_worker.runs.choices import RunChoices
from shroom_worker.runs.chunks import score_chunk
from tests.examples import datapoints
from tests.worker.helpers import EXACT, EXAMPLES, chunk, example

NAME, MODEL = "llm-judge", "endpoint:llama"
FILLER = "Nothing happens here. " * 400


def answer(**probabilities):
    options = [{"token": token, "logprob": math.log(p)} for token, p in probabilities.items()]
    return 200, {"choices": [{"logprobs": {"content": [{"top_logprobs": options}]}}]}


USUAL = answer(No=0.4, no=0.2, Yes=0.2, The=0.1)
THINKING = answer(**{"<think>": 0.999, "No": math.exp(-27)})


def prompt_of(request):
    return request["messages"][0]["content"]


@contextmanager
def mock_server(monkeypatch):
    """Gives its `replies` in turn, and then what `reply_to` makes of a request. None hangs up."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append(request)
            server.seen = self.path, self.headers["Authorization"]
            if reply := server.replies.pop(0) if server.replies else server.reply_to(request):
                status, body, *retry_after = reply
                self.send_response(status)
                for value in retry_after:
                    self.send_header("Retry-After", value)
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.replies, server.reply_to = [], [], lambda request: USUAL
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("SHROOM_JUDGE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("SHROOM_JUDGE_KEY", "secret-key")
        yield server
        server.shutdown()


@pytest.fixture
def server(monkeypatch):
    with mock_server(monkeypatch) as server:
        yield server


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that the client would have slept."""
    slept = []
    monkeypatch.setattr(endpoint, "time", SimpleNamespace(sleep=slept.append, time=time.time))
    return slept


def ask(examples=EXAMPLES[:1], **options):
    return chunk([NAME], examples, model=MODEL, options=options).scores[NAME]


def test_a_request_has_the_key_the_model_and_the_texts_as_they_are(server):
    texts = [example("A {output} source.", "An output.")]
    assert ask(texts, prompt="{reference} {output}") == [pytest.approx(0.75)]
    assert server.seen == ("/v1/chat/completions", "Bearer secret-key")
    assert server.requests[-1]["model"] == "llama"
    assert prompt_of(server.requests[-1]) == "A {output} source. An output."


def test_a_server_is_asked_again_after_a_passing_fault(server, pauses):
    server.replies = [None, (503, {}), (408, {}, "7")]
    assert (ask(), pauses) == ([pytest.approx(0.75)], [1, 4, 7])
    server.replies = [(503, "loading the model")] * 4
    with pytest.raises(PassingFault, match=r"503.*loading the model"):
        ask()


def test_a_server_that_hangs_is_given_up(server, monkeypatch):
    monkeypatch.setattr(endpoint, "TIMEOUT_SECONDS", 0.05)
    ended = threading.Event()
    server.reply_to = lambda request: ended.wait() and None
    with pytest.raises(PassingFault, match="didn't answer"):
        ask()
    ended.set()


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((401, "bad secret-"), r"Unauthorized. Check SHROOM_JUDGE_KEY\.$"),
        ((404, "no model llama for secret-key"), r"no model llama for \[the key\]"),
        ((429, {"error": {"code": "insufficient_quota"}}), "insufficient_quota"),
        ((200, {"choices": [{"logprobs": None}]}), "top_logprobs"),
        (THINKING, 'starts with "<think>"'),
    ],
)
def test_a_final_refusal_names_its_cause_after_one_request(server, reply, cause):
    server.replies = [reply]
    with pytest.raises(Refused, match=cause) as refused:
        ask(EXAMPLES)
    assert (len(server.requests), refused.type) == (1, Refused)


def test_no_server_is_called_unless_an_admin_has_set_one(monkeypatch):
    monkeypatch.delenv("SHROOM_JUDGE_URL", raising=False)
    with pytest.raises(Refused, match="Set SHROOM_JUDGE_URL"):
        ask()


@pytest.mark.parametrize(
    "is_off",
    [
        lambda request: request["chat_template_kwargs"]["enable_thinking"] is False,
        lambda request: request["reasoning_effort"] == "none",
    ],
    ids=["vllm", "ollama"],
)
def test_thinking_is_turned_off(server, is_off):
    server.reply_to = lambda request: USUAL if is_off(request) else THINKING
    assert ask() == [pytest.approx(0.75)]


def test_a_field_that_the_server_rejects_is_left_out_from_then_on(server):
    rejection = (400, {"loc": ["body", "reasoning_effort"], "msg": "should be low or high"})
    server.reply_to = lambda request: rejection if "reasoning_effort" in request else USUAL
    assert ask(EXAMPLES) == pytest.approx([0.75] * len(EXAMPLES))
    assert sum("reasoning_effort" in request for request in server.requests) == 1
    assert "chat_template_kwargs" in server.requests[-1]


def test_a_stray_no_is_not_a_score(server):
    server.replies = [USUAL, THINKING]
    assert ask() == [None]


@pytest.mark.parametrize(
    ("headers", "waits"),
    [
        (["45"], [45] * 5),
        (["date"], [100] * 5),
        ([], [1, 4, 15, 60, 60]),
        (["soon"], [1, 4, 15, 60, 60]),
    ],
)
def test_a_limit_by_the_minute_is_waited_out(server, pauses, monkeypatch, headers, waits):
    monkeypatch.setattr(endpoint.time, "time", lambda: 1e9)
    headers = [formatdate(1e9 + 100, usegmt=True) if each == "date" else each for each in headers]
    server.replies = [(429, "slow down", *headers)] * 5
    assert (ask(), pauses) == ([pytest.approx(0.75)], waits)


def test_a_limit_by_the_day_is_reported_in_the_servers_words(server, pauses):
    server.replies = [(429, "1000 requests a day", "86400")]
    with pytest.raises(PassingFault, match="1000 requests a day"):
        ask()
    assert pauses == []


def test_a_document_is_asked_about_one_sentence_at_a_time(server):
    def reply_to(request):
        reference, output = prompt_of(request).split("|")
        return answer(yes=0.9) if output in reference else answer(no=0.9)

    server.reply_to = reply_to
    texts = [example(FILLER + "The road closed.", "The road closed. Snow fell.")]
    assert ask(texts, prompt="{reference}|{output}") == [0.5]


def test_a_prompt_without_the_reference_reads_the_whole_output(server):
    ask([example(FILLER, "The road closed. Snow fell.")], prompt="Fluent? {output}")
    assert prompt_of(server.requests[-1]) == "Fluent? The road closed. Snow fell."


@pytest.mark.parametrize(("context", "taken"), [("", 4_096), ("1000", 1_000), ("", 700)])
def test_a_long_item_is_shortened_to_its_evidence(server, monkeypatch, context, taken):
    """A server that takes less than the worker assumes says so, as vLLM and llama.cpp do."""
    monkeypatch.setenv("SHROOM_JUDGE_CONTEXT", context)
    too_long = (400, "the request exceeds the available context size")
    server.reply_to = lambda request: too_long if len(prompt_of(request)) > taken else USUAL
    texts = [example(FILLER + "Dogs barked all night.", "Dogs barked.")]
    result = chunk([NAME], texts, model=MODEL, options={"evidence": "all"})
    assert result.scores[NAME] == [pytest.approx(0.75)]
    assert list(result.fallbacks[NAME].values()) == [1]
    sent = [prompt_of(request) for request in server.requests]
    assert max(map(len, sent)) < int(context or 4_096)
    assert "all night" in sent[-1]
    assert sent[-1].endswith("Answer yes or no.")


def test_only_real_scores_are_kept_and_only_for_their_server(server, monkeypatch, tmp_path):
    monkeypatch.setenv("SHROOM_SCORE_CACHE_MB", "10")
    monkeypatch.setenv("SHROOM_SCORE_CACHE_DIR", str(tmp_path))

    def cached():
        detectors, choices = [detector_named(NAME)], RunChoices(model=MODEL)
        return score_chunk(detectors, EXAMPLES[:1], choices, EXACT, cached=True).scores[NAME][0]

    server.replies = [USUAL, THINKING]
    assert [cached(), cached(), cached()] == [None, pytest.approx(0.75), pytest.approx(0.75)]
    assert len(server.requests) == 4
    with mock_server(monkeypatch) as other:
        other.reply_to = lambda request: answer(yes=0.9)
        assert cached() == 0


WITHOUT_THE_EXTRA = """
import sys
sys.modules.update(torch=None, transformers=None, diskcache=None)
from shroom_worker.cli import main
main()
"""


def test_a_run_needs_no_torch_and_is_signed_with_no_precision(server, tmp_path):
    (tmp_path / "test.json").write_text(json.dumps(datapoints(range(2), [0, 5])))
    command = f"baseline run {NAME} test.json --model {MODEL} --output out.json --json".split()
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_THE_EXTRA, *command], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    signature = json.loads(done.stdout)["signature"]
    assert f"model:{MODEL}" in signature
    assert "precision" not in signature
