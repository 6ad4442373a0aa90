from django.db import models
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.chat.models import Turn
from adeproj.core.background.jobs import Job
from adeproj.projects.models import Project


class Seat(models.Model):
    """A project's CTO. Its row is the lock under which identity and memory change."""

    project = models.OneToOneField(Project, primary_key=True, on_delete=models.CASCADE, related_name="seat")
    identity = models.JSONField()
    identity_author = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    scan = models.JSONField(null=True)

    notes = models.TextField(blank=True, help_text="The free text of MEMORY.md.")
    memory_revision = models.PositiveIntegerField(default=0)
    memory_updated_at = models.DateTimeField(null=True)

    thread_state = models.TextField(blank=True)
    thread_state_reason = models.CharField(max_length=64, blank=True)
    thread_state_updated_at = models.DateTimeField(null=True)
    thread_state_lines = models.JSONField(default=dict, help_text="By a line's key: its turn, and what overrules it.")
    overruled_at = models.DateTimeField(null=True, help_text="No line from after this can be overruled.")
    flushed_through = models.PositiveIntegerField(default=0, help_text="The last turn that a flush has read.")
    summarized_through = models.PositiveIntegerField(default=0)
    changes = models.PositiveBigIntegerField(default=0, help_text="Counted, so that a lost broadcast can be noticed.")

    class Meta:
        verbose_name = "identity"
        verbose_name_plural = "identities"

    def __str__(self) -> str:
        return self.project.name  # the admin shows a row's seat as its project


class Attributed(models.Model):
    """A row that records who wrote it, and from which message."""

    class Via(models.TextChoices):
        PERSON = "person"
        MODEL = "model"
        AGENT = "agent"  # another program, with a person's token
        IMPORT = "import"
        FILE = "file"
        SERVER = "server"

    seat = models.ForeignKey(Seat, on_delete=models.CASCADE, verbose_name="project")
    via = models.CharField(max_length=16, choices=Via)
    author = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    turn = models.ForeignKey(Turn, null=True, on_delete=models.SET_NULL, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True
        ordering = ("id",)


class Fact(Attributed):
    """Its attribution is that of its present wording."""

    OVERFLOW, REMOVED, CORRECTED = "overflow", "removed", "corrected"
    STANDING = ("", OVERFLOW)
    """The values of `archived_because` with which a fact still holds."""

    text = models.TextField()
    credited_to = models.CharField(max_length=150, blank=True, help_text="Its author, as an import names them.")
    pinned = models.BooleanField(default=False, help_text="It takes its room in the prompt first.")
    archived_because = models.CharField(max_length=32, blank=True)
    saved_in = models.PositiveIntegerField(default=0, help_text="The revision in which it was last saved.")

    class Meta(Attributed.Meta):
        ordering = ("saved_in", "id")  # type: ignore[assignment]

    def __str__(self) -> str:
        return f"Fact {self.pk}"  # not its text, which the admin would copy into its own log

    @property
    def author_name(self) -> str:
        return self.credited_to or (self.author.username if self.author else "")


class Revision(Attributed):
    """One change. Those made together share a number, and are undone together."""

    class Kind(models.TextChoices):
        TEXT = "text"  # of a fact or, with no fact, of the notes. Empty text means that it was not in memory
        REPLACED = "replaced"  # for the history: a fact was removed in favour of another, which `after` quotes
        PIN = "pin"
        UNPIN = "unpin"
        IMPORT = "import"  # `after` names it
        UNIMPORT = "unimport"
        THREAD_STATE = "threadState"  # as an import set it
        FORGET = "forget"

    kind = models.CharField(max_length=16, choices=Kind, default=Kind.TEXT)
    undoes = models.PositiveIntegerField(null=True)
    part_of = models.PositiveIntegerField(null=True, help_text="The first revision of a change made in steps.")
    number = models.PositiveIntegerField(db_index=True)
    fact = models.ForeignKey(Fact, null=True, on_delete=models.CASCADE, related_name="revisions")
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)

    class Meta(Attributed.Meta):
        verbose_name, verbose_name_plural = "change", "history"

    def __str__(self) -> str:
        return f"Revision {self.number}"


