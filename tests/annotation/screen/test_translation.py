import gettext
import re
import shutil
import subprocess

import pytest
from django.conf import settings
from django.core.management import call_command
from django.utils import translation

from annotation.schemes.loading import PRESETS, preset
from annotation.schemes.wording import in_own_language

CATALOGUE = settings.LOCALE_PATHS[0] / "fa" / "LC_MESSAGES" / "django.po"
PERSIAN = re.compile("[آ-ی]")
needs_gettext = pytest.mark.skipif(not shutil.which("msgfmt"), reason="GNU gettext is not on PATH")


def messages(file):
    with file.open("rb") as stream:
        return {key: text for key, text in gettext.GNUTranslations(stream)._catalog.items() if key}


@needs_gettext
def test_the_compiled_catalogue_is_that_of_its_source(tmp_path):
    subprocess.run(["msgfmt", "--check-format", "-o", tmp_path / "fresh.mo", CATALOGUE], check=True)
    compiled = messages(CATALOGUE.with_suffix(".mo"))
    assert compiled == messages(tmp_path / "fresh.mo")
    for english, persian in compiled.items():
        if isinstance(english, str):  # the screen fills these in itself
            assert set(re.findall(r"{\w+}", english)) == set(re.findall(r"{\w+}", persian))


@needs_gettext
def test_every_translatable_string_has_its_persian(tmp_path, monkeypatch, settings):
    for folder in ("templates", "annotation", "collection", "tiebreak"):
        shutil.copytree(
            settings.ASSETS / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.pyc", "migrations")
        )
    settings.LOCALE_PATHS = [tmp_path / "tiebreak" / "locale"]
    monkeypatch.chdir(tmp_path)
    call_command("makemessages", locale=["fa"], verbosity=0)
    merged = settings.LOCALE_PATHS[0] / "fa" / "LC_MESSAGES" / "django.po"
    for lacking in ("--untranslated", "--only-fuzzy"):
        assert subprocess.check_output(["msgattrib", lacking, "--no-obsolete", merged], text=True) == ""


@pytest.mark.parametrize("name", PRESETS)
def test_presets_are_explained_and_translated(name):
    scheme, guidelines = preset(name)
    texts = [guidelines, scheme.root.text]
    for answer in scheme.answers.values():
        assert answer.examples
        texts += [answer.title, answer.definition, *([answer.then.text] if answer.then else [])]
        texts += answer.examples if answer.code != "LANG" else []  # whose example is in neither language
    with translation.override("fa"):
        assert [text for text in texts if not PERSIAN.search(in_own_language(text))] == []
        assert in_own_language(f"{guidelines} Edited.") == f"{guidelines} Edited."
