"""How much of each public corpus a source's language filter keeps, with a tag for the wanted language and with none.

python -m benchmarks.languages [--data ../shared/data]
"""

import argparse
from pathlib import Path

from collection.files.posts import read_posts
from collection.records import PostRecord
from collection.text.languages import is_in

CORPORA = [
    ("PHATE (Persian)", "fa", "phate/test_simple.csv", "text"),
    ("Pars-OFF (Persian)", "fa", "pars-off/Pars-OFF_levela_test.csv", "tweet"),
    ("HateCheck (Arabic)", "fa", "hatecheck/hatecheck_cases_final_arabic.csv", "test_case"),
    ("OLID (English)", "en", "olid/olid-training-v1.0.tsv", "tweet"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    folder = parser.parse_args().data
    print("| Corpus | Posts | Wanted | Tagged as that | Untagged |\n|---|---|---|---|---|")
    for name, language, file, column in CORPORA:
        texts = [post.text for post in read_posts(folder / file, column) if isinstance(post, PostRecord)]
        shares = [sum(is_in(language, text, tag, detect=True) for text in texts) / len(texts) for tag in (language, "")]
        print(f"| {name} | {len(texts):,} | `{language}` | {shares[0]:.1%} | {shares[1]:.1%} |")


if __name__ == "__main__":
    main()
