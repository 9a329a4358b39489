"""Which outputs participants have been able to download, and so are unfit for a test set."""

from collections.abc import Collection

from shroom_platform.annotation.models import Project
from shroom_platform.datasets.models import Item, Split
from shroom_scoring.annotation.releasing import whole_identity


def published_outputs(project: Project, apart_from: Collection[Split]) -> dict[bytes, str]:
    """Return the name of a released split that has or had each output, by `whole_identity`."""
    kind, published = project.kind, {}
    for split in Split.objects.of(project.competition):
        if split.is_released() and split not in apart_from:
            rows = Item.objects.filter(version__split=split).values_list("inputs", flat=True)
            for inputs in rows.iterator():
                if kind.output_field in inputs:  # a version may hold gold alone
                    published[whole_identity(kind, inputs)] = split.slug
    return published
