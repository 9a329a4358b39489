"""The `words` kind: which words of a summary are hallucinated? As in FRANK and TLHD-CNNDM."""
