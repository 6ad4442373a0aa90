import uuid

from django.db import models


class Index(models.Model):
    """All that one audience may search. Its row is the lock under which it changes."""

    scope = models.CharField(max_length=64, unique=True)
    format = models.PositiveSmallIntegerField(default=0, help_text="0 until it is first built.")
    size = models.PositiveIntegerField(default=0, help_text="The next passage's number.")
    kinds = models.JSONField(default=list, help_text="Pages name a kind by its place here.")
    authors = models.JSONField(default=list, help_text="Likewise.")
    languages = models.JSONField(default=list, help_text="Likewise.")
    embedded_by = models.CharField(
        max_length=64, blank=True, help_text="The digest of the model that made its vectors."
    )
    embedded = models.PositiveIntegerField(default=0, help_text="The passages before this number have their vectors.")
    vectors_version = models.UUIDField(default=uuid.uuid4, help_text="New whenever the vectors are begun again.")
    version = models.UUIDField(default=uuid.uuid4, help_text="New whenever a page changes.")
    successor = models.OneToOneField(
        "self", null=True, on_delete=models.SET_NULL, related_name="+", help_text="While it is being built anew."
    )


class Backlog(models.Model):
    """A run of passages whose postings have yet to be written or, if they were removed, cleared out."""

    index = models.ForeignKey(Index, on_delete=models.CASCADE)
    first = models.PositiveIntegerField()
    last = models.PositiveIntegerField()
    removed = models.BooleanField(default=False, help_text="Then the run lies within one block.")


class Passage(models.Model):
    """A document, or a piece of a long one. Its credentials are masked."""

    index = models.ForeignKey(Index, on_delete=models.CASCADE, db_index=False)
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=16)
    key = models.CharField(max_length=255)
    conversation = models.CharField(max_length=255, blank=True)
    sitting = models.PositiveIntegerField(help_text="The first passage of its stretch of the conversation.")
    author = models.CharField(max_length=255, blank=True)
    at = models.DateTimeField()
    text = models.TextField()
    language = models.CharField(max_length=8, blank=True, help_text="Kept, so that removing it finds the same terms.")
    vector = models.BinaryField(default=b"", help_text="Its meaning, at a byte for each dimension.")

    class Meta:
        constraints = (models.UniqueConstraint(fields=("index", "number"), name="passage_numbers_are_unique"),)
        indexes = (
            models.Index(fields=("index", "kind", "key")),
            models.Index(fields=("index", "conversation", "number")),
        )


class Page(models.Model):
    """What ranking needs to know of a run of passages, packed as `layout.PASSAGE`."""

    index = models.ForeignKey(Index, on_delete=models.CASCADE, db_index=False)
    number = models.PositiveIntegerField()
    packed = models.BinaryField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=("index", "number"), name="page_numbers_are_unique"),)


class Postings(models.Model):
    """The passages of one block that hold a term, packed as `layout.POSTING`."""

    index = models.ForeignKey(Index, on_delete=models.CASCADE, db_index=False)
    term = models.BinaryField(help_text="Bytes, which every database orders alike.")
    block = models.PositiveIntegerField()
    packed = models.BinaryField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=("index", "term", "block"), name="one_row_per_term_and_block"),)
