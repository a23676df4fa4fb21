from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotation.models.study import Round
from annotation.schemes.tree import agree
from collection.models import Post
from collection.sampling.plan import DETECTION
from tiebreak.projects.models import Project

__all__ = ["Adjudication", "Annotator", "Assignment", "Item", "KnownAnswer", "Prelabel", "Vote"]

# The standing votes, said in a way that no other query does: only those that repeat it may use the indexes behind a
# person's own figures. SQLite would otherwise read all of someone's votes in them to find one.
FOR_OWN_FIGURES = Q(standing=True, item__gt=0)


class Annotator(models.Model):
    """Someone who votes. Their votes outlast their membership; one known from an import has no account."""

    class Practice(models.TextChoices):
        PASSED = "passed"
        FAILED = "failed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="annotators", db_index=False)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="annotators")
    name = models.CharField(max_length=150, help_text="Shown to managers, and never exported.")
    pseudonym = models.CharField(max_length=40)
    last_lane = models.TextField(blank=True, help_text="Whose items they joined last, so that pairs rotate.")
    lane_streak = models.PositiveIntegerField(default=0)
    practice = models.CharField(max_length=6, choices=Practice, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "user"], name="one_annotator_per_account"),
            models.UniqueConstraint(fields=["project", "pseudonym"], name="distinct_pseudonyms"),
        ]

    def __str__(self) -> str:
        return self.name


class Item(models.Model):
    """A post in a round. An imported label is an item too. Change one only through `annotation.queue.ledger`."""

    class State(models.TextChoices):
        OPEN = "open"
        TIE_BREAK = "tie-break"
        DISPUTED = "disputed"  # waits for an adjudicator, perhaps with partial gold
        SETTLED = "settled"
        UNUSABLE = "unusable"

    round = models.ForeignKey(Round, models.CASCADE, related_name="items", db_index=False)
    post = models.ForeignKey(Post, models.CASCADE, related_name="items", db_index=False)
    arm = models.CharField(max_length=10, help_text="The sampling arm, or `import`.")
    split = models.CharField(max_length=5, help_text="The post's.")
    rank = models.BigIntegerField(default=0, help_text="Its shuffled place in the queue.")
    seats = models.PositiveSmallIntegerField(help_text="First votes sit in seats 0, 1 and on; a tie-break in the next.")
    suggestion_seat = models.PositiveSmallIntegerField(null=True, help_text="The one seat that sees a pre-label.")
    has_siblings = models.BooleanField(default=False, help_text="The post is in another round too.")

    ruling = models.CharField(max_length=200, blank=True, help_text="A label that stands above the votes.")
    ruled_by = models.CharField(max_length=12, blank=True, help_text="`import` or `adjudication`.")
    in_review = models.BooleanField(default=False, help_text="Sent back to an adjudicator.")
    withdrawn = models.BooleanField(default=False, help_text="Closed from outside, as by a takedown.")

    # Worked out from the above, the assignments and the votes.
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    label = models.CharField(max_length=200, blank=True)
    settled_by = models.CharField(max_length=12, blank=True)
    is_gold = models.BooleanField(default=False, help_text="Its label is the post's gold label.")
    lane = models.TextField(blank=True, help_text="Empty when no seat is free. See `annotation.queue.lanes`.")
    first_votes = models.TextField(blank=True, help_text="`annotator:label` pairs, between spaces.")
    guideline = models.PositiveSmallIntegerField(default=0, help_text="The oldest that a first vote was cast under.")
    voted_on = models.DateField(null=True, help_text="The day of the latest first vote.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["post", "round"], name="once_per_round"),
            models.UniqueConstraint(fields=["post"], condition=Q(is_gold=True), name="one_gold_per_post"),
        ]
        indexes = [
            models.Index(fields=["round", "lane", "rank"], name="item_by_lane"),
            models.Index(fields=["round", "state"], name="item_by_state"),
            models.Index(fields=["round"], condition=Q(arm=DETECTION), name="item_flagged"),
        ]


