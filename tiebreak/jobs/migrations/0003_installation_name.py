from django.db import migrations, models

import tiebreak.projects.models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_installation_and_processes")]

    operations = [
        migrations.AddField(
            model_name="installation",
            name="name",
            field=models.CharField(
                default=tiebreak.projects.models.new_salt,
                help_text="Outlasts a move and a change of key.",
                max_length=32,
            ),
        ),
    ]
