import random
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from tests.harness.annotating import Organizer, Visitor, load_pool, sessions
from tests.pools import form_fields, outputs, shown_number

ITEMS, PEOPLE = 20, [f"simulated-{number}" for number in range(20)]
ACCEPT = {"label": "yes", "fluent": "yes"}


def test_twenty_annotators_leave_every_item_with_five_votes_from_five_of_them(any_site):
    load_pool(any_site, "pool.model-aware.json", outputs(ITEMS))
    own, *others = sessions(any_site, ["organizer", *PEOPLE])
    any_site.open(["cpu"])
    organizer = Organizer(any_site, own)
    organizer.select(ITEMS)
    invitation, start = organizer.invitation(), Barrier(len(PEOPLE), timeout=300)

    def work(name, session):
        """They send some answers from two tabs at once, and skip or undo others."""
        chance, cast = random.Random(name), {}
        with Visitor(any_site, session) as person, ThreadPoolExecutor(2) as tabs:
            start.wait()
            person.join(invitation)
            page, _ = tabs.map(person.annotate, [None, None])
            start.wait()  # each holds an item now, so all of them take part
            while (item := shown_number(page)) is not None:
                if cast and chance.random() < 0.05:
                    page = person.annotate(form_fields(page, "skip") | {"reason": "unsure"})
                    continue
                entailed = chance.choice(["yes", "no"])
                vote = form_fields(page, "vote") | {"label": entailed, "fluent": "yes"}
                page, *_ = tabs.map(person.annotate, [vote] * chance.choice([1, 1, 2]))
                cast[str(item), name] = "Hallucination" if entailed == "no" else "Not Hallucination"
                if chance.random() < 0.1:
                    page = person.annotate(form_fields(page, "undo"))
                    del cast[str(item), name]
            start.wait()  # an item may have been skipped after all the others had left
            page = person.annotate()
            while (item := shown_number(page)) is not None:
                page = person.annotate(form_fields(page, "vote") | ACCEPT)
                cast[str(item), name] = "Not Hallucination"
        return cast

    with ThreadPoolExecutor(len(PEOPLE)) as crowd:
        cast = {k: v for each in crowd.map(work, PEOPLE, others) for k, v in each.items()}

    stored = organizer.table("votes")
    assert {(row["item"], row["annotator"]): row["label"] for row in stored} == cast
    counted = [row for row in stored if row["status"] == "counted"]
    for item in map(str, range(ITEMS)):
        names = [row["annotator"] for row in counted if row["item"] == item]
        assert (len(names), len(set(names))) == (5, 5)
    assert len(stored) == 5 * ITEMS
    assert len({row["annotator"] for row in counted}) == len(PEOPLE)
    assert "Traceback" not in any_site.log
