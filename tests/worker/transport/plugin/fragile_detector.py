"""A detector whose scores are its process's id, and which breaks its device on request."""

import os

from shroom_worker import Detector


class Fragile(Detector):
    name = "fragile"
    method = "Reads a tensor at the index that the output gives."
    is_broken = False

    def score(self, examples, context):
        index = int(examples[0].output)
        if context.machine.device == "cuda":
            import torch

            torch.zeros(1, device="cuda")[torch.tensor([index], device="cuda")].item()
        elif index or self.is_broken:
            self.is_broken = True
            raise RuntimeError("CUDA error: device-side assert triggered")
        return [os.getpid()]
