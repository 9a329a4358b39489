"""Django's admin, for rare repairs to accounts. All else is changed on pages that audit it."""

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin

from shroom_platform.accounts.models import User

admin.site.site_header = "SHROOM platform repairs"
admin.site.register(User, UserAdmin)