class JournalEntry(Attributed):
    day = models.DateField(db_index=True, help_text="In the project's time zone.")
    line = models.TextField()
    overruled_by = models.TextField(blank=True, default="", help_text="What holds now in place of what it states.")
    imported_in = models.PositiveIntegerField(null=True, help_text="The revision of its import.")

    class Meta(Attributed.Meta):
        verbose_name_plural = "journal"
        indexes = (models.Index(fields=("seat", "day")),)

    def __str__(self) -> str:
        return f"Line {self.pk} of {self.day}"


class ArchivedLine(Attributed):
    """Whatever left memory, the thread state or the journal. It stays searchable."""

    OLD_SUMMARY, OLD_DECISION = "earlier summary", "left the thread state"

    text = models.TextField()
    reason = models.CharField(max_length=64)
    fact = models.ForeignKey(Fact, null=True, on_delete=models.CASCADE, related_name="archived_lines")
    stated_in = models.JSONField(default=list, help_text="The keys of the imported lines that state this wording.")
    line_number = models.PositiveIntegerField(default=0, help_text="In memory-archive.md.")
    imported_in = models.PositiveIntegerField(null=True, help_text="The revision of its import.")

    class Meta(Attributed.Meta):
        verbose_name_plural = "archive"

    def __str__(self) -> str:
        return f"Archived line {self.pk}"


class ImportedMessage(models.Model):
    """Something that was said or written elsewhere. It is searched and quoted, and never is a rule."""

    seat = models.ForeignKey(Seat, on_delete=models.CASCADE, verbose_name="project")
    source_id = models.CharField(max_length=255)
    conversation = models.CharField(max_length=200, blank=True)
    author = models.CharField(max_length=200, blank=True)
    at = models.DateTimeField()
    text = models.TextField()
    imported_in = models.PositiveIntegerField(db_index=True, help_text="The revision of its import.")
    dropped = models.BooleanField(default=False, help_text="Its notes file no longer has it, so it is not searched.")
    outdated = models.BooleanField(default=False, help_text="A fact that was saved from it no longer holds.")
    correction = models.ForeignKey(Fact, null=True, on_delete=models.SET_NULL, related_name="+")

    class Meta:
        ordering = ("id",)
        constraints = (models.UniqueConstraint(fields=("seat", "source_id"), name="a_message_is_imported_once"),)

    def __str__(self) -> str:
        return f"Imported message {self.pk}"


class NotesVersion(models.Model):
    """The passages that a notes file had when it was imported."""

    seat = models.ForeignKey(Seat, on_delete=models.CASCADE)
    file_digest = models.CharField(max_length=64, help_text="Not its path, which could hold words to be forgotten.")
    passage_ids = models.JSONField()
    imported_in = models.PositiveIntegerField(help_text="The revision of its import.")
    returned = models.PositiveIntegerField(default=0, help_text="How many dropped passages it brought back.")
    dropped = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ("id",)


class RepositoryText(models.Model):
    """A commit's message, or a passage of one of the repository's documents. It is quoted, and never is a rule."""

    seat = models.ForeignKey(Seat, on_delete=models.CASCADE)
    key = models.CharField(max_length=64, help_text="A commit's hash, or a digest of the passage and its path.")
    file_digest = models.CharField(max_length=64, blank=True, help_text="Of its path. A commit has none.")
    path = models.TextField(blank=True)
    author = models.CharField(max_length=200)
    at = models.DateTimeField()
    text = models.TextField()

    class Meta:
        ordering = ("id",)
        constraints = (models.UniqueConstraint(fields=("seat", "key"), name="a_repository_text_is_read_once"),)
        indexes = (models.Index(fields=("seat", "file_digest")),)


class RepositoryReading(Job):
    """How far memory has followed a project's repository."""

    task = "cto.read_repository"

    seat = models.OneToOneField(Seat, primary_key=True, on_delete=models.CASCADE, related_name="+")
    fingerprint = models.CharField(max_length=80, blank=True, help_text="Of the checkout, when it was last read.")
    tip = models.CharField(max_length=64, blank=True, help_text="The commit up to which all is read.")
    blobs = models.JSONField(
        default=dict, help_text="The version of each document that was read, by its path's digest."
    )
    strays = models.JSONField(
        default=list, help_text="Commits that were read, and that only other branches still have."
    )
    forgotten = models.JSONField(default=list, help_text="Keyed hashes of the texts that must not be read again.")
    left = models.PositiveIntegerField(default=0, help_text="Commits and documents that the present reading has left.")
    has_failed = models.BooleanField(default=False, help_text="Then it is tried again, but nobody need wait for it.")


