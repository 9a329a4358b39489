"""The addresses of the annotators' pages, and of the organizers' annotation pages."""

from django.urls import URLPattern, URLResolver, include, path

from shroom_platform.web.annotation import annotator_views, organizer_views

_organizing = [
    path("", organizer_views.overview, name="annotation"),
    path("select/", organizer_views.select, name="select_items"),
    path("select/<int:pk>/", organizer_views.switch_selection, name="switch_selection"),
    path("annotators/", organizer_views.annotators, name="annotators"),
    path("annotators/<int:pk>/", organizer_views.switch_voter, name="switch_voter"),
    path("annotators/remove/<int:pk>/", organizer_views.remove_annotator, name="remove_annotator"),
    path("unfinished/", organizer_views.unfinished, name="annotation_unfinished"),
    path("votes/", organizer_views.votes, name="annotation_votes"),
    path("items.csv", organizer_views.items_file, name="annotation_items_file"),
    path("votes.csv", organizer_views.votes_file, name="annotation_votes_file"),
    path("quality/", organizer_views.agreement, name="annotation_quality"),
    path("release/", organizer_views.release, name="release_dataset"),
    path("dataset.zip", organizer_views.export, name="export_dataset"),
    path("ids.csv", organizer_views.ids_file, name="annotation_ids_file"),
]

_competition: list[URLPattern | URLResolver] = [
    path("annotate/", annotator_views.annotate, name="annotate"),
    path("annotate/join/<str:invitation>/", annotator_views.join, name="join_annotators"),
    path("organize/annotation/", include(_organizing)),
]

urlpatterns = [path("competitions/<slug:slug>/", include(_competition))]
