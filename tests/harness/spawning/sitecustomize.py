"""With this folder on PYTHONPATH, billiard's default is to spawn children, as it is on macOS."""

from billiard import context

context._default_context._default_context = context.SpawnContext()
