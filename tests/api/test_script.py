import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs" / "api.md"


def test_the_manuals_script_goes_from_a_file_to_a_release(instance):
    instance.run("project", "create", "first")
    instance.run("member", "add", "first", "lead", "--role", "manager")
    given = {"TOKEN": instance.run("token", "lead")["token"], "TIEBREAK_URL": instance.url, "no_proxy": "*"}
    instance.start()
    [script] = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    options = {"env": os.environ | given, "cwd": instance.folder, "capture_output": True, "text": True, "timeout": 300}
    done = subprocess.run([sys.executable, "-c", script], **options)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1] == "{'3': 'NOT', '2': 'OFF', '1': 'NOT'}"
    gold = map(json.loads, (instance.folder / "gold.jsonl").read_text().splitlines())
    assert [row["settled_by"] for row in gold] == ["import", "import", "single"]
    with zipfile.ZipFile(instance.folder / "release.zip") as release:
        assert any(name.endswith("README.md") for name in release.namelist())
