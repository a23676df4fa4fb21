"""Who may do what. Every page and API route reaches a project through here."""

from collections.abc import Callable
from enum import Enum
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import Http404, HttpRequest, HttpResponseBase

from tiebreak.errors import Refusal
from tiebreak.prepared import prepared
from tiebreak.projects.models import Member, Project, Role
from tiebreak.web import View

# In an archived project people act under these roles instead, so every check of a role makes it read-only.
KEEPER, VISITOR = "keeper", "visitor"
ONCE_ARCHIVED: dict[str, str] = {Role.MANAGER: KEEPER, Role.RESEARCHER: Role.RESEARCHER}


class Can(Enum):
    """A power, with the roles that have it."""

    ENTER = (*Role, KEEPER, VISITOR)
    LABEL = (Role.ANNOTATOR, Role.ADJUDICATOR, Role.MANAGER)
    ADJUDICATE = (Role.ADJUDICATOR, Role.MANAGER)
    READ = (Role.RESEARCHER, Role.MANAGER, KEEPER)
    MANAGE = (Role.MANAGER,)
    GOVERN = (Role.MANAGER, KEEPER)  # members, takedowns, the audit log, archiving and deleting

    def held_by(self, role: str) -> bool:
        return role in self.value


class ProjectRequest(HttpRequest):
    user: User
    project: Project
    role: str


def visible_projects(user: User) -> QuerySet[Project]:
    projects = Project.objects.filter(deleting=False)
    return projects if user.is_superuser else projects.filter(members__user=user)


def may_create_projects(user: User) -> bool:
    return user.is_superuser or user.memberships.filter(role=Role.MANAGER).exists()


@prepared
def _with_role(user: User, *values: Any, by: tuple[str, ...]) -> QuerySet[Any]:
    own_role = Subquery(Member.objects.filter(project=OuterRef("pk"), user=user).values("role"))
    return Project.objects.filter(deleting=False, **dict(zip(by, values, strict=True))).annotate(role=own_role)


def enter(user: User, power: Can, **lookup: Any) -> tuple[Project, str]:
    """The project and the user's role in it. An admin counts as a manager; to an outsider it does not exist."""
    for project in _with_role(user, *lookup.values(), by=tuple(lookup)):
        if role := Role.MANAGER if user.is_superuser else project.role:
            if not power.held_by(role):
                needed = " or ".join(name for name in power.value if name in Role.values)
                raise PermissionDenied(f"This needs the role {needed}; yours is {role}.")
            if project.archived_at:
                role = ONCE_ARCHIVED.get(role, VISITOR)
                if not power.held_by(role):
                    raise PermissionDenied("This project is archived, so nothing in it can change.")
            return project, role
    raise Http404("No such project.")


def project_page(power: Can, post: Can | None = None) -> Callable[[View], View]:
    """Guard a view whose route has a `slug`. It gets the project in the slug's place. A POST may need more."""

    def decorate(view: View) -> View:
        @wraps(view)
        def wrapper(request: Any, slug: str, **kwargs: Any) -> HttpResponseBase:
            needed = post if post and request.method == "POST" else power
            request.project, request.role = enter(request.user, needed, slug=slug)
            return view(request, request.project, **kwargs)

        return login_required(wrapper)

    return decorate


def refuse_if_archived(project: Project) -> None:
    if project.archived_at:
        raise Refusal(f"{project.slug} is archived. `tiebreak project unarchive {project.slug}` opens it again.")


def project_named(slug: str, even_archived: bool = False) -> Project:
    """For commands, whose user owns the data folder and so needs no role."""
    if project := Project.objects.filter(slug=slug).first():
        if project.deleting:
            raise Refusal(f"{slug} is being deleted. If that has stopped, `tiebreak project delete {slug}` goes on.")
        if not even_archived:
            refuse_if_archived(project)
        return project
    known = ", ".join(Project.objects.order_by("slug").values_list("slug", flat=True))
    hint = f"There are: {known}." if known else "Create one with `tiebreak project create`."
    raise Refusal(f"There is no project “{slug}”. {hint}")
