"""`llm-judge` through a real `llama-server`, beside the same model in this process.

It needs llama.cpp, and the `gguf` package to convert the model.
"""

import argparse
import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import gguf
import httpx
import numpy as np
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

from benchmarks.report import Report
from shroom_scoring.kinds.baselines import Example
from shroom_scoring.problems import Refused
from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.registry import detector_named
from shroom_worker.diagnostics import EXAMPLES
from shroom_worker.runs.choices import RunChoices
from shroom_worker.runs.chunks import ChunkResult, score_chunk

MODEL, NAME = "HuggingFaceTB/SmolLM2-135M-Instruct", "llm-judge"
CONTEXT = 512
"""The server's context, which is smaller than the one that a worker assumes."""


def convert(path: Path) -> None:
    """Write the model in llama.cpp's format, in fp32."""
    folder = Path(snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "model.safetensors"]))
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    tokens, _, types = zip(*gguf.vocab.BpeVocab(folder).all_tokens(), strict=True)
    special = json.loads((folder / "tokenizer.json").read_text())["added_tokens"]
    controls = {token["id"] for token in special}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if place in controls else each for place, each in enumerate(types)]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_width = config["hidden_size"] // config["num_attention_heads"]
    for name, weight in load_file(folder / "model.safetensors").items():
        if ".q_proj." in name or ".k_proj." in name:
            # transformers rotates a head's two halves against each other, and llama.cpp neighbours.
            weight = weight.unflatten(0, (-1, 2, head_width // 2)).transpose(1, 2).flatten(0, 2)
        writer.add_tensor(names.get_name(name, [".weight"]), weight.float().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def serving(program: str, model: Path) -> Iterator[str]:
    """Run the server on a free loopback port, and yield its address once it is ready."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    options = f"--host 127.0.0.1 --port {port} --ctx-size {CONTEXT} --parallel 1 --threads 1"
    with subprocess.Popen([program, "--model", model, "--log-disable", *options.split()]) as server:
        try:
            while not _is_ready(url):
                assert server.poll() is None, "The server has ended."
                time.sleep(0.5)
            yield f"{url}/v1"
        finally:
            server.terminate()


def _is_ready(url: str) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/health").is_success
    return False


def judged(model: str, examples: list[Example], **options: str) -> ChunkResult:
    choices = RunChoices(model=model, options=options)
    return score_chunk([detector_named(NAME)], examples, choices, Machine("cpu", "fp32"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", default="llama-server")
    program, report = parser.parse_args().program, Report("The judge on llama-server")
    document = replace(EXAMPLES[0], reference="Rain is due. " * 200 + EXAMPLES[0].reference)
    examples, served = [*EXAMPLES, document], "endpoint:smollm"
    with TemporaryDirectory() as folder:
        convert(Path(folder, "model.gguf"))
        with serving(program, Path(folder, "model.gguf")) as url:
            os.environ["SHROOM_JUDGE_URL"] = url
            theirs = judged(served, examples).scores[NAME]
            too_long = judged(served, [document], evidence="all")
            try:
                judged(served, examples, prompt="Write a poem about this: {output}")
                refused = ""
            except Refused as error:
                refused = str(error)
    ours = judged(MODEL, examples).scores[NAME]
    differences = np.abs(np.array(ours, dtype=float) - np.array(theirs, dtype=float))
    report.at_most(f"Largest difference on {len(examples)} items", differences.max(), 0.01)
    report.figure("Range of their scores", float(np.ptp(np.array(theirs, dtype=float))))
    is_scored = too_long.scores[NAME] != [None] and bool(too_long.fallbacks[NAME])
    report.at_least("An item beyond the context is shortened and scored", is_scored, 1)
    report.at_least("A prompt that gets no yes or no is refused", bool(refused), 1)
    print(f"  {refused}")
    report.end()


if __name__ == "__main__":
    main()
