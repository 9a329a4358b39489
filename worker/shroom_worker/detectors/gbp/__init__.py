"""BART-GBP, as pure functions over arrays.

From section 3.1 of Marfurt and Henderson, "Unsupervised Token-level Hallucination Detection from
Summary Generation By-products" (2022).
"""
