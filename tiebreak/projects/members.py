from django import forms
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.dispatch import Signal

from tiebreak.errors import Refusal
from tiebreak.projects.access import Can
from tiebreak.projects.audit import record
from tiebreak.projects.models import Link, Member, Project, Role
from tiebreak.projects.tokens import issue_link

stopped_labelling = Signal()  # sent with `project` and `user`, so that the queue can free their leases


def account_named(username: str, create: bool = False) -> User:
    """A new account has no password until its owner follows a link."""
    username = User.normalize_username(username)
    if user := User.objects.filter(username__iexact=username).first():
        return user
    if not create:
        raise Refusal(f"There is no account “{username}”. `tiebreak member add` creates one.")
    user = User(username=username)
    user.set_unusable_password()
    try:
        user.full_clean()
    except ValidationError:
        raise Refusal(f"“{username}” cannot be a username: use up to 150 letters, digits and @.+-_") from None
    user.save()
    return user


@transaction.atomic
def set_role(project: Project, user: User, role: str | None) -> None:
    """Add a member, change their role or, with None, remove them. Their votes stay."""
    managers = project.members.select_for_update().filter(role=Role.MANAGER).values_list("user_id", flat=True)
    if role != Role.MANAGER and list(managers) == [user.pk]:
        raise Refusal(f"{user.username} is the project's only manager. Make someone else a manager first.")
    before = project.members.filter(user=user).values_list("role", flat=True).first()
    if role == before:
        return
    if role:
        Member.objects.update_or_create(project=project, user=user, defaults={"role": role})
    else:
        project.members.filter(user=user).delete()
    if before == Role.MANAGER:
        project.links.filter(purpose=Link.Purpose.INVITATION).delete()  # one of their own would let them back in
    if not Can.LABEL.held_by(role or ""):
        stopped_labelling.send(Member, project=project, user=user)
    change = f"Changed {user} from {before} to {role}." if before else f"Added {user} as {role}."
    record(project, "role", change if role else f"Removed {user}, who was {before}.")


def end_leases(user: User) -> None:
    """For an account that is switched off or deleted."""
    for project in Project.objects.filter(members__user=user) if not user.is_superuser else Project.objects.all():
        stopped_labelling.send(Member, project=project, user=user)


def invite(project: Project, role: str) -> str:
    """Returns the link's path."""
    record(project, "role", f"Made an invitation for the role {role}.")
    return issue_link(Link.Purpose.INVITATION, project, role)


def revoke(invitation: Link) -> None:
    record(invitation.project, "role", f"Revoked an invitation for the role {invitation.role}.")
    invitation.delete()


def password_link(user: User) -> str:
    record(None, "account", f"Made a link that sets the password of {user}.")
    return issue_link(Link.Purpose.PASSWORD, user=user)


class InvitationForm(forms.Form):
    role = forms.ChoiceField(
        choices=Role.choices,
        help_text="Annotators label. Adjudicators also settle disputes. Researchers read and export. Managers do all.",
    )
