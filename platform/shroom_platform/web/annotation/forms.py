"""The forms of the annotation pages."""

from copy import copy
from typing import Any

from django import forms
from django.http import QueryDict

from shroom_platform.annotation.models import Item, Project, Voter
from shroom_platform.annotation.release_options import NAME_OPTIONS
from shroom_platform.annotation.releases import proposed_options
from shroom_platform.annotation.sampling import (
    ABSTRACTIVE,
    SelectionOptions,
    detectors_to_select_by,
)
from shroom_platform.annotation.selections import has_summaries, pools_of
from shroom_platform.annotation.stalls import working_voters
from shroom_platform.common.forms import EditForm
from shroom_platform.competitions.models import is_slug
from shroom_platform.competitions.names import LICENCE_CHOICES, OTHER_LICENCE
from shroom_platform.datasets.models import Split
from shroom_platform.web.forms import FileForm
from shroom_scoring.annotation.releases import has_two_tracks
from shroom_worker import Needs


def _seed_field() -> forms.IntegerField:
    return forms.IntegerField(
        min_value=0, max_value=2**31, help_text="The same seed gives the same result."
    )


def _checkbox(label: str, help_text: str = "") -> forms.BooleanField:
    return forms.BooleanField(required=False, label=label, help_text=help_text)


def _paragraphs(label: str, help_text: str, rows: int) -> forms.Field:
    widget = forms.Textarea({"rows": rows})
    return forms.CharField(
        label=label, help_text=help_text, required=False, max_length=50_000, widget=widget
    )


def _split_name(label: str) -> forms.CharField:
    return forms.CharField(label=label, required=False, max_length=50, validators=[is_slug])


class AnswerForm(forms.Form):
    """What an annotator does, and to which assignment. The scheme reads the vote itself."""

    action = forms.ChoiceField(choices=[(name, name) for name in ("vote", "skip", "undo")])
    assignment = forms.IntegerField(min_value=0, max_value=2**62)
    revision = forms.IntegerField(min_value=0)


class RulesForm(EditForm, forms.ModelForm):  # type: ignore[type-arg]
    """A project's rules. The fields declared here have tighter limits than the model's."""

    votes_wanted = forms.IntegerField(
        label="Votes for each item",
        min_value=1,
        max_value=50,
        help_text="An item whose votes are tied gets one more.",
    )
    hold_minutes = forms.IntegerField(
        label="Minutes until an item counts as abandoned",
        min_value=1,
        max_value=7 * 24 * 60,
        help_text="Then it goes to another annotator.",
    )
    guidelines = _paragraphs("Guidelines", "Markdown. Empty it to get the usual ones back.", 14)

    class Meta:
        model = Project
        fields = ["votes_wanted", "hold_minutes", "asks_sides", "is_open", "guidelines"]
        labels = {
            "asks_sides": "Ask about source and target separately",
            "is_open": "Annotation is open",
        }
        help_texts = {
            "asks_sides": "The label follows from the answer about the item's proper reference.",
            "is_open": "Untick it to pause.",
        }

    def __init__(self, data: QueryDict | None, project: Project) -> None:
        # Validation writes to the instance, and the page must not show rules that were refused.
        initial = {"guidelines": project.guidelines_text}
        super().__init__(data, instance=copy(project), initial=initial)
        self.usual = project.scheme.guidelines.strip()
        if not project.scheme.has_sides:
            del self.fields["asks_sides"]

    def clean_guidelines(self) -> str:
        """Store the usual guidelines as empty, so that the project keeps following them."""
        text = str(self.cleaned_data["guidelines"]).replace("\r\n", "\n")
        return "" if text == self.usual else text