class SessionLogEntry(models.Model):
    seat = models.ForeignKey(Seat, on_delete=models.CASCADE, verbose_name="project")
    entry = models.JSONField()

    class Meta:
        ordering = ("id",)
        verbose_name_plural = "session log"

    def __str__(self) -> str:
        return str(self.entry["createdAt"])


class MirrorFile(models.Model):
    """The last copy of a file that we wrote: the base against which an edit by hand is merged."""

    seat = models.ForeignKey(Seat, on_delete=models.CASCADE)
    name = models.CharField(max_length=64)
    content = models.TextField(blank=True)
    last_edit = models.TextField(blank=True, help_text="The base of the next save from the same editor.")
    forgotten = models.JSONField(default=list, help_text="Keyed hashes of the lines that must not come back.")
    signature = models.CharField(max_length=128, blank=True)
    stale = models.BooleanField(default=True)
    problem = models.TextField(blank=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("seat", "name"), name="one_copy_per_mirror_file"),)


class ForgottenPhrase(models.Model):
    """A keyed hash of words that were forgotten, by which they are kept out of what is taken in later."""

    seat = models.ForeignKey(Seat, on_delete=models.CASCADE)
    word_count = models.PositiveIntegerField()
    last_word_tag = models.CharField(max_length=8, help_text="A short hash, which spares hashing each run of words.")
    digest = models.CharField(max_length=32)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("seat", "digest"), name="one_row_per_forgotten_phrase"),)


class NotedDecision(models.Model):
    """A decision that a model found in a person's message. It is searched and quoted, and never is a rule."""

    LONGEST_STATEMENT = 400
    LONGEST_QUOTE = 500
    LONGEST_TOPIC = 60
    PROSE = ("statement", "topic", "quote", "author")

    seat = models.ForeignKey(Seat, on_delete=models.CASCADE, verbose_name="project")
    statement = models.TextField()
    topic = models.CharField(max_length=LONGEST_TOPIC, blank=True)
    quote = models.TextField(help_text="The person's own words.")
    author = models.CharField(max_length=150, blank=True)
    said_at = models.DateTimeField()
    turn = models.ForeignKey(Turn, null=True, on_delete=models.CASCADE, related_name="+")
    source_id = models.CharField(max_length=255, blank=True, help_text="Its message, if both were imported.")
    replaces = models.ForeignKey("self", null=True, on_delete=models.SET_NULL, related_name="+")
    replaces_fact = models.ForeignKey(Fact, null=True, on_delete=models.SET_NULL, related_name="+")
    kept_as = models.ForeignKey(Fact, null=True, on_delete=models.SET_NULL, related_name="+")
    dismissed = models.BooleanField(default=False)
    overruled_by = models.TextField(blank=True, help_text="What holds now in its place.")
    imported_in = models.PositiveIntegerField(null=True, help_text="The revision of its import.")

    class Meta:
        ordering = ("said_at", "id")

    def __str__(self) -> str:
        return f"Noted decision {self.pk}"

    @property
    def is_kept(self) -> bool:
        return self.kept_as is not None and self.kept_as.archived_because in Fact.STANDING


class UnnotedTurn(models.Model):
    """An ended turn whose messages have yet to be read for decisions."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    turn = models.ForeignKey(Turn, on_delete=models.CASCADE, related_name="+")
    tries = models.PositiveSmallIntegerField(default=0)

    class Meta:
        ordering = ("id",)


class NotingJob(Job):
    """It is due when a project has unnoted turns."""

    task = "cto.note_decisions"

    project = models.OneToOneField(Project, primary_key=True, on_delete=models.CASCADE, related_name="+")


class Visit(models.Model):
    """When a person last had a project's thread in front of them."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")
    seen_at = models.DateTimeField(default=timezone.now)
    away_since = models.DateTimeField(null=True, help_text="The start of an absence whose digest is not dismissed.")

    class Meta:
        constraints = (models.UniqueConstraint(fields=("project", "user"), name="one_visit_per_member"),)
