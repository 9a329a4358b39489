"""Asking a yes-or-no question through an OpenAI-compatible server, such as vLLM or Ollama.

Its address comes only from the worker's environment, so an organizer can't send texts elsewhere.
"""

import math
import os
import re
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import partial
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any

from shroom_scoring.problems import refusal, shorten
from shroom_worker.models.faults import PassingFault, summary_of

if TYPE_CHECKING:
    import httpx

PREFIX = "endpoint:"
"""Stands before the name of a model that the server has."""
TIMEOUT_SECONDS = 60
PAUSES = (1.0, 4.0, 15.0)
"""The seconds to wait before each retry, unless the server names a time."""
RATE_LIMIT_SECONDS = 600
"""How long one request may wait in all for a limit on the rate of requests."""
REQUESTS_AT_ONCE = 4
USUAL_CONTEXT = 4_096
"""The tokens that Ollama reads by default. It drops part of a longer prompt without saying so."""
_TEMPLATE_TOKENS = 256
"""The part of the context that is left for the server's chat template and the answer."""

_NO_THINKING = {
    "chat_template_kwargs": {"enable_thinking": False, "thinking": False},  # vLLM and llama.cpp
    "reasoning_effort": "none",  # Ollama
}
_TOO_LONG = re.compile(r"context.(size|length|window)|too (long|large)|maximum model length", re.I)


@dataclass(frozen=True)
class Answer:
    """The first token of a judge's answer, on a server or on this machine."""

    yes: float
    no: float
    """The probabilities of the two words, each summed over its spellings."""
    likeliest: str
    is_shortened: bool = False
    """Whether the question had to be put in one of its shorter forms."""


def is_served(model: str) -> bool:
    """Whether a model runs on a server, so that it needs neither torch nor a device here."""
    return model.startswith(PREFIX)


@dataclass(frozen=True)
class Server:
    url: str
    context: int
    """How many tokens the server reads of a prompt."""

    @classmethod
    def from_environment(cls) -> "Server":
        url = os.environ.get("SHROOM_JUDGE_URL", "").strip()
        if not url.startswith(("http://", "https://")):
            text = "Set SHROOM_JUDGE_URL where the baseline runs, as in http://HOST:8001/v1."
            raise refusal("setting", f"A model named {PREFIX}NAME needs a server. {text}")
        context = os.environ.get("SHROOM_JUDGE_CONTEXT", "").strip() or str(USUAL_CONTEXT)
        if not context.isdecimal() or int(context) < 2 * _TEMPLATE_TOKENS:
            text = f"SHROOM_JUDGE_CONTEXT must be a number of tokens, from {2 * _TEMPLATE_TOKENS}."
            raise refusal("setting", text)
        return cls(url, int(context))

    def fits(self, prompt: str) -> bool:
        """Whether a prompt surely fits. The tokenizer is unknown, but no token is under a byte."""
        return len(prompt.encode()) <= self.context - _TEMPLATE_TOKENS


