"""What a route takes. It is derived from the page's form or the action's options, so the rules are written once."""

import dataclasses
from collections.abc import Iterable, Mapping
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from django import forms
from rest_framework import serializers

Field = serializers.Field[Any, Any, Any, Any]
Fields = dict[str, Field]

LARGEST = 2**53 - 1  # JSON readers keep whole numbers exact up to here
MOST_ITEMS = 1000


def whole(least: int = 0, most: int = LARGEST, **options: Any) -> Field:
    return serializers.IntegerField(min_value=least, max_value=most, **options)


def text(help_text: str = "", **options: Any) -> Field:
    return serializers.CharField(help_text=help_text or None, **options)


def texts(help_text: str = "", **options: Any) -> Field:
    options.setdefault("max_length", MOST_ITEMS)
    return serializers.ListField(child=text(), help_text=help_text or None, **options)


def choice(choices: Iterable[str], **options: Any) -> Field:
    return serializers.ChoiceField(list(choices), **options)


class Switch(serializers.BooleanField):
    default_empty_html = serializers.empty  # a script is no form with unticked boxes


def like_form(fields: Mapping[str, forms.Field], *names: str, partial: bool = False) -> Fields:
    """A field with a first value on the page has it as its default. With `partial`, any may be left out."""
    return {name: _like(fields[name], partial) for name in names or fields}


def _like(field: forms.Field, partial: bool) -> Field:
    about = ". ".join(str(part) for part in (field.label, field.help_text) if part)
    options: dict[str, Any] = {"help_text": about or None, "required": field.required and not partial}
    if field.initial is not None and not partial:
        options |= {"required": False, "default": field.initial}
    if isinstance(field, forms.BooleanField):
        return Switch(**options)
    if isinstance(field, forms.FileField):
        return serializers.FileField(**options)
    if isinstance(field, forms.DateField):
        return serializers.DateField(allow_null=not field.required, **options)
    if isinstance(field, forms.IntegerField):
        kind: Any = serializers.FloatField if isinstance(field, forms.FloatField) else serializers.IntegerField
        least = -LARGEST if field.min_value is None else field.min_value
        return kind(min_value=least, max_value=field.max_value or LARGEST, allow_null=not field.required, **options)  # type: ignore[no-any-return]
    if isinstance(field, forms.ChoiceField) and (choices := [value for value, _ in field.choices]):  # type: ignore[union-attr, misc]
        return choice(choices, allow_blank=not field.required, **options)
    return text(max_length=getattr(field, "max_length", None), allow_blank=not field.required, **options)


def like_options(options: type, *left_out: str) -> Fields:
    """The fields of a dataclass. What is not given keeps its default there."""
    types = get_type_hints(options)
    names = [field.name for field in dataclasses.fields(options) if field.name not in left_out]
    return {name: _typed(types[name], required=False) for name in names}


def _typed(kind: Any, **options: Any) -> Field:
    if isinstance(kind, UnionType):
        return _typed(next(part for part in get_args(kind) if part is not NoneType), allow_null=True, **options)
    if get_origin(kind) is dict:
        return serializers.DictField(child=_typed(get_args(kind)[1]), **options)
    if get_origin(kind):
        return serializers.ListField(child=_typed(get_args(kind)[0]), max_length=MOST_ITEMS, **options)
    if kind is str:
        return text(allow_blank=True, **options)
    made: Field = {int: whole, bool: Switch, float: serializers.FloatField}[kind](**options)  # type: ignore[operator]
    return made


def checked[Form: forms.BaseForm](form: Form) -> Form:
    if not form.is_valid():
        raise serializers.ValidationError({name: list(map(str, faults)) for name, faults in form.errors.items()})
    return form
