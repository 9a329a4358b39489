"""The built-in detectors. Each module's `DETECTORS` are found without being listed anywhere.

The web process imports these modules, so they import heavy libraries only when they score.
"""
