"""The loops that our speed is compared with: plain transformers in fp32, one example at a time."""

from statistics import fmean
from typing import Any

import torch
import transformers

from shroom_scoring.kinds.baselines import Example
from shroom_worker.detectors.builtin.checkpoint import SAMPLES, meteor
from shroom_worker.models.generation import longest_sample
from shroom_worker.models.runtime import SAFELY


class Plain:
    def __init__(self, auto_class: Any, name: str, device: str, **options: Any) -> None:
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        network = auto_class.from_pretrained(name, dtype=torch.float32, **SAFELY, **options)
        self.network = network.to(device)

    def inputs(self, *texts: str, **more: str) -> Any:
        longest = getattr(self.network.config, "max_position_embeddings", 512)
        encoded = self.tokenizer(
            *texts, **more, truncation=True, max_length=longest, return_tensors="pt"
        )
        return encoded.to(self.network.device)

    @torch.inference_mode()
    def nli(self, example: Example) -> float:
        logits = self.network(**self.inputs(example.reference, example.output)).logits
        return float(logits.softmax(-1)[0, self.network.config.label2id["entailment"]])

    @torch.inference_mode()
    def forward(self, example: Example, *, attentions: bool) -> Any:
        inputs = self.inputs(example.source, text_target=example.output)
        return self.network(**inputs, output_attentions=attentions)

    def seq_logprob(self, example: Example) -> float:
        return -float(self.forward(example, attentions=False).loss)

    def attn_ign_src(self, example: Example) -> float:
        attention = self.forward(example, attentions=True).cross_attentions[-1][0].mean(0)
        return float((attention.sum(0)[:-1] < 0.2).float().mean())

    def attn_to_eos(self, example: Example) -> float:
        return float(
            self.forward(example, attentions=True).cross_attentions[-1][0, :, :, -1].mean()
        )

    def mc_dsim(self, example: Example) -> float:
        longest = longest_sample(len(self.tokenizer(example.output).input_ids))
        self.network.train()
        samples = [
            self.generate(example, max_new_tokens=longest, num_beams=1) for _ in range(SAMPLES)
        ]
        self.network.eval()
        texts = [self.tokenizer.decode(sample[0], skip_special_tokens=True) for sample in samples]
        return fmean(meteor(example.output, str(text)) for text in texts)

    @torch.inference_mode()
    def generate(self, example: Example, **options: Any) -> Any:
        return self.network.generate(**self.inputs(example.source), **options)
