import secrets

from django import template
from django.template.loader import render_to_string

register = template.Library()


@register.simple_block_tag
def confirm(content: str, verb: str, name: str = "", value: str = "1") -> str:
    """In a form, a button that destroys something. It first shows its content, which says what would be lost."""
    context = {"id": f"confirm-{secrets.token_hex(4)}", "question": content, "verb": verb, "name": name, "value": value}
    return render_to_string("_confirm.html", context)
