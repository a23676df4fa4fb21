from django.contrib import admin
from django.contrib.auth import admin as auth_admin  # noqa: F401  (registers Group)
from django.contrib.auth.models import Group

admin.site.unregister(Group)  # roles belong to projects
