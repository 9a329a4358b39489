"""The speed and memory of BART-GBP and of `summarize`, beside plain transformers."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import transformers

from benchmarks.models import our_scores, parser_for, sample_of, warm_up
from benchmarks.plain_loops import Plain
from benchmarks.report import Report, peak_gigabytes, timed
from shroom_scoring.kinds.words.kind import RELEASE_CHECKPOINT as MODEL
from shroom_worker import summarize
from shroom_worker.detectors.context import Machine
from shroom_worker.runs.outcomes import examples_of


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("data", type=Path, help="FRANK or TLHD-CNNDM")
    parser.add_argument(
        "--items", type=int, default=16, help="a quarter of them are also generated"
    )
    arguments = parser.parse_args()
    machine = Machine(arguments.device, arguments.precision)
    device, precision = str(machine.hardware.device), machine.hardware.precision
    report = Report(f"BART-GBP on {machine.hardware.name} in {precision}")
    data = sample_of(arguments.data, arguments.items)
    fewer = replace(data, items=data.items[: max(len(data.items) // 4, 1)])
    examples, few = examples_of(data), examples_of(fewer)

    warm_up("bart-gbp", data, MODEL, machine)
    _, scoring = timed(lambda: our_scores(["bart-gbp"], data, MODEL, machine))
    _, scoring_few = timed(lambda: our_scores(["bart-gbp"], fewer, MODEL, machine))
    report.figure(f"scoring {len(examples)} summaries", scoring, "s")
    report.at_most("peak memory so far", peak_gigabytes(), 4, "GB")

    plain = Plain(transformers.AutoModelForSeq2SeqLM, MODEL, device, attn_implementation="eager")
    plain.seq_logprob(few[0])
    _, forward = timed(
        lambda: [float(plain.forward(each, attentions=True).loss) for each in examples]
    )
    report.figure("a plain forward pass with attentions, for the same", forward, "s")
    report.at_least("  times as fast", forward / scoring, 3)
    by_products = {
        "output_attentions": True,
        "output_scores": True,
        "return_dict_in_generate": True,
    }
    _, generating = timed(lambda: [len(plain.generate(each, **by_products)) for each in few])
    report.figure(f"scoring {len(few)} summaries", scoring_few, "s")
    report.figure("generating the same with attentions and scores", generating, "s")
    report.at_least("  times as fast", generating / scoring_few, 12)

    # In our precision and with fused attention, so that the difference is the marking alone.
    plain = Plain(transformers.AutoModelForSeq2SeqLM, MODEL, device)
    plain.network.to(machine.hardware.dtype)
    plain.generate(few[0])
    marked = unmarked = 0.0
    for each in few:
        marked += timed(partial(summarize, each.source, device=device, precision=precision))[1]
        unmarked += timed(partial(plain.generate, each))[1]
    report.figure(f"summarize, {len(few)} articles", marked, "s")
    report.figure("plain generation", unmarked, "s")
    report.at_most("  added", 100 * (marked / unmarked - 1), 15, "%")
    report.end()


if __name__ == "__main__":
    main()
