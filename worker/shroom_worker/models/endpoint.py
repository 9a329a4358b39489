"""Asking a yes-or-no question through an OpenAI-compatible server, such as vLLM or Ollama.

Its address comes only from the worker's environment, so an organizer can't send texts elsewhere.
"""

import math
import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any

from shroom_scoring.problems import refusal, shorten
from shroom_worker.models.faults import PassingFault, summary_of

if TYPE_CHECKING:
    import httpx

PREFIX = "endpoint:"
"""Stands before the name of a model that the server has."""
TIMEOUT_SECONDS = 60
PAUSES = (1.0, 4.0, 15.0)
"""The seconds to wait before each retry."""
REQUESTS_AT_ONCE = 4


def probabilities_of_no(model: str, prompts: Sequence[str]) -> list[float | None]:
    """Return each answer's probability of "no" against "yes", or None if it has neither word."""
    import httpx  # deferred, since every process imports the detectors

    url, key = os.environ.get("SHROOM_JUDGE_URL", ""), os.environ.get("SHROOM_JUDGE_KEY", "")
    if not url.startswith(("http://", "https://")):
        text = "Set SHROOM_JUDGE_URL where the model runs, to an address like http://localhost:8000/v1."
        raise refusal("setting", f"{model} needs a server. {text}")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    with (
        httpx.Client(base_url=url, headers=headers, timeout=TIMEOUT_SECONDS) as client,
        ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool,
    ):
        return list(pool.map(partial(_ask, client, model.removeprefix(PREFIX)), prompts))


def _ask(client: "httpx.Client", model: str, prompt: str) -> float | None:
    request = {
        "model": model,
        "messages": [{"role": "user", "content": prompt}],
        "max_tokens": 1,
        "temperature": 0,
        "logprobs": True,
        "top_logprobs": 20,
    }
    for pause in PAUSES:
        try:
            return _probability_of_no(_post(client, request))
        except PassingFault:
            time.sleep(pause)
    return _probability_of_no(_post(client, request))


def _post(client: "httpx.Client", request: dict[str, Any]) -> "httpx.Response":
    import httpx

    try:
        response = client.post("chat/completions", json=request)
    except httpx.TransportError as error:
        raise PassingFault(
            "endpoint", f"The judge's server didn't answer: {summary_of(error)}."
        ) from None
    text = f"The judge's server answered {response.status_code} {response.reason_phrase}."
    if response.is_server_error or response.status_code in (408, 429):
        raise PassingFault("endpoint", text)
    if response.status_code in (401, 403):  # such a reply may quote the key
        raise refusal("endpoint", f"{text} Check SHROOM_JUDGE_KEY.")
    if not response.is_success:
        raise refusal("endpoint", f"{text} {shorten(response.text, 200)}")
    return response


def _probability_of_no(response: "httpx.Response") -> float | None:
    weights = {"yes": 0.0, "no": 0.0}
    try:
        for option in response.json()["choices"][0]["logprobs"]["content"][0]["top_logprobs"]:
            if (word := option["token"].strip().lower()) in weights:
                weights[word] += math.exp(option["logprob"])
    except (ValueError, LookupError, TypeError):
        text = "The judge's server gave no log-probabilities. It must support top_logprobs."
        raise refusal("endpoint", text) from None
    total = sum(weights.values())
    return weights["no"] / total if total else None
