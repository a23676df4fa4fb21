"""What each path of one scheme becomes in the next. It knows nothing of Django."""

from collections.abc import Mapping

from annotation.schemes.tree import Scheme, prefixes
from tiebreak.errors import Refusal


class Orphans(Refusal):
    def __init__(self, paths: list[str]) -> None:
        super().__init__(f"The new scheme has no {', '.join(paths)}. Say what becomes of each: OLD=NEW.")
        self.paths = paths


def complete_mapping(old: Scheme, new: Scheme, given: Mapping[str, str]) -> dict[str, str]:
    """Where each old path goes, if not to itself. No target is itself mapped, so applying it twice does no harm."""
    for source, target in given.items():
        if source not in old.answers:
            raise Refusal(f"“{source}” cannot be mapped: it is not in the present scheme.")
        if target not in new.answers:
            raise Refusal(f"“{source}” cannot become “{target}”, which is not in the new scheme.")
    found = {path: successor(path, new, given) for path in old.answers}
    if orphans := [leaf for leaf in old.leaves if not found[leaf]]:
        raise Orphans(orphans)
    # A partial label goes as far as all that lay below it still agrees.
    found = {path: to or _shared([found[leaf] for leaf in old.leaves_under(path)]) for path, to in found.items()}
    if orphans := [path for path, target in found.items() if not target]:
        raise Orphans(orphans)
    mapping = {path: target for path, target in found.items() if target != path}
    for path in mapping:
        if path in new.leaves or path in mapping.values():
            raise Refusal(f"“{path}” cannot become “{mapping[path]}” and stay in use. Give the new answer a new code.")
    return mapping


def successor(path: str, new: Scheme, given: Mapping[str, str]) -> str:
    """An answer follows its parent, and folds into it where the question below the parent is gone."""
    parent = next((prefix for prefix in reversed(prefixes(path)) if prefix in given), "")
    for moved in (given[parent] + path.removeprefix(parent), path) if parent else (path,):
        if moved in new.answers:
            return moved
        if leaf := next((prefix for prefix in prefixes(moved) if prefix in new.leaves), ""):
            return leaf
    return ""


def _shared(paths: list[str]) -> str:
    return max(set.intersection(*(set(prefixes(path)) for path in paths)), key=len, default="")
