from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group, Permission, User
from django.db.models import QuerySet
from django.forms import CheckboxSelectMultiple, ModelMultipleChoiceField
from django.http import HttpRequest

from tiebreak.projects.audit import record
from tiebreak.projects.members import end_leases, password_link
from tiebreak.projects.models import Event
from tiebreak.web import public_url

PANEL_MODELS = ("run", "resource")

admin.site.enable_nav_sidebar = False  # its few lists are tabs
admin.site.index_title = "Admin panel"
admin.site.unregister(Group)  # roles belong to projects
admin.site.unregister(User)


class Audited(admin.ModelAdmin):  # type: ignore[type-arg]
    """Deleting in the admin panel goes into the audit log."""

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        for row in queryset:
            record(getattr(row, "project", None), "delete", f"Deleted the {self.opts.model_name} “{row}”.")
        return super().log_deletions(request, queryset)


class ForAdmins(admin.ModelAdmin):  # type: ignore[type-arg]
    """It spans all projects, so no permission opens it to other staff."""

    def has_view_permission(self, request: Any, obj: Any = None) -> bool:
        return bool(request.user.is_superuser)

    has_add_permission = has_change_permission = has_delete_permission = has_view_permission


@admin.register(User)
class AccountAdmin(ForAdmins, Audited, UserAdmin):  # type: ignore[type-arg]
    actions = ("make_password_links",)
    list_display = ("username", "is_active", "is_staff", "is_superuser", "last_login")
    list_filter = ("is_active", "is_staff", "is_superuser")
    search_fields = ("username",)
    readonly_fields = ("last_login", "date_joined")
    filter_horizontal = ()
    fieldsets = (
        (None, {"fields": ("username", "password", *readonly_fields)}),
        ("Access", {"fields": ("is_active", "is_superuser", "is_staff", "user_permissions")}),
    )

    def formfield_for_manytomany(self, db_field: Any, request: Any, **kwargs: Any) -> Any:
        """Of all permissions, only those for runs and resources open anything."""
        useful = Permission.objects.filter(content_type__app_label="modeling", content_type__model__in=PANEL_MODELS)
        field = ModelMultipleChoiceField(useful, widget=CheckboxSelectMultiple, required=False, label="Staff may")
        field.label_from_instance = lambda obj: obj.name  # type: ignore[method-assign]
        return field

    @admin.action(description="Make a link to set a new password", permissions=["change"])
    def make_password_links(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            messages.info(request, f"For {user}, once, for seven days: {public_url(request, password_link(user))}")

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if not obj.is_active:
            end_leases(obj)

    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        record(None, "account", f"Created the account {obj}.")
        return super().log_addition(request, obj, message)

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        fields = [field.lower() for part in message for field in part.get("changed", {}).get("fields", ())]
        standing = "inactive" if not obj.is_active else "an admin" if obj.is_superuser else "no admin"
        if fields:
            record(None, "account", f"Changed {', '.join(fields)} of {obj}, who is {standing}.")
        return super().log_change(request, obj, message)

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        for user in queryset:
            end_leases(user)
        return super().log_deletions(request, queryset)


class ProjectFilter(admin.AllValuesFieldListFilter):
    def choices(self, changelist: Any) -> Any:
        return [choice | {"display": choice["display"] or "None"} for choice in super().choices(changelist)]


@admin.register(Event)
class EventAdmin(ForAdmins):
    list_display = ("at", "slug", "who", "detail")
    fields = (*list_display, "through", "action")
    list_filter = ("action", "through", ("slug", ProjectFilter))
    search_fields = ("who", "detail")
    ordering = ("-pk",)

    def has_change_permission(self, request: Any, obj: Any = None) -> bool:
        return False

    has_add_permission = has_delete_permission = has_change_permission
