"""A spaCy pipeline that parses by a few rules: every word hangs on the sentence's first verb."""

import spacy
from spacy.language import Language

WORDS = {
    **dict.fromkeys(["is", "was", "will"], ("AUX", "VBZ", "aux")),
    **dict.fromkeys(["he", "she", "we", "it"], ("PRON", "PRP", "nsubj")),
    **dict.fromkeys(["the", "a"], ("DET", "DT", "det")),
    **dict.fromkeys([".", ","], ("PUNCT", ".", "punct")),
    "not": ("PART", "RB", "neg"),
}
ENTITIES = {"GPE": ["Leeds", "Oslo", "New York"], "CARDINAL": ["two", "nine", "40"]}


@Language.component("parse_by_rules")
def parse_by_rules(sentence):
    root = next((token for token in sentence if token.text.endswith("ed")), sentence[0])
    for token in sentence:
        token.pos_, token.tag_, token.dep_ = WORDS.get(token.lower_, ("NOUN", "NN", "dobj"))
        token.head = root
    root.pos_, root.dep_ = "VERB", "ROOT"
    return sentence


def save_parser(folder):
    parser = spacy.blank("en")
    parser.add_pipe("parse_by_rules")
    patterns = [{"label": label, "pattern": text} for label in ENTITIES for text in ENTITIES[label]]
    parser.add_pipe("entity_ruler").add_patterns(patterns)
    parser.to_disk(folder)
    return str(folder)
