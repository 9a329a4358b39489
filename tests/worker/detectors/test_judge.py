import json
import math
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from shroom_scoring import Refused
from shroom_worker.detectors.builtin.judges import PROMPT
from shroom_worker.models import endpoint
from shroom_worker.models.faults import PassingFault
from tests.worker.helpers import EXAMPLES, chunk, example

pytestmark = pytest.mark.model

NAME = "llm-judge"
CHAT = "{% for turn in messages %}[CLS] user {{ turn.content }} [SEP]{% endfor %} assistant"


@pytest.fixture(scope="module")
def causal(tmp_path_factory):
    import transformers as tf

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "user", "assistant", "yes", "no"]
    words += sorted({word for each in EXAMPLES for word in each.source.lower().split()} - {"yes"})
    tokenizer = tf.BertTokenizer({word: number for number, word in enumerate(words)})
    tokenizer.chat_template = CHAT
    tf.set_seed(0)
    config = tf.GPT2Config(vocab_size=len(words), n_positions=64, n_embd=16, n_layer=1, n_head=2)
    config.initializer_range = 0.5
    folder = tmp_path_factory.mktemp("causal")
    tf.GPT2LMHeadModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def test_a_padded_batch_equals_each_chat_alone(causal):
    import torch
    import transformers as tf

    network = tf.AutoModelForCausalLM.from_pretrained(causal)
    tokenizer = tf.AutoTokenizer.from_pretrained(causal)
    plain = []
    for each in EXAMPLES:
        prompt = PROMPT.format(reference=each.reference, output=each.output)
        text = f"[CLS] user {prompt} [SEP] assistant"
        logits = network(torch.tensor([tokenizer.encode(text, add_special_tokens=False)])).logits
        plain.append(logits[0, -1, [7, 8]].softmax(0)[1].item())
    assert chunk([NAME], model=causal).scores[NAME] == pytest.approx(plain, abs=1e-5)
    assert max(plain) - min(plain) > 0.01


def test_a_long_reference_is_cut_and_the_question_is_not(causal):
    texts = [example("the market " * n, "It opens.") for n in (100, 200)]
    result = chunk([NAME], texts, model=causal)
    assert result.fallbacks[NAME] == {"The longer text was cut to fit the model": 2}
    assert result.scores[NAME][0] == pytest.approx(result.scores[NAME][1])
    for prompt, cause in (("Is it true?", "needs {output}"), ("no " * 99 + "{output}", "too long")):
        with pytest.raises(Refused, match=cause):
            chunk([NAME], model=causal, options={"prompt": prompt})


def test_a_real_encoder_decoder_doubts_a_contradiction_more(from_hub):
    source = "The library closes at six on weekdays."
    texts = [example(source, source), example(source, "The library never closes on weekdays.")]
    options = {
        "prompt": "Premise: {reference}\nHypothesis: {output}\n"
        "Does the premise entail the hypothesis?"
    }
    faithful, invented = chunk(
        [NAME], texts, model=from_hub("google/flan-t5-small"), options=options
    ).scores[NAME]
    assert faithful < invented


def answer(**probabilities):
    options = [{"token": token, "logprob": math.log(p)} for token, p in probabilities.items()]
    return 200, {"choices": [{"logprobs": {"content": [{"top_logprobs": options}]}}]}


@pytest.fixture
def server(monkeypatch):
    """A loopback server that gives its `replies` in turn. For None, it hangs."""
    ended = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append((self.path, self.headers["Authorization"], body))
            if (reply := server.replies.pop(0)) is None:
                ended.wait()
                return
            self.send_response(reply[0])
            self.end_headers()
            self.wfile.write(json.dumps(reply[1]).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("SHROOM_JUDGE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("SHROOM_JUDGE_KEY", "secret-key")
        monkeypatch.setattr(endpoint, "PAUSES", (0, 0, 0))
        monkeypatch.setattr(endpoint, "TIMEOUT_SECONDS", 3)
        yield server
        ended.set()
        server.shutdown()


def ask():
    texts = [example("A {output} source.", "An output.")]
    options = {"prompt": "{reference} {output}"}
    return chunk([NAME], texts, model="endpoint:llama", options=options).scores[NAME][0]


def test_an_endpoint_is_asked_again_after_a_hang_or_a_passing_fault(server):
    server.replies = [None, (503, {}), (429, {}), answer(No=0.4, no=0.2, Yes=0.2, The=0.1)]
    assert ask() == pytest.approx(0.75)
    path, key, body = server.requests[-1]
    assert (path, key, body["model"]) == ("/v1/chat/completions", "Bearer secret-key", "llama")
    assert body["messages"] == [{"role": "user", "content": "A {output} source. An output."}]
    server.replies = [answer(Perhaps=0.9)]
    assert ask() is None
    server.replies = [(503, {})] * 4
    with pytest.raises(PassingFault, match="503"):
        ask()


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((401, "bad secret-key"), r"Unauthorized. Check SHROOM_JUDGE_KEY\.$"),
        ((404, "no model llama"), "no model llama"),
        ((200, {"choices": [{"logprobs": None}]}), "top_logprobs"),
    ],
)
def test_a_final_refusal_names_its_cause_and_is_not_retried(server, reply, cause):
    server.replies = [reply]
    with pytest.raises(Refused, match=cause):
        ask()
    assert len(server.requests) == 1


def test_no_endpoint_is_called_unless_an_admin_has_set_one():
    with pytest.raises(Refused, match="Set SHROOM_JUDGE_URL"):
        ask()
