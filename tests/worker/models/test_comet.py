"""A small checkpoint in COMET's published layout, against its steps done one by one in NumPy."""

import numpy as np
import pytest
import torch
import transformers
import yaml
from scipy.optimize import brentq
from scipy.special import expit, softmax

from shroom_scoring import Refused
from tests.worker.helpers import EXAMPLES, chunk, example
from tests.worker.tiny_models import save_encoder

pytestmark = pytest.mark.model

MIXING, GAMMA = np.array([0.9, -0.8, 0.3, 0.5]), 1.7


def save_comet(folder, texts, hyper_parameters=None, **options):
    torch.manual_seed(0)
    config, tokenizer = save_encoder(folder / "encoder")
    encoder = transformers.AutoModel.from_config(config).eval()
    state = {f"encoder.model.{key}": value for key, value in encoder.state_dict().items()}
    for layer, value in enumerate(MIXING):
        state[f"layerwise_attention.scalar_parameters.{layer}"] = torch.tensor([value]).float()
    state["layerwise_attention.gamma"] = torch.tensor([GAMMA])
    for place, shape in {0: (12, 16 * 2 * texts), 3: (5, 12), 6: (1, 5)}.items():
        state[f"estimator.ff.{place}.weight"] = torch.randn(shape) / shape[1] ** 0.5
        state[f"estimator.ff.{place}.bias"] = torch.randn(shape[0]) / 4
    (folder / "checkpoints").mkdir()
    checkpoint = {"state_dict": state, "epoch": 1}
    if hyper_parameters:
        checkpoint["hyper_parameters"] = hyper_parameters
    torch.save(checkpoint, folder / "checkpoints/model.ckpt")
    kind = "regression_metric" if texts == 3 else "referenceless_regression_metric"
    hparams = {"class_identifier": kind, "pretrained_model": str(folder / "encoder"), **options}
    (folder / "hparams.yaml").write_text(yaml.safe_dump(hparams))
    return encoder, tokenizer, {key: value.double().numpy() for key, value in state.items()}


def step_by_step(saved, texts, options):
    encoder, tokenizer, state = saved
    weights = softmax(MIXING)
    if options.get("layer_transformation") == "sparsemax":
        shift = brentq(lambda shift: np.maximum(MIXING - shift, 0).sum() - 1, -9, 9)
        weights = np.maximum(MIXING - shift, 0)

    def embed(text):
        result = encoder(**tokenizer(text, return_tensors="pt"), output_hidden_states=True)
        layers = [layer[0].detach().double().numpy() for layer in result.hidden_states]
        if options.get("layer_norm", True):
            layers = [(layer - layer.mean()) / layer.std() for layer in layers]
        return (GAMMA * sum(w * layer for w, layer in zip(weights, layers, strict=True))).mean(0)

    s, h, *rest = map(embed, texts)
    parts = [h, s, h * s, abs(h - s)]
    for r in rest:
        parts = [h, r, h * r, abs(h - r), h * s, abs(h - s)]
    values = np.concatenate(parts)
    for place in (0, 3, 6):
        values = (
            state[f"estimator.ff.{place}.weight"] @ values + state[f"estimator.ff.{place}.bias"]
        )
        values = values if place == 6 else np.tanh(values)
    return expit(values[0]) if options.get("final_activation") else values[0]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("comet", {"layer_transformation": "sparsemax", "layer_norm": False}),
        ("comet", {"layer_transformation": "sparsemax_patch"}),
        ("comet-qe", {"layer_norm": True, "final_activation": "Sigmoid"}),
    ],
)
def test_scores_equal_the_steps_done_one_by_one(tmp_path, name, options):
    width = 3 if name == "comet" else 2
    saved = save_comet(tmp_path, width, **options)
    examples = [*EXAMPLES, example("Il pleut.", "It pours.", target="It is raining.")]
    result = chunk([name], examples, model=str(tmp_path))
    rows = [(each.source, each.output, each.target or each.source)[:width] for each in examples]
    expected = [step_by_step(saved, row, options) for row in rows]
    assert result.scores[name] == pytest.approx(expected, abs=1e-4)
    assert np.ptp(expected) > 0.01
    assert sum(result.fallbacks[name].values()) == (len(EXAMPLES) if name == "comet" else 0)


def test_the_checkpoints_own_options_count_before_those_of_hparams_yaml(tmp_path):
    own = {"layer_transformation": "softmax", "layer_norm": False}
    saved = save_comet(tmp_path, 2, own, layer_transformation="sparsemax", layer_norm=True)
    expected = [step_by_step(saved, (each.source, each.output), own) for each in EXAMPLES]
    scores = chunk(["comet-qe"], model=str(tmp_path)).scores["comet-qe"]
    assert scores == pytest.approx(expected, abs=1e-4)


def test_no_other_model_runs_under_comets_name(tmp_path, tiny):
    save_comet(tmp_path, 2)
    with pytest.raises(Refused, match="a model for the baseline comet-qe"):
        chunk(["comet"], model=str(tmp_path))
    with pytest.raises(Refused, match=r"hparams\.yaml"):
        chunk(["comet"], model=tiny("t5"))
