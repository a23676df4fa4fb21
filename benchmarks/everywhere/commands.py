"""The commands, in an order in which each has work to do, and the jobs that they run.

`python -m benchmarks.everywhere.commands WORD...` runs one, and says how many queries it made and what its jobs took.
"""

import csv
import json
import shutil
import sys
from itertools import islice
from pathlib import Path

from benchmarks.everywhere.timing import Timing
from tiebreak.cli import COMMAND_APPS

ROOT = Path(__file__).parents[2]
# Each with the kinds of job that it must run. `job KIND NAME=VALUE...` starts one that no command does.
CASES = {
    "--help": "",
    "project list": "",
    "status": "",
    "doctor": "",
    "audit study": "",
    "admin": "",
    "member add study newcomer": "",
    "member list study": "",
    "password newcomer": "",
    "token newcomer": "",
    "agreement study": "",
    "annotators study": "",
    "hours study --out hours.csv": "",
    "prelabels show study": "",
    "round list study": "",
    "scheme show study": "",
    "source list study": "",
    "detection show study": "",
    "export study --out gold.jsonl": "",
    "export study --what votes --out votes.csv": "",
    "export study --what posts --out posts.jsonl": "",
    "import study tenth.jsonl": "import",
    "job index": "index",
    "import study tenth-with-votes.jsonl": "import",
    "identify study kim newcomer": "identify",
    "lexicon add study persian hurtlex_FA.tsv": "",
    "lexicon audit study hurtlex": "audit",
    "sample study --random 100 --lexicon hurtlex --size 100": "sample",
    "sample study --model --size 100": "guided-sample",
    "sample study --all": "sample",
    "controls study --draw 20": "",
    "snapshot study": "snapshot",
    "snapshot study --compare 1 2": "",
    "release study --out release.zip": "",
    "job release": "release",
    "verify release.zip": "",
    "prelabels import study labels.csv": "",
    "job import-prelabels file=labels.csv": "import-prelabels",
    "prelabels set study --least-percent 80": "",
    "resource add vectors small vectors.txt": "",
    "job resource name=again kind=vectors file=vectors.txt": "resource",
    "runs activate study 1": "activate",
    "job fill-prelabels": "fill-prelabels",
    "runs list study": "",
    "runs show study 1": "",
    "runs hatecheck study 1 test_suite_cases.csv": "",
    "job hatecheck run=1 file=test_suite_cases.csv": "hatecheck",
    "runs score study labels.csv --snapshot 2": "",
    "job score-outside snapshot=2 target=binary file=labels.csv": "score-outside",
    "predict study tenth.jsonl --out predicted.csv": "",
    "train study --snapshot 2": "train train-piece",
    "job retrain": "retrain",
    "review study": "review-labels",
    "detect study --positives positives.csv --lexicon hurtlex": "detect",
    "round create study again": "",
    "round send study again --label OFF/TIN/OTH": "send-to-round",
    "withdraw study colleague0 --yes": "withdraw-votes",
    "scheme load study scheme.yaml --map OFF/UNT=OFF/ANY": "convert-labels",
    "takedown study --id 777 --finish": "scrub",
    "backup backup.zip": "",
    "restore backup.zip --replace": "",
    "project delete study --confirm study": "delete-project",
}
LEFT_OUT = {
    "command serve": "its start is timed beside other tools, and its load by benchmarks.team",
    "command worker": "it runs until it is stopped",
    "command adopt": "it changes one row, after a database has moved",
    "command model": "it needs a fine-tuned transformer",
    "job hurtlex": "it waits for the network",
    "job recheck": "it waits for the network",
    "job collect": "it needs a live source: see benchmarks.streaming",
    "job detection-turn": "it needs a live source: see benchmarks.detection_speed",
    "job deep-piece": "it takes hours without a GPU: see benchmarks/deep_speed.py",
    "job estimate": "it trains a deep model for a fixed time",
    "job figures": "it is timed with the pages that start it",
}


