"""Changed copies of the OLID scheme."""

from copy import deepcopy

from annotation.schemes.tree import Scheme


def edited(scheme, path, edit):
    """A copy in which `edit` has changed the answer at `path`."""
    data = node = deepcopy(scheme.data)
    for code in filter(None, path.split("/")):
        node = next(answer for answer in node["answers"] if answer["code"] == code)
    edit(node)
    return Scheme.parse(data)


def without_other(scheme):
    return edited(scheme, "OFF/TIN", lambda node: node["answers"].pop())


def with_a_level_below_untargeted(scheme):
    below = {"question": "How strong?", "answers": [{"code": "MILD"}, {"code": "STRONG"}]}
    return edited(scheme, "OFF/UNT", lambda node: node.update(below))
