"""COMET's inference, from its published checkpoint layout.

The `unbabel-comet` package can't be installed beside transformers 5.
"""

import re
from collections.abc import Sequence
from typing import Any

import torch
import transformers
import yaml
from torch import Tensor, nn

from shroom_scoring.problems import refusal
from shroom_worker.models.batches import in_batches, padded
from shroom_worker.models.hardware import Hardware
from shroom_worker.models.runtime import Count, Model, load_tokenizer

_TEXTS_PER_ROW = {"regression_metric": 3, "referenceless_regression_metric": 2}


class CometModel(Model):
    """A COMET regression model: an encoder, a mix of its layers, and a feed-forward head."""

    def __init__(self, name: str, hardware: Hardware) -> None:
        super().__init__(name, hardware)
        described = yaml.safe_load(self.file("hparams.yaml").read_text())
        path = self.file("checkpoints/model.ckpt")
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        # COMET's own loader takes only the class from hparams.yaml, and the two can disagree.
        kind = described.get("class_identifier")
        options = described | checkpoint.get("hyper_parameters", {})
        if kind not in _TEXTS_PER_ROW or options.get("pool", "avg") != "avg":
            raise ValueError(
                f"only regression models with average pooling are supported, not {kind}"
            )
        self.texts = _TEXTS_PER_ROW[kind]
        self.standardizes = options.get("layer_norm", True)
        state = checkpoint["state_dict"]

        self.tokenizer = load_tokenizer(options["pretrained_model"])
        self.encoder = _encoder(
            options["pretrained_model"], _weights_under("encoder.model.", state)
        )
        self.encoder.to(hardware.device, hardware.dtype).eval()
        # COMET itself cuts texts four tokens short of the encoder's limit.
        self.longest = self.encoder.config.max_position_embeddings - 4
        self.layer = options.get("layer", "mix")
        if self.layer == "mix":
            mixing = _weights_under("layerwise_attention.", state)
            self.weights = _layer_weights(mixing, options.get("layer_transformation")).tolist()
        self.head = _head(options, _weights_under("estimator.ff.", state))

    def quality(self, rows: Sequence[tuple[str, ...]], count: Count) -> list[float]:
        """Return the estimated quality of each row's output.

        A row is a source, an output and, if the model takes one, a reference.
        """
        if len(rows[0]) != self.texts:
            use = "comet" if self.texts == 3 else "comet-qe"
            raise refusal("wrong-model", f"{self.name} is a model for the baseline {use}.")
        texts = list(dict.fromkeys(text for row in rows for text in row))
        ids = dict(zip(texts, self.tokenizer(texts).input_ids, strict=True))
        cut = sum(any(len(ids[text]) > self.longest for text in row) for row in rows)
        count(f"A text was cut to {self.longest} tokens", cut)
        kept = [[*body[: self.longest - 1], end_token] for *body, end_token in ids.values()]
        vectors = in_batches(kept, len, self.hardware.token_budget, self._embed)
        vector_of = dict(zip(texts, vectors, strict=True))

        columns = [
            torch.stack([vector_of[text] for text in column]) for column in zip(*rows, strict=True)
        ]
        features = _features(*columns)
        with torch.inference_mode():
            scores: list[float] = self.head(torch.cat(features, dim=1)).squeeze(1).tolist()
        return scores

    def _embed(self, batch: list[list[int]]) -> list[Tensor]:
        """Return one vector for each tokenized text, averaged over its tokens."""
        ids, mask = padded(batch, self.tokenizer.pad_token_id, self.hardware.device)
        states = self.encoder(ids, attention_mask=mask, output_hidden_states=True).hidden_states
        shares = (mask / mask.sum(dim=1, keepdim=True))[:, :, None]
        if self.layer != "mix":
            return list((states[self.layer].float() * shares).sum(dim=1).cpu())
        # Every step except the variance is linear, so each layer can be pooled before it is mixed.
        mixed = torch.zeros(1, device=ids.device)
        for weight, state in zip(self.weights, states, strict=True):
            pooled = (state.float() * shares).sum(dim=1)
            if self.standardizes:
                mean = pooled.mean(dim=1, keepdim=True)
                squares = (state.float() - mean[:, :, None]).square() * shares
                variance = squares.sum(dim=1).mean(dim=1, keepdim=True)
                pooled = (pooled - mean) / torch.sqrt(variance + 1e-12)
            mixed = mixed + weight * pooled
        return list(mixed.cpu())


def _features(source: Tensor, output: Tensor, reference: Tensor | None = None) -> list[Tensor]:
    """Return the inputs of the head, in the order that COMET trained it with."""
    against_source = [output * source, (output - source).abs()]
    if reference is None:
        return [output, source, *against_source]
    return [output, reference, output * reference, (output - reference).abs(), *against_source]


def _weights_under(prefix: str, state: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return the weights whose names start with `prefix`, with the prefix removed."""
    return {
        key.removeprefix(prefix): value for key, value in state.items() if key.startswith(prefix)
    }


def _encoder(name: str, state: dict[str, Tensor]) -> Any:
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    encoder = transformers.AutoModel.from_config(config, add_pooling_layer=False)
    if missing := encoder.load_state_dict(state, strict=False).missing_keys:
        raise ValueError(f"it has no weights for encoder.model.{missing[0]}")
    return encoder


def _layer_weights(state: dict[str, Tensor], transformation: str | None) -> Tensor:
    """Return the weight of each encoder layer in the mix."""
    layers = sum(key.startswith("scalar_parameters.") for key in state)
    raw = torch.cat([state[f"scalar_parameters.{layer}"] for layer in range(layers)]).float()
    # In COMET's own loader, "sparsemax_patch" means softmax too.
    weights = _sparsemax(raw) if transformation == "sparsemax" else raw.softmax(dim=0)
    return weights * state["gamma"].float()


def _sparsemax(values: Tensor) -> Tensor:
    """Return the nearest vector whose parts are at least 0 and sum to 1."""
    shifts = (values.sort(descending=True).values.cumsum(0) - 1) / torch.arange(1, len(values) + 1)
    return (values - shifts.max()).clamp(min=0)


def _head(options: dict[str, Any], state: dict[str, Tensor]) -> nn.Module:
    """Build the feed-forward network that turns the texts' features into a score."""

    def activation(name: str) -> nn.Module:
        layer: nn.Module = getattr(nn.modules.activation, name.title())()
        return layer

    numbers = sorted(
        int(key.partition(".")[0]) for key in state if re.fullmatch(r"\d+\.weight", key)
    )
    layers: list[nn.Module] = []
    for number in numbers:
        outputs, inputs = state[f"{number}.weight"].shape
        linear = nn.Linear(inputs, outputs)
        linear.load_state_dict(_weights_under(f"{number}.", state))
        layers += [linear, activation(options.get("activations", "Tanh"))]
    final = options.get("final_activation")
    layers[-1] = activation(final) if final else nn.Identity()
    return nn.Sequential(*layers).eval()
