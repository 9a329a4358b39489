"""Django's admin, for rare repairs. Data, uploads and scores can't be edited there."""

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin

from shroom_platform.accounts.models import User
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.teams.models import Member

admin.site.site_header = "SHROOM platform repairs"
admin.site.register(User, UserAdmin)
admin.site.register(Competition, readonly_fields=["kind_name", "is_demo"])
admin.site.register(Phase, list_display=["slug", "competition"], readonly_fields=["split_slug"])
admin.site.register(
    Member, list_display=["user", "team"], readonly_fields=["user", "team", "competition"]
)
