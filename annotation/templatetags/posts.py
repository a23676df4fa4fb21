from django import template

from annotation.display import direction_of

register = template.Library()
# A browser goes by the first letter, so it would set a Persian reply that opens with "@USER" from left to right.
register.filter("direction", direction_of)
