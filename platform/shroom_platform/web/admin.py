"""Django's admin, for rare repairs. It has accounts only: all else changes where it is audited."""

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin

from shroom_platform.accounts.models import User

admin.site.site_header = "SHROOM platform repairs"
admin.site.register(User, UserAdmin)
