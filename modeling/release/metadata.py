"""What programs read: the card's YAML header for Hugging Face, and Croissant 1.0."""

import re
from collections.abc import Mapping
from typing import Any

import yaml
from django.utils import timezone

from annotation.gold.rows import Types
from modeling.release.data import VOTES
from modeling.release.figures import Figures

HUB_TYPES = {str: "string", int: "int64", float: "float64", bool: "bool"}
CROISSANT_TYPES = {str: "sc:Text", int: "sc:Integer", float: "sc:Float", bool: "sc:Boolean"}
MEDIA_TYPES = {"parquet": "application/x-parquet", "jsonl": "application/jsonlines"}
_TERMS = (
    "citeAs column extract field fileProperty fileObject fileSet format includes isLiveDataset jsonPath key md5 "
    "parentField path recordSet references regex repeated replace samplingRate separator source subField transform "
    "equivalentProperty"
)
CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: {"@id": f"cr:{term}", "@type": "@json"} for term in ("data", "examples")},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}


def _features(types: Types) -> list[dict[str, Any]]:
    return [
        {"name": name} | ({"list": _features(kind[0])} if isinstance(kind, list) else {"dtype": HUB_TYPES[kind]})
        for name, kind in types.items()
    ]


def card_header(figures: Figures) -> str:
    """With the types spelt out, a column that is empty in one split loads all the same."""
    contents, licence = figures.contents, figures.privacy.options.licence.lower()
    configs = {"default": {"validation" if split == "dev" else split: split for split in contents.splits}}
    if contents.rows[VOTES]:
        configs[VOTES] = {"train": VOTES}
    header = {
        "pretty_name": " ".join(figures.privacy.wording(figures.project.name).split()),
        "language": [figures.snapshot.record["language"].partition("-")[0]],
        "license": licence if re.fullmatch(r"[a-z0-9.-]+", licence) else "other" if licence else "unknown",
        "task_categories": ["text-classification"],
        "tags": ["offensive-language", "not-for-all-audiences"],
        "configs": [
            {
                "config_name": name,
                "data_files": [
                    {"split": split, "path": f"data/{file}.{contents.extension}"} for split, file in files.items()
                ],
            }
            for name, files in configs.items()
        ],
        "dataset_info": [{"config_name": name, "features": _features(contents.types(name))} for name in configs],
    }
    return f"---\n{yaml.safe_dump(header, allow_unicode=True, sort_keys=False, width=10_000)}---\n\n"


def croissant(figures: Figures, description: str, checksums: Mapping[str, str]) -> dict[str, Any]:
    """One record set for each file. It lists the plain columns; the `votes` set holds what the nested ones do."""
    contents, licence = figures.contents, figures.privacy.options.licence
    paths = {file: f"data/{file}.{contents.extension}" for file in contents.files}

    def field(file: str, column: str, kind: type) -> dict[str, Any]:
        source = {"fileObject": {"@id": paths[file]}, "extract": {"column": column}}
        return _node("Field", f"{file}/{column}", dataType=CROISSANT_TYPES[kind], source=source) | {"name": column}

    def fields(file: str) -> list[dict[str, Any]]:
        return [field(file, name, kind) for name, kind in contents.types(file).items() if not isinstance(kind, list)]

    media_type = MEDIA_TYPES[contents.extension]
    return {
        "@context": CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": figures.project.slug,
        "description": f"{description} Content warning: many posts are offensive.",
        "inLanguage": figures.snapshot.record["language"],
        "keywords": ["offensive language", "text classification"],
        "version": "1.0.0",
        "identifier": figures.snapshot.digest,
        "datePublished": timezone.localdate().isoformat(),
        **({"license": licence} if licence else {}),
        "distribution": [
            _node("FileObject", path, contentUrl=path, encodingFormat=media_type, sha256=checksums[path])
            for path in paths.values()
        ],
        "recordSet": [_node("RecordSet", file, field=fields(file)) for file in paths],
    }


def _node(kind: str, name: str, **more: Any) -> dict[str, Any]:
    return {"@type": f"cr:{kind}", "@id": name, "name": name, **more}
