"""How English pages write a date, in the admin panel too."""

DATE_FORMAT = "j M Y"
DATETIME_FORMAT = "j M Y, H:i"
