"""The one runtime for all models. Only this package imports torch and transformers."""

import os

# On CUDA, torch 2.13 hands some products of matrices to Triton, which needs a C compiler at their
# first use. T5 makes one whenever it generates. torch reads this setting while it is imported.
os.environ.setdefault("TORCH_DISABLE_NATIVE_JIT", "1")
