"""Read a cell of several annotators' votes, in the shapes that files have after Arrow or pandas."""

from typing import Any

from shroom_scoring.files.cells import is_blank, to_records, to_structure

ANNOTATOR = ("annotator", "annotator_id", "worker_id", "rater")
"""The names of a field that says who voted."""
_VOTE = ("labels", "label", "hard_labels", "spans", "vote")


def votes_by_annotator(cell: object) -> dict[str, Any] | None:
    """Read an object of votes by name, or a list of objects with a name and a vote each.

    A null is left out: Arrow gives every row every annotator, with null for those who didn't vote.
    Returns None for any other cell.
    """
    given = to_structure(cell)
    records = to_records(given, *ANNOTATOR)
    if records is not None:
        given = _by_name(records)
    if not isinstance(given, dict):
        return None
    return {name: vote for name, vote in given.items() if not is_blank(vote)}


def _by_name(records: list[Any]) -> dict[str, Any] | None:
    votes = {}
    for record in records:
        if not isinstance(record, dict):
            return None
        names = [str(record[key]) for key in ANNOTATOR if key in record]
        given = [record[key] for key in _VOTE if key in record]
        if not names or not given or names[0] in votes:
            return None
        votes[names[0]] = given[0]
    return votes
