"""Taking an item's labels into a new version of the scheme. Doing it twice changes nothing."""

from annotation.models import SchemeVersion, Vote
from annotation.queue.ledger import Ledger, change
from tiebreak.prepared import save


def convert(ledger: Ledger, version: SchemeVersion) -> None:
    """A converted vote is a new revision. It keeps its time and guidelines, as nobody has changed their mind."""
    mapping = version.mapping
    ledger.item.ruling = mapping.get(ledger.item.ruling, ledger.item.ruling)
    for lease in ledger.assignments.values():
        if lease.suggestion in mapping:
            change(lease, suggestion=mapping[lease.suggestion])
    for annotator, old in list(ledger.votes.items()):
        if old.label in mapping or old.suggestion in mapping:
            change(old, standing=False)
            kept = ("item_id", "annotator_id", "seat", "kind", "guideline", "seconds", "created_at")
            ledger.votes[annotator] = new = Vote(
                revision=old.revision + 1,
                scheme=version.number,
                label=mapping.get(old.label, old.label),
                suggestion=mapping.get(old.suggestion, old.suggestion),
                **{name: getattr(old, name) for name in kept},
            )
            save(new)
