from dataclasses import dataclass, field, fields
from typing import Any, Self

from collection.files.rows import Reading
from tiebreak.errors import Refusal


def meaning(text: str) -> tuple[str, str]:
    value, equals, label = text.rpartition("=")
    if not equals:
        raise Refusal(f"“{text}” is not VALUE=LABEL.")
    return value, label


@dataclass
class ImportOptions(Reading):
    """All that the command and the page can say about an import. A column is a name, or a number counted from 1."""

    text_column: str = ""
    id_columns: list[str] = field(default_factory=list)
    no_ids: bool = False
    id_prefix: str = ""
    author_column: str = ""
    context_column: str = ""
    label_columns: list[str] = field(default_factory=list)
    votes_columns: list[str] = field(default_factory=list)
    annotator_column: str = ""
    no_votes: bool = False
    no_labels: bool = False
    mapping: dict[str, str] = field(default_factory=dict)
    split: str = ""
    round: str = "main"
    strategy: str = "unknown"
    reject_doubtful: bool = False

    @classmethod
    def among(cls, values: dict[str, Any]) -> Self:
        return cls(**{option.name: values[option.name] for option in fields(cls) if values.get(option.name)})

    @property
    def named_columns(self) -> list[str]:
        single = [self.text_column, self.author_column, self.context_column, self.annotator_column]
        return [*single, *self.id_columns, *self.label_columns, *self.votes_columns]
