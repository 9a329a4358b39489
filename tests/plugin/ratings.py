"""A package from outside the project, with metrics and a kind. A test installs a copy of it."""

import numpy as np

from shroom_scoring import Judged, Kind, Metric


def hit_rate(gold, predictions):
    """The share of labels that are right."""
    return (gold == predictions).mean()


def broken(gold, predictions):
    raise ValueError(f"SECRET-GOLD {gold}")


def mean_distance(gold, predictions):
    return np.mean([abs(item["stars"] - n) for item, n in zip(gold, predictions, strict=True)])


DISTANCE = Metric("distance", kind="rating", higher_is_better=False, compute=mean_distance)


class Rating(Kind):
    """How many stars does an output deserve?"""

    gold_roles = {"rating": "stars"}
    usual_metrics = ("distance",)

    def _stars(self, table, findings):
        cells = table.column(self.columns["stars"])
        for index, cell in enumerate(cells):
            if cell not in (1, 2, 3, 4, 5):
                findings.fault("bad-rating", "Rows without 1 to 5 stars", table.place(index))
        return cells

    def read_gold(self, table, findings):
        if not table.find(self.columns["stars"]):
            return None
        return iter([{"stars": stars} for stars in self._stars(table, findings)])

    def read_predictions(self, table, choice, findings):
        return self._stars(table, findings)

    def sample_predictions(self):
        return [{self.columns["stars"]: 4}]

    def judge(self, gold, predictions):
        shares = (5 - np.array([item["stars"] for item in gold])) / 4
        probabilities = (5 - np.array(predictions)) / 4
        return Judged(
            sizes=np.ones(len(gold), dtype=int),
            labels=shares > 0.5,
            shares=shares,
            flags=probabilities > 0.5,
            probabilities=probabilities,
        )