def forgotten() -> list[str]:
    """The commands and kinds of job that are neither timed nor left out. Django must be set up."""
    from tiebreak.jobs.kinds import kind_named, kind_names

    files = [file for app in COMMAND_APPS for file in (ROOT / app / "management/commands").glob("[a-z]*.py")]
    kinds = [kind for kind in kind_names() if not kind_named(kind).run.__module__.startswith("test")]
    known = {f"command {file.stem}" for file in files} | {f"job {kind}" for kind in kinds}
    timed = {f"command {case.split()[0]}" for case in CASES}
    timed |= {f"job {kind}" for kinds in CASES.values() for kind in kinds.split()}
    return sorted(known - timed - LEFT_OUT.keys())


def write_inputs(folder: Path, data: Path, size: int) -> None:
    """What a command reads is a tenth of the project's size, or has a row for each post."""
    from benchmarks.sampling import CORPORA, TAMIL, spliced

    texts = (f"{text} {number}" for number, text in enumerate(spliced(data, [TAMIL, *CORPORA])))
    votes = {"votes": [{"annotator": name, "label": "NOT"} for name in ("kim", "lee")]}
    for name, more in (("tenth", {}), ("tenth-with-votes", votes)):
        with (folder / f"{name}.jsonl").open("w") as file:
            for number, text in enumerate(islice(texts, size // 10)):
                print(json.dumps({"id": f"{name}-{number}", "text": text} | more), file=file)
    keys = [*range(size + 100), *(f'"><x-id>{number}' for number in range(60))]  # with those of furnished.py
    tables = {
        "labels.csv": [("id", "label", "confidence"), *((key, "NOT", 0.7) for key in keys)],
        "positives.csv": [("text",), *((text,) for text in islice(texts, 100))],
    }
    for name, rows in tables.items():
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    (folder / "vectors.txt").write_text("".join(f"word{n} {n % 7} {n % 3}\n" for n in range(size // 10)))
    olid = (ROOT / "annotation/schemes/presets/olid.yaml").read_text()
    (folder / "scheme.yaml").write_text(olid.replace("code: UNT", "code: ANY"))
    for name in ("hurtlex/hurtlex_FA.tsv", "hatecheck/test_suite_cases.csv"):
        shutil.copy(data / name, folder)


def start(kind: str, *pairs: str) -> None:
    from django.core.files import File

    from annotation.gold.releases import ReleaseOptions, start_release
    from modeling.runs.uploads import stash
    from tiebreak.jobs.running import finish_here, run_here
    from tiebreak.projects.models import Project

    project, arguments = Project.objects.get(), dict(pair.split("=") for pair in pairs)
    if "file" in arguments:
        with Path(arguments["file"]).open("rb") as file:
            arguments |= stash(File(file))
    if kind == "release":
        finish_here(start_release(project, None, None, ReleaseOptions()))
    else:
        run_here(kind, project, arguments)


def main() -> None:
    from django.core import management

    from tiebreak import cli

    execute, jobs = management.execute_from_command_line, {}

    def watched(words: list[str]) -> None:
        from tiebreak.jobs import running

        attempt = running._attempt

        def timed(job, progress):
            """A job's stages, and the pieces of one kind, are added up."""
            with (part := Timing("job", job.kind)).once():
                outcome = attempt(job, progress)
            whole = jobs.setdefault(job.kind, Timing("job", job.kind, [0], [0]))
            whole.wall[0] += part.wall[0]
            whole.cpu[0] += part.cpu[0]
            whole.queries += part.queries
            return outcome

        running._attempt = timed
        with (command := Timing("command", "")).once():
            start(*words[2:]) if is_job else execute(words)
        for timing in (command, *jobs.values()):
            timing.send()

    if is_job := sys.argv[1] == "job":
        sys.argv[1] = "shell"  # any command, so that the program sets itself up
    management.execute_from_command_line = watched
    cli.main()


if __name__ == "__main__":
    main()