class ServedJudge:
    """A model on the server that the environment names."""

    def __init__(self, model: str) -> None:
        self.server, self.model = Server.from_environment(), model.removeprefix(PREFIX)
        self.key = os.environ.get("SHROOM_JUDGE_KEY", "").strip()
        self.rejected: set[str] = set()
        """The fields of `_NO_THINKING` that this server has refused, and no longer gets."""

    def answers(self, questions: Sequence[Iterable[str]]) -> list[Answer | None]:
        """Ask each question by its first prompt that fits the server, or give None if none fits."""
        import httpx  # deferred, since every process imports the detectors

        url, headers = self.server.url, {"Authorization": f"Bearer {self.key}"} if self.key else {}
        with (
            httpx.Client(base_url=url, headers=headers, timeout=TIMEOUT_SECONDS) as client,
            ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool,
        ):
            return list(pool.map(partial(self._answer, client), questions))

    def _answer(self, client: "httpx.Client", prompts: Iterable[str]) -> Answer | None:
        for place, prompt in enumerate(prompts):
            if not self.server.fits(prompt):
                continue
            response = self._ask(client, prompt)
            if response.is_success:
                return _answer_in(response, is_shortened=place > 0)
            if not _is_too_long(response):
                raise refusal("endpoint", self._described(response))
        return None

    def _ask(self, client: "httpx.Client", prompt: str) -> "httpx.Response":
        """Send a prompt with thinking turned off, in each way that the server accepts."""
        fields = {name: value for name, value in _NO_THINKING.items() if name not in self.rejected}
        request = {
            "model": self.model,
            "messages": [{"role": "user", "content": prompt}],
            "max_tokens": 1,
            "temperature": 0,
            "logprobs": True,
            "top_logprobs": 20,
        }
        response = self._post(client, request | fields)
        named = {name for name in fields if name in response.text}
        if named and response.status_code in (400, 422) and not _is_too_long(response):
            self.rejected |= named
            return self._ask(client, prompt)
        return response

    def _post(self, client: "httpx.Client", request: dict[str, Any]) -> "httpx.Response":
        """Send a request, and send it again after a fault that can pass."""
        import httpx

        for pause in (*PAUSES, None):
            try:
                response = self._post_within_rate(client, request)
            except httpx.TransportError as error:
                fault, named = f"The judge's server didn't answer: {summary_of(error)}.", None
            else:
                if not response.is_server_error and response.status_code != 408:
                    return response
                fault, named = self._described(response), _retry_after(response)
            if pause is not None:
                time.sleep(min(named or pause, TIMEOUT_SECONDS))
        raise PassingFault("endpoint", fault)

    def _post_within_rate(
        self, client: "httpx.Client", request: dict[str, Any]
    ) -> "httpx.Response":
        """Send a request, and wait out a limit on the rate. No wait restores a spent quota."""
        waited, pauses = 0.0, chain(PAUSES, repeat(60.0))
        while True:
            response = client.post("chat/completions", json=request)
            is_final = "insufficient_quota" in response.text or _is_too_long(response)
            if response.status_code != 429 or is_final:
                return response
            pause = _retry_after(response) or next(pauses)
            if (waited := waited + pause) > RATE_LIMIT_SECONDS:
                raise PassingFault("endpoint", self._described(response))
            time.sleep(pause)

    def _described(self, response: "httpx.Response") -> str:
        """Return a failure's status with the server's own words, which never show the key."""
        text = f"The judge's server answered {response.status_code} {response.reason_phrase}."
        if response.status_code in (401, 403):  # such a reply may quote a part of the key
            return f"{text} Check SHROOM_JUDGE_KEY."
        body = response.text.replace(self.key, "[the key]") if self.key else response.text
        return f"{text} {shorten(' '.join(body.split()), 300)}".strip()


def _is_too_long(response: "httpx.Response") -> bool:
    return response.status_code == 413 or (
        response.is_client_error and bool(_TOO_LONG.search(response.text))
    )


def _retry_after(response: "httpx.Response") -> float | None:
    """Return the seconds that a reply asks to wait, as a number or as a date, but at least one."""
    value = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(1.0, float(value))
    with suppress(ValueError):
        return max(1.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None


def _answer_in(response: "httpx.Response", *, is_shortened: bool) -> Answer:
    weights = {"yes": 0.0, "no": 0.0}
    try:
        options = response.json()["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
        likeliest = max(options, key=lambda option: option["logprob"])["token"]
        for option in options:
            if (word := option["token"].strip().lower()) in weights:
                weights[word] += math.exp(option["logprob"])
    except (ValueError, LookupError, TypeError):
        text = (
            "The judge's server gave no log-probabilities for the first token. It must support "
            "top_logprobs, and its model must answer without thinking first."
        )
        raise refusal("endpoint", text) from None
    return Answer(weights["yes"], weights["no"], likeliest, is_shortened)
