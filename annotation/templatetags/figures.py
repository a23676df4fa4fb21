"""`{% estimate level "alpha" %}` prints a figure above its interval."""

from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from annotation.quality.wording import UNDEFINED, interval, number

register = template.Library()

SHARES = ("percent", "specific")


@register.simple_tag
def estimate(figures: dict[str, Any], name: str, digits: int = 3) -> SafeString:
    if figures[name] is None:
        return format_html('<span class="muted" title="Undefined">{}</span>', UNDEFINED)
    value = number(figures[name], name in SHARES, digits)
    ends = interval(figures[f"{name}_interval"], name in SHARES, digits)
    return format_html('{} <small class="interval">{}</small>', value, ends)


@register.simple_tag
def fraction(part: int, whole: int) -> SafeString | str:
    if not whole:
        return UNDEFINED
    return format_html('{} <small class="interval">{}</small>', share(part / whole), f"{part:,} of {whole:,}")


@register.filter
def share(value: float | None) -> str:
    return number(value, percent=True)


@register.filter
def coefficient(value: float | None) -> str:
    return number(value, digits=2)


@register.filter
def arm_title(arm: str) -> str:
    """The arm of `sample --all` must not read as if it were all the arms."""
    return "whole pool" if arm == "all" else arm