class Assignment(models.Model):
    """One person's lease on a seat."""

    class State(models.TextChoices):
        OPEN = "open"
        VOTED = "voted"
        SKIPPED = "skipped"
        EXPIRED = "expired"
        WITHDRAWN = "withdrawn"  # a manager took the vote back, or they left a pilot before voting
        RECUSED = "recused"  # they have seen others' votes, and may never cast one

    item = models.ForeignKey(Item, models.CASCADE, related_name="assignments", db_index=False)
    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="assignments", db_index=False)
    seat = models.PositiveSmallIntegerField(null=True, help_text="Empty for an extra vote.")
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    expires_at = models.DateTimeField()
    answered_at = models.DateTimeField(null=True)
    suggestion = models.CharField(max_length=200, blank=True, help_text="The pre-label that was handed out with it.")
    confidence = models.FloatField(null=True)
    skip_reason = models.CharField(max_length=200, blank=True)
    note = models.TextField(blank=True, help_text="Set when its annotator flags the post.")
    note_read = models.BooleanField(default=False, help_text="A manager has dealt with the flag.")
    outcome_shown = models.BooleanField(default=False, help_text="Locks the vote.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "annotator"], name="one_lease_per_person"),
            models.UniqueConstraint(
                fields=["item", "seat"], condition=Q(state__in=["open", "voted"]), name="one_person_per_seat"
            ),
        ]
        indexes = [
            models.Index(fields=["annotator", "state", "answered_at"], name="assignment_by_person"),
            models.Index(fields=["state", "expires_at"], name="assignment_by_expiry"),
            models.Index(fields=["annotator"], condition=Q(note__gt=""), name="assignment_flagged"),
        ]


class Vote(models.Model):
    """Never overwritten: a change is a new revision, and the old one stops standing."""

    class Kind(models.TextChoices):
        FIRST = "first"
        TIE_BREAK = "tie-break"
        EXTRA = "extra"

    item = models.ForeignKey(Item, models.CASCADE, related_name="votes", db_index=False)
    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="votes")
    revision = models.PositiveIntegerField(default=1)
    standing = models.BooleanField(default=True)
    seat = models.PositiveSmallIntegerField(null=True)
    kind = models.CharField(max_length=10, choices=Kind)
    label = models.CharField(max_length=200)
    scheme = models.PositiveSmallIntegerField(help_text="The number of the scheme version.")
    guideline = models.PositiveSmallIntegerField(default=0, help_text="0 for an imported vote.")
    suggestion = models.CharField(max_length=200, blank=True, help_text="The pre-label that was shown.")
    seconds = models.FloatField(null=True, help_text="Time on screen, as the browser measured it.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "annotator", "revision"], name="numbered_revisions"),
            models.UniqueConstraint(fields=["item", "seat"], condition=Q(standing=True), name="one_vote_per_seat"),
        ]
        indexes = [
            models.Index(fields=["annotator", "label", "item"], condition=FOR_OWN_FIGURES, name="vote_by_label"),
            models.Index(fields=["annotator", "seconds", "item"], condition=FOR_OWN_FIGURES, name="vote_by_seconds"),
        ]


class Adjudication(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, related_name="adjudications")
    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="adjudications")
    label = models.CharField(max_length=200)
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)


class KnownAnswer(models.Model):
    """What a practice or control item should be labelled."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="known")
    label = models.CharField(max_length=200)
    explanation = models.TextField(blank=True, help_text="Shown after a practice answer.")

    def accepts(self, label: str) -> bool:
        """Either may stop short of the other, as after the scheme has gained a level."""
        return agree(self.label, label)


class Prelabel(models.Model):
    """A model's suggestion. It is never a vote. `annotation.prelabels` says whether it may be shown."""

    post = models.OneToOneField(Post, models.CASCADE, primary_key=True, related_name="prelabel")
    label = models.CharField(max_length=200)
    confidence = models.FloatField(null=True)
    source = models.CharField(max_length=100)
