"""Shapes that several API routes share."""

from ninja import Field, Schema


class Problem(Schema):
    code: str
    message: str
    file: str
    count: int = Field(description="How many rows it concerns, or 0 if it is not about rows.")
    examples: list[str] = Field(description="The first few of those rows.")
    options: list[str] = Field(description="The request's fields that would settle it.")
    fields: list[str] = Field(description="The file's fields, where one has to be picked.")


class Refusal(Schema):
    problems: list[Problem]


def refusals(*statuses: int) -> dict[int, type[Refusal]]:
    """Describe a route's error replies, adding the 400 and 503 that any route may give."""
    return dict.fromkeys(sorted({400, *statuses, 503}), Refusal)
