"""The `spans` kind: which characters of an answer are hallucinated? As in Mu-SHROOM 2025."""