class SelectionForm(forms.Form):
    pools = forms.MultipleChoiceField(error_messages={"required": "Tick at least one pool."})
    size = forms.IntegerField(label="Items to select", min_value=1, max_value=1_000_000)
    seed = _seed_field()
    drops_duplicates = _checkbox("Drop duplicates and empty outputs")
    keeps_published = _checkbox(
        "Allow outputs that participants can already download",
        "Such as those that a release put into train. They make poor test items.",
    )
    drop_by = forms.ChoiceField(
        label="Drop what is flagged by",
        required=False,
        help_text="The usual one, tng, finds outputs that loop.",
    )
    drop_at = forms.FloatField(
        label="At a score of",
        required=False,
        help_text="Leave empty for the baseline's own threshold, which is 2 for tng.",
    )
    balances = _checkbox("Balance the pools and the sorts of output")
    spread_by = forms.ChoiceField(
        label="Choose",
        required=False,
        help_text="Spreading over a score gives a range of quality.",
    )
    model = forms.CharField(
        label="Model for that score",
        required=False,
        max_length=300,
        help_text="Give a name on the hub or a folder on the workers, or leave it empty.",
    )

    def __init__(self, data: QueryDict | None, project: Project) -> None:
        self.offered = pools_of(project)
        detectors = detectors_to_select_by(project.kind)
        private = [str(pool.pk) for pool in self.offered if not pool.is_released()]
        initial = vars(SelectionOptions(size=4_000)) | {"pools": private}
        super().__init__(data, initial=initial)
        titles = {
            name: name if each.needs is Needs.TEXTS else f"{name} (needs {each.needs.value})"
            for name, each in detectors.items()
        }
        spreads = [(name, f"evenly over {title}") for name, title in titles.items()]
        if has_summaries(project.kind, self.offered):
            spreads.insert(0, (ABSTRACTIVE, "the most abstractive summaries, as for TLHD-CNNDM"))
        for name, choices in {
            "pools": [(pool.pk, str(pool)) for pool in self.offered],
            "drop_by": [("", "nothing"), *titles.items()],
            "spread_by": [("", "at random"), *spreads],
        }.items():
            self.fields[name].choices = choices  # type: ignore[attr-defined]

    def chosen(self) -> tuple[list[Split], SelectionOptions]:
        """Return the pools and options to pass to `start_selection`."""
        data = dict(self.cleaned_data)
        ticked = data.pop("pools")
        return [pool for pool in self.offered if str(pool.pk) in ticked], SelectionOptions(**data)


class UnfinishedForm(forms.Form):
    """What to do with which items."""

    action = forms.ChoiceField(
        choices=[(name, name) for name in ("hand_back", "reassign", "drop", "restore")]
    )
    items = forms.ModelMultipleChoiceField(Item.objects.none(), required=False)
    takes_all = _checkbox("Include every item that can't be finished")
    takes_undecided = _checkbox("Include every item that blocks the release")
    voter = forms.ModelChoiceField(Voter.objects.none(), label="Who gets them next", required=False)

    def __init__(self, data: QueryDict | None, project: Project) -> None:
        super().__init__(data)
        offered = {"items": project.items.all(), "voter": working_voters(project)}
        for name, queryset in offered.items():
            self.fields[name].queryset = queryset  # type: ignore[attr-defined]

    def clean(self) -> None:
        data = self.cleaned_data
        if not (data.get("items") or data.get("takes_all") or data.get("takes_undecided")):
            raise forms.ValidationError("Tick at least one item.")
        if data.get("action") == "reassign" and not data.get("voter"):
            raise forms.ValidationError("Choose the annotator who gets them.")


class VotesForm(FileForm):
    replace = _checkbox("Replace stored votes that differ", "Otherwise such a file is refused.")


class ReleaseForm(forms.Form):
    keeps_splits = _checkbox(
        "Keep the splits and ids, and only update the gold",
        "Uploads are scored again. The names, the shares and the seed stay as they were.",
    )
    undoes_corrections = _checkbox(
        "Undo imported corrections",
        "Otherwise gold that you imported after a release wins over the votes.",
    )
    train_name = _split_name("Name of the training split")
    dev_name = _split_name("Name of the dev split")
    test_name = _split_name("Name of the test split")
    dev_percent = forms.IntegerField(
        label="Dev share, in %", min_value=1, max_value=99, help_text="The others go to test."
    )
    overlap_percent = forms.IntegerField(
        label="Overlap of the test sets, in %",
        min_value=0,
        max_value=100,
        help_text="The share that both tracks have.",
    )
    seed = _seed_field()
    keeps_disfluent = _checkbox("Keep outputs that were voted non-fluent")
    opens_test = _checkbox("Open the test phase at once", "This also launches the competition.")
    licence = forms.ChoiceField(
        choices=LICENCE_CHOICES,
        help_text="It must suit the licences of the pool's texts.",
    )
    credit = forms.CharField(required=False, max_length=500, help_text="Whom users should credit.")
    licence_text = _paragraphs("Licence terms", "Needed for another licence.", 2)
    about = _paragraphs("About the data", "Markdown for the card: where the texts come from.", 3)
    shows_guidelines = _checkbox("Put the guidelines on the card")

    def __init__(self, data: QueryDict | None, project: Project) -> None:
        super().__init__(data, initial=vars(proposed_options(project)))
        if not project.releases.exists():
            del self.fields["keeps_splits"], self.fields["undoes_corrections"]
        if not has_two_tracks(project.kind):
            del self.fields["overlap_percent"]
        if not project.scheme.has_fluency:
            del self.fields["keeps_disfluent"]

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if data.get("licence") == OTHER_LICENCE and not data.get("licence_text"):
            self.add_error("licence_text", "Give the terms of that licence.")
        for field in NAME_OPTIONS.values():
            data[field] = data.get(field) or self.initial[field]
        # Browsers send line ends in two ways, and a preview must match its release.
        return {k: v.replace("\r\n", "\n") if isinstance(v, str) else v for k, v in data.items()}
