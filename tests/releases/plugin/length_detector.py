"""Another package's detector, which uses what docs/reference/plugins.md offers to one."""

from shroom_worker import Detector, Needs


class Length(Detector):
    name = "length"
    method = "Long outputs are suspicious."
    needs = Needs.TEXTS
    kinds = ("binary",)
    suspicious = "high"
    flag_at = 0.5
    version = "2"
    chunk_size = 8

    def score(self, examples, context):
        context.count("Chunks")
        return [len(example.output) for example in examples]

    def finish(self, examples, scores, options):
        return [score / max(scores) for score in scores]
