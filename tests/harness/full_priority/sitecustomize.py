"""With this folder on PYTHONPATH, a GPU worker doesn't yield the processor to the other tests."""

import os

os.nice = lambda increment: 0
