"""Add, list or remove a project's members."""

from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.errors import Refusal
from tiebreak.projects.access import project_named
from tiebreak.projects.members import account_named, password_link, set_role
from tiebreak.projects.models import Role
from tiebreak.projects.tokens import full_url


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        add, remove, listing = self.add_actions(
            parser,
            add="Add a member or change their role, creating the account if need be.",
            remove="End a member's access. Their votes stay.",
            list="List the members.",
        )
        for action in (add, remove, listing):
            action.add_argument("slug")
        for action in (add, remove):
            action.add_argument("username")
        add.add_argument("--role", choices=Role.values, default=Role.ANNOTATOR.value)

    @transaction.atomic
    def run(self, **options: Any) -> Reply:
        project = project_named(options["slug"], even_archived=True)
        if options["action"] == "list":
            rows = project.members.order_by("user__username").values_list("user__username", "role")
            text = "\n".join(f"{name:<24} {role}" for name, role in rows) or "No members yet."
            return Reply({"members": [{"username": name, "role": role} for name, role in rows]}, text)

        role = options.get("role")
        user = account_named(options["username"], create=bool(role))
        if not role and not project.members.filter(user=user).exists():
            raise Refusal(f"{user.username} is not a member of {project.slug}.")
        set_role(project, user, role)
        data = {"project": project.slug, "username": user.username, "role": role}
        text = f"{user.username} is now {role} in {project.slug}." if role else f"Removed {user.username}."
        if role and not user.has_usable_password():
            data["link"] = full_url(password_link(user))
            text += f"\nThey can set a password, once, at {data['link']}"
        return Reply(data, text)
