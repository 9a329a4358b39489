"""Small random checkpoints, made and scored by `unbabel-comet`. It runs in that package's Python.

It reads `rows.json` in the folder that it is given, and writes each checkpoint with its scores.
"""

import json
import sys
from pathlib import Path
from typing import Any

import comet
import pytorch_lightning
import torch
import transformers
import yaml

CHECKPOINTS: dict[str, tuple[Any, dict[str, Any]]] = {
    "sparsemax": (
        comet.models.RegressionMetric,
        {"layer_transformation": "sparsemax", "layer_norm": False},
    ),
    "softmax": (
        comet.models.RegressionMetric,
        {"layer_transformation": "softmax", "layer_norm": True},
    ),
    "one-layer": (comet.models.RegressionMetric, {"layer": 2}),
    "no-reference": (
        comet.models.ReferencelessRegression,
        {"layer_norm": True, "final_activation": "Sigmoid"},
    ),
}


def save_encoder(folder: Path) -> None:
    """Save XLM-R's real tokenizer, with the configuration of a small network."""
    tokenizer = transformers.AutoTokenizer.from_pretrained("FacebookAI/xlm-roberta-base")
    tokenizer.save_pretrained(folder)
    config = {"model_type": "xlm-roberta", "vocab_size": len(tokenizer), "initializer_range": 0.3}
    config |= {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
    config |= {"intermediate_size": 24, "max_position_embeddings": 66}
    (folder / "config.json").write_text(json.dumps(config))


def save_checkpoint(folder: Path, model: Any) -> Path:
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if name.startswith("layerwise_attention."):  # they would all start out equal
                weight.add_(torch.randn_like(weight) / 2)
    path = folder / "checkpoints" / "model.ckpt"
    path.parent.mkdir(parents=True)
    options = dict(model.hparams)
    saved = {"state_dict": model.state_dict(), "hyper_parameters": options}
    torch.save(saved | {"pytorch-lightning_version": pytorch_lightning.__version__}, path)
    (folder / "hparams.yaml").write_text(yaml.safe_dump(options))
    return path


def main() -> None:
    folder = Path(sys.argv[1])
    rows = json.loads((folder / "rows.json").read_text())
    save_encoder(folder / "encoder")
    torch.manual_seed(0)
    for name, (model_class, options) in CHECKPOINTS.items():
        model = model_class(
            pretrained_model=str(folder / "encoder"),
            load_pretrained_weights=False,
            hidden_sizes=[12, 5],
            **options,
        )
        loaded = comet.load_from_checkpoint(save_checkpoint(folder / name, model))
        scores = loaded.predict(rows, gpus=0, num_workers=0, progress_bar=False).scores
        baseline = "comet" if loaded.requires_references() else "comet-qe"
        (folder / name / "scores.json").write_text(json.dumps([baseline, scores]))


if __name__ == "__main__":
    main()
