"""Small checkpoints with the files of older repositories, such as the task's own."""

import io
import json
import shutil
from pathlib import Path

import sentencepiece
import torch
from safetensors.torch import load_file

from shroom_fixtures.demo import read_table


def older_layout(checkpoint, folder, *, without=(), **settings):
    """Copy a checkpoint with pickled weights, no generation_config.json, and an edited config."""
    folder = Path(shutil.copytree(checkpoint, folder))
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    for name in ("model.safetensors", "generation_config.json"):
        (folder / name).unlink()
    config = json.loads((folder / "config.json").read_text()) | settings
    kept = {name: value for name, value in config.items() if name not in without}
    (folder / "config.json").write_text(json.dumps(kept))
    return folder


def save_paraphraser(folder):
    """A Pegasus with only a SentencePiece model for a tokenizer, and no start token."""
    import transformers

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(row["src"] for row in read_table("PG")),
        model_writer=model,
        vocab_size=100,
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
        minloglevel=2,
    )
    sizes = {"d_model": 16, "max_position_embeddings": 60, "vocab_size": 100 + 103}
    for side in ("encoder", "decoder"):
        sizes |= {f"{side}_layers": 2, f"{side}_attention_heads": 2, f"{side}_ffn_dim": 16}
    network = transformers.PegasusForConditionalGeneration(transformers.PegasusConfig(**sizes))
    weights = {k: v for k, v in network.state_dict().items() if "embed_positions" not in k}
    torch.save(weights, folder / "pytorch_model.bin")
    ids = {"bos_token_id": 0, "pad_token_id": 0, "eos_token_id": 1}
    search = {"max_length": 60, "num_beams": 8, "length_penalty": 0.8}
    (folder / "config.json").write_text(
        json.dumps({"model_type": "pegasus"} | sizes | ids | search)
    )
    (folder / "tokenizer_config.json").write_text('{"model_max_length": 60}')
    (folder / "spiece.model").write_bytes(model.getvalue())
    return str(folder)
