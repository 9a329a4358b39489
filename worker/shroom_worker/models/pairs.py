"""Tokenizing a short text with its source, for an encoder that reads both in one pass."""

from typing import Any

from shroom_worker.models.claims import passage_about


def encode_with_source(
    tokenizer: Any, longest: int, text: str, source: str, reference: str = ""
) -> tuple[Any, str]:
    """Return the tokens of a text and of the passage of its source that fits, and that passage.

    The tokens have their offsets. A reference stands between the text and the passage.
    """

    def sizes_of(texts: list[str]) -> list[int]:
        return [len(ids) for ids in tokenizer(texts, add_special_tokens=False).input_ids]

    prefix = f"{reference} {tokenizer.sep_token} " if reference else ""
    room = longest - tokenizer.num_special_tokens_to_add(pair=True) - sum(sizes_of([text, prefix]))
    passage = passage_about(text, source, room, sizes_of)
    encoded = tokenizer(
        text, prefix + passage, truncation=True, max_length=longest, return_offsets_mapping=True
    )
    return encoded, passage
