"""Who may use each route. `stranger` organizes another competition."""

from typing import NamedTuple

ADMIN = {"admin"}
ORGANIZERS = ADMIN | {"organizer"}
TEAM = {"owner", "teammate"}
SIGNED_IN = ORGANIZERS | TEAM | {"rival", "outsider", "stranger", "annotator"}
EVERYONE = SIGNED_IN | {"anonymous"}
BOARD = set()
"""Stands for the roles that may see the phase's board, which depend on its rules."""


class Route(NamedTuple):
    roles: set[str]
    key: str = ""
    """The kind of object that the `pk` or `id` in its address names."""
    method: str = "get"


def _each(route, names):
    return dict.fromkeys(names.split(), route)


ROUTES = {
    **_each(
        Route(EVERYONE), "home overview page terms splits leaderboards board healthz reset_link"
    ),
    **_each(Route(EVERYONE), "help change_email wheel privacy"),
    "edit_privacy": Route(ADMIN),
    "download_account": Route(SIGNED_IN),
    "delete_account": Route(SIGNED_IN, method="post"),
    **_each(Route(EVERYONE), "account_signup account_login account_logout account_inactive"),
    **_each(Route(SIGNED_IN), "team join browse download datapoint upload history"),
    **_each(Route(SIGNED_IN), "account account_change_password account_set_password"),
    "attachment": Route(SIGNED_IN, "file"),
    "revoke_token": Route({"owner"}, "token", "post"),
    **_each(Route(ORGANIZERS | TEAM, "submission"), "submission submitted_file"),
    **_each(Route(EVERYONE), "bundle overall entrants api:overall"),
    **_each(Route(BOARD), "export_board export_overall"),
    "baseline": Route(BOARD, "baseline"),
    # Organizing
    **_each(Route(ORGANIZERS), "organize settings export_competition phases new_phase edit_phase"),
    **_each(Route(ORGANIZERS), "content new_content teams contacts results publishing"),
    **_each(Route(ORGANIZERS), "export_results export_teams archive audit_log baselines"),
    **_each(Route(ORGANIZERS, method="post"), "preview switch_phase upload_baseline"),
    "organized_split": Route(ORGANIZERS),
    "edit_content": Route(ORGANIZERS, "page"),
    "organized_team": Route(ORGANIZERS, "team"),
    "decide_member": Route(ORGANIZERS, "member", "post"),
    "run_models": Route(ORGANIZERS, "run"),
    "switch_run": Route(ORGANIZERS, "run", "post"),
    "baseline_file": Route(ORGANIZERS, "baseline"),
    "remove_baseline": Route(ORGANIZERS, "baseline", "post"),
    **_each(Route(ORGANIZERS), "task task_file images"),
    "add_images": Route(ORGANIZERS, method="post"),
    **_each(Route(SIGNED_IN), "image images_zip api:images"),
    "assigned_image": Route({"annotator"}, "assignment"),
    "import": Route(ORGANIZERS | {"stranger"}),
    "map_columns": Route({"organizer"}, "import"),
    "save_import": Route({"organizer"}, "import", "post"),
    **_each(Route(ADMIN), "create status django-admin"),
    "django-admin/login/": Route(set()),
    # Annotation
    "annotate": Route({"annotator"}),
    "join_annotators": Route(SIGNED_IN),
    **_each(Route(ORGANIZERS), "annotation select_items annotators annotation_votes"),
    **_each(Route(ORGANIZERS), "annotation_quality release_dataset export_dataset"),
    **_each(Route(ORGANIZERS), "annotation_items_file annotation_votes_file annotation_ids_file"),
    "switch_selection": Route(ORGANIZERS, "selection", "post"),
    "annotation_unfinished": Route(ORGANIZERS),
    "remove_annotator": Route(ORGANIZERS, "voter", "post"),
    "switch_voter": Route(ORGANIZERS, "voter", "post"),
    # Analysis. These pages say why they are empty where scores or gold are hidden.
    **_each(Route(EVERYONE), "compare pairs"),
    "pilot": Route(SIGNED_IN),
    "submission_analysis": Route(ORGANIZERS | TEAM, "submission"),
    **_each(Route(ORGANIZERS), "insights analysis"),
    "report": Route(ORGANIZERS, "report"),
    # The API
    **_each(
        Route(EVERYONE),
        "api:openapi-json api:openapi-view api:competitions api:competition api:leaderboard",
    ),
    **_each(Route(SIGNED_IN), "api:me api:data"),
    "api:upload": Route(SIGNED_IN, method="post"),  # with no file, it is let in and refused
    **_each(Route(ORGANIZERS | TEAM, "submission"), "api:submission api:submitted_file"),
    **_each(Route(SIGNED_IN), "api:submissions api:quota api:attachments api:kit kit"),
    "api:attachment": Route(SIGNED_IN, "file"),
    "api:edit": Route(ORGANIZERS | TEAM, "submission", "post"),
    **_each(Route(TEAM, "submission", "post"), "api:choose api:unchoose api:withdraw"),
    **_each(Route(ORGANIZERS, method="post"), "api:import_files api:apply_file api:start_report"),
    **_each(Route(ORGANIZERS, method="post"), "api:approve_teams api:publish_phase"),
    **_each(Route(ORGANIZERS, "report"), "api:report_state api:report_file"),
    "api:export_competition": Route(ORGANIZERS),
    "api:api-root": Route(set()),
}
