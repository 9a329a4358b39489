"""What goes out with a dataset: its card and its licence.

Participants read both, so neither says anything about the labels of test, or names an annotator.
"""

from collections.abc import Collection

from shroom_platform.annotation.models import Project
from shroom_platform.annotation.release_options import ReleaseOptions
from shroom_platform.annotation.sampling import SelectionOptions
from shroom_platform.annotation.votes import Tally
from shroom_platform.common.tables import Table, markdown_text, yaml_value
from shroom_platform.competitions.names import licence_statement
from shroom_scoring.annotation.agreement import agreement
from shroom_scoring.annotation.releases import DEV, TEST, TRAIN, Splits, has_two_tracks
from shroom_scoring.datasets.dataset import Dataset

_LABELS = {TRAIN: "none", DEV: "public", TEST: "hidden during the task"}


def _licence(options: ReleaseOptions) -> str:
    return licence_statement(options.licence, options.licence_text)


def licence_notice(project: Project, options: ReleaseOptions) -> str:
    """Return the text of the dataset's licence file."""
    credit = f"Credit: {options.credit}" if options.credit else ""
    return "\n\n".join(filter(None, (project.competition.title, _licence(options), credit))) + "\n"


def dataset_card(
    project: Project,
    options: ReleaseOptions,
    splits: Splits,
    tallies: Collection[Tally],
    *,
    has_targets: bool,
) -> str:
    """Return the dataset's card as Markdown, with the front matter that dataset hubs read.

    `tallies` are those of the items in the splits.
    """
    title = project.competition.title
    labels = {name: _LABELS[usual] for usual, name in options.names.items()}
    sizes = [
        (split, track, len(dataset.items), labels[split])
        for (split, track), dataset in splits.datasets.items()
    ]
    example = next(d.items[0] for d in splits.datasets.values() if d.has_gold)
    fields = project.kind.export(example.inputs, example.gold, project.kind.schema.spellings[0])
    blocks = [
        f"---\npretty_name: {yaml_value(title)}\nlicense: {options.licence}\n---",
        f"# {markdown_text(title)}",
        f"Outputs of text generation models, labelled for hallucination by {project.scheme.unit}.",
        options.about,
        "## Splits",
        Table(("Split", "Track", "Datapoints", "Labels"), sizes).as_markdown().strip(),
        _about_splitting(project, options),
        "`targets.jsonl` lists every distinct target of all splits." if has_targets else "",
        f"A labelled datapoint has the fields {', '.join(f'`{name}`' for name in fields)}.",
        "## Selection",
        *(
            f"{each.summary['selected']:,} items were drawn from {each.summary['pool']:,} outputs "
            f"{SelectionOptions(**each.choices)}."
            for each in project.selections.order_by("pk")
        ),
        "So the share of hallucinations here is no estimate of any model's. The texts are "
        "generated, and may be false or offensive.",
        "## Annotation",
        _about_annotation(project, options, splits, tallies),
        f"### Guidelines\n\n{project.guidelines_text.strip()}" if options.shows_guidelines else "",
        "## Licence",
        _licence(options),
        f"Credit: {markdown_text(options.credit)}" if options.credit else "",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _about_splitting(project: Project, options: ReleaseOptions) -> str:
    strata = [role for role in ("task", "checkpoint") if role in project.kind.task.fields]
    by = " and ".join(filter(None, [", ".join(strata), "label"]))
    text = (
        f"About {options.dev_percent}% of the labelled items are in {options.dev_name} and the "
        f"others in {options.test_name}, stratified by {by}. No source is in "
        "both. Ids were drawn by lot."
    )
    if has_two_tracks(project.kind) and options.overlap_percent:
        text += " The tracks' test sets share some items, under different ids."
    return text


def _about_annotation(
    project: Project, options: ReleaseOptions, splits: Splits, tallies: Collection[Tally]
) -> str:
    items = splits.labelled_items()
    kappa = agreement(Dataset(project.kind, items))["fleiss_kappa"]
    people = len({name for tally in tallies for name in tally.annotators})
    fewest = min(len(tally.annotators) for tally in tallies)
    text = (
        f"There are {len(items):,} labelled items. Annotators, who are anonymous: {people:,}. "
        f"Votes on an item: at least {fewest}, and one more after a tie. The gold is "
        "the majority's."
    )
    if kappa is not None:
        text += f" Fleiss' κ is {kappa:.4f}."
    if project.scheme.has_fluency and not options.keeps_disfluent:
        text += " Outputs that most voted non-fluent are left out."
    return text
