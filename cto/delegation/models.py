import uuid
from uuid import UUID

from django.db import models
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.chat.models import Session, Turn
from adeproj.core.background.jobs import Job
from adeproj.environments.detection import Detected
from adeproj.projects.models import Lane, Project
from adeproj.walls.models import Draft

WORKER = "worker"
"""The surface of a delegation's chat."""


class WorkSettings(models.Model):
    """Set by owners. Its row is the lock under which a project's running workers are counted."""

    project = models.OneToOneField(Project, primary_key=True, on_delete=models.CASCADE, related_name="+")
    test_command = models.TextField(blank=True)
    setup_command = models.TextField(blank=True)
    check_seconds = models.PositiveIntegerField(default=900)
    max_workers = models.PositiveSmallIntegerField(default=4)
    max_attempts = models.PositiveSmallIntegerField(default=3)
    worker_permission_mode = models.CharField(max_length=32, default="full-auto")
    land_verified = models.BooleanField(default=False)
    review = models.BooleanField(default=True, help_text="A model reads verified work.")
    review_provider = models.CharField(max_length=32, blank=True)
    review_model = models.CharField(max_length=200, blank=True, help_text="Empty for the worker's own.")
    live_url = models.TextField(blank=True)
    live_url_by_admin = models.BooleanField(default=False, help_text="So it may lie within the server's own network.")
    live_commit_path = models.TextField(default="/")
    live_commit_header = models.CharField(max_length=100, blank=True)

    @classmethod
    def of(cls, project_id: UUID) -> "WorkSettings":
        return cls.objects.get_or_create(pk=project_id)[0]


class Environment(Job):
    """What is proposed for a project's environment, and how its trial went. The settings themselves are elsewhere."""

    task = "delegation.advance_environment"

    class Status(models.TextChoices):
        NONE = "none"
        PROPOSED = "proposed"
        TRYING = "trying"
        GREEN = "green"
        RED = "red"
        BROKEN = "broken"

    project = models.OneToOneField(Project, primary_key=True, on_delete=models.CASCADE, related_name="+")
    status = models.CharField(max_length=16, choices=Status, default=Status.NONE)
    is_detecting = models.BooleanField(default=False)
    is_vouched_for = models.BooleanField(default=False, help_text="An admin asked for the detection that is due.")
    detected = models.JSONField(default=dict, help_text="What was last found in the repository.")
    proposed_by = models.CharField(max_length=150, blank=True, help_text="Empty if the proposal is what was detected.")
    edits = models.JSONField(default=dict, help_text="The settings that their proposal would change.")
    reason = models.TextField(blank=True)
    accepted_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    outcome = models.CharField(max_length=16, choices=Status, blank=True, help_text="Of the latest trial.")
    commit = models.CharField(max_length=64, blank=True)
    cause = models.TextField(blank=True)
    output = models.TextField(blank=True)
    refused_hosts = models.JSONField(default=list)

    @classmethod
    def of(cls, project_id: UUID) -> "Environment":
        """Return the project's row, or an empty one that is not saved."""
        return cls.objects.filter(pk=project_id).first() or cls(pk=project_id)

    @property
    def found(self) -> Detected:
        return Detected.parse(self.detected)


class Plan(Job):
    """Tasks that a person has approved together. Each gets its worker once those before it have landed."""

    task = "delegation.advance_plan"

    class Status(models.TextChoices):
        RUNNING = "running"
        PAUSED = "paused"
        OVER_BUDGET = "over_budget"
        DONE = "done"
        CANCELLED = "cancelled"

    OPEN = (Status.RUNNING, Status.PAUSED, Status.OVER_BUDGET)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    title = models.CharField(max_length=200)
    base_branch = models.TextField()
    tasks = models.JSONField()
    task_hashes = models.JSONField(default=dict, help_text="By their keys, of the tasks as they were approved.")
    revision = models.PositiveIntegerField(default=1)
    budget_usd = models.FloatField(null=True)
    budget_tokens = models.PositiveBigIntegerField(null=True)
    land_unasked = models.BooleanField(default=False)
    approved_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    status = models.CharField(max_length=16, choices=Status, default=Status.RUNNING)
    status_since = models.DateTimeField(default=timezone.now)
    stuck_since = models.DateTimeField(
        null=True, help_text="Every task that is left has failed, or waits for one that has."
    )
    start_problems = models.JSONField(default=dict, help_text="By a task's key, why no worker could be started.")
    start_failed_at = models.DateTimeField(null=True, help_text="When the last of those was noted.")
    reported = models.JSONField(default=list, help_text="Hashes of the failures of which the CTO has been told.")

    def __str__(self) -> str:
        return self.title


class Delegation(Job):
    """A worker's chat, and what the server holds it to."""

    task = "delegation.advance"

    session = models.OneToOneField(Session, primary_key=True, on_delete=models.CASCADE, related_name="delegation")
    lane = models.ForeignKey(Lane, on_delete=models.CASCADE, related_name="delegations")
    asked_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    turn = models.ForeignKey(Turn, null=True, on_delete=models.SET_NULL, related_name="+", help_text="The CTO's.")
    checks = models.JSONField(help_text="Fixed before the worker starts.")
    test_command = models.TextField(blank=True, help_text="The project's, which is checked beside them.")
    start_commit = models.CharField(max_length=64)
    after = models.ManyToManyField("self", symmetrical=False, related_name="dependents")
    is_blocked = models.BooleanField(default=False, help_text="Its worker waits until the work in `after` has landed.")
    plan = models.ForeignKey(Plan, null=True, on_delete=models.SET_NULL, related_name="delegations")
    task_key = models.CharField(max_length=40, blank=True, help_text="Emptied if the plan drops or restarts the task.")
    is_called_off = models.BooleanField(default=False, help_text="By its plan, and nobody has written to it since.")
    has_had_comments = models.BooleanField(default=False, help_text="From its pull request.")
    needs_setup = models.BooleanField(default=False, help_text="Its worker waits until the lane has been set up.")
    setup_problem = models.TextField(blank=True)
    setup_is_lost = models.BooleanField(default=False, help_text="Its lane's folder has been made again since.")
    open_pr = models.BooleanField()
    for_queue = models.BooleanField(default=False, help_text="The work queue decides what follows a failure.")
    checked_through = models.PositiveIntegerField(default=0, help_text="The worker's last turn that was looked at.")
    recheck = models.BooleanField(default=False)
    live_until = models.DateTimeField(null=True, help_text="Until then, the live site is watched for its commit.")
    waits_for = models.ForeignKey(
        Draft, null=True, on_delete=models.SET_NULL, related_name="+", help_text="On its way to a pull request."
    )
    problem = models.TextField(blank=True, help_text="Why its pull request or its landing did not come about.")

    def __str__(self) -> str:
        return self.session.title


class Verification(models.Model):
    """What the server itself found, for one commit."""

    class Verdict(models.TextChoices):
        VERIFIED = "verified"
        FAILED = "failed"
        INCONCLUSIVE = "inconclusive"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    delegation = models.ForeignKey(Delegation, on_delete=models.CASCADE, related_name="verifications")
    live = models.BooleanField(default=False, help_text="It is of the live site, after the landing.")
    attempt = models.PositiveSmallIntegerField()
    through = models.PositiveIntegerField(default=0, help_text="The worker's last turn before it.")
    commit = models.CharField(max_length=64)
    base = models.CharField(max_length=64)
    verdict = models.CharField(max_length=16, choices=Verdict)
    reason = models.TextField()
    results = models.JSONField(default=list)
    diff = models.JSONField(default=dict)
    flagged_tests = models.JSONField(default=list)
    uncommitted = models.JSONField(default=list, help_text="Files that the worker left out, so no check saw them.")
    changes_interface = models.BooleanField(default=False)
    passed_on = models.BooleanField(default=False, help_text="To the worker, or to the CTO.")
    reported_at = models.DateTimeField(null=True, help_text="To the CTO, which ends the delegation.")
    tried_landing = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ("created_at",)

    def __str__(self) -> str:
        return f"{self.verdict.title()} at {self.commit[:10]}"


class Review(models.Model):
    """What the reviewer, which is a model, found in one verified commit."""

    class Status(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    delegation = models.ForeignKey(Delegation, on_delete=models.CASCADE, related_name="reviews")
    commit = models.CharField(max_length=64)
    status = models.CharField(max_length=16, choices=Status, default=Status.RUNNING)
    tries = models.PositiveSmallIntegerField(default=0)
    model = models.CharField(max_length=200, blank=True)
    findings = models.JSONField(default=list)
    unread = models.JSONField(default=list, help_text="The files of which it was not shown every changed line.")
    problem = models.TextField(blank=True)
    was_sent_back = models.BooleanField(default=False)

    class Meta:
        ordering = ("pk",)
        constraints = (models.UniqueConstraint(fields=("delegation", "commit"), name="one_review_per_commit"),)


class ReviewedCommit(models.Model):
    """The commit at which a person last reviewed a lane."""

    lane = models.ForeignKey(Lane, on_delete=models.CASCADE, related_name="+")
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")
    commit = models.CharField(max_length=64)
    base = models.CharField(max_length=64, help_text="The commit after which the lane's own work began then.")
    reviewed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("lane", "user"), name="one_reviewed_commit_per_user"),)


class Screenshot(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    verification = models.ForeignKey(Verification, on_delete=models.CASCADE, related_name="screenshots")
    png = models.BinaryField()


class TestRun(Job):
    """The project's test command, on a clean checkout of a lane's commit."""

    __test__ = False
    task = "delegation.run_tests"

    class Status(models.TextChoices):
        RUNNING = "running"
        PASSED = "passed"
        FAILED = "failed"
        INCONCLUSIVE = "inconclusive"
        STOPPED = "stopped"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    lane = models.ForeignKey(Lane, on_delete=models.CASCADE, related_name="test_runs")
    asked_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    commit = models.CharField(max_length=64)
    command = models.TextField()
    status = models.CharField(max_length=16, choices=Status, default=Status.RUNNING)
    summary = models.TextField(blank=True)
    output = models.TextField(blank=True)


class CheckedTree(models.Model):
    """How a check last came out on exactly these files and settings, so that it need not run on them again."""

    key = models.CharField(primary_key=True, max_length=64)
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    passed = models.BooleanField()
    flaky = models.BooleanField(default=False)
    checked_at = models.DateTimeField(default=timezone.now)


class BranchJob(Job):
    """The server's work on one of a project's base branches."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    branch = models.TextField()

    class Meta:
        abstract = True
        constraints = (models.UniqueConstraint(fields=("project", "branch"), name="one_%(class)s_per_branch"),)


class LandingQueue(BranchJob):
    """Its claim is what makes the landings on a branch go one at a time."""

    task = "delegation.land"


class BaseHealth(BranchJob):
    """Whether a base branch passes the project's test command. It is looked into when work fails on it."""

    task = "delegation.check_base"

    asked_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    red_commit = models.CharField(max_length=64, blank=True, help_text="Its latest commit, if that failed.")
    red_since = models.CharField(max_length=64, blank=True, help_text="The earliest that is known to fail.")
    is_first_red = models.BooleanField(default=False, help_text="The commit before that one does not fail.")


class Landing(models.Model):
    """One commit's way through a queue."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        CHECKING = "checking"
        MOVING = "moving"
        HANDED_OVER = "handed_over"  # to GitHub's merge queue
        LANDED = "landed"
        CONFLICT = "conflict"
        FAILED = "failed"  # a check of the merge
        STOPPED = "stopped"  # by something that a person can mend, so its draft is held again
        UNPROVEN = "unproven"  # the merge could not be proved, and nobody had agreed to that
        WITHDRAWN = "withdrawn"

    OPEN = (Status.WAITING, Status.CHECKING, Status.MOVING)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    queue = models.ForeignKey(LandingQueue, on_delete=models.CASCADE, related_name="landings")
    draft = models.ForeignKey(
        Draft, null=True, on_delete=models.CASCADE, related_name="+", help_text="Unset for a merge made on GitHub."
    )
    lane = models.ForeignKey(Lane, null=True, on_delete=models.CASCADE, related_name="landings")
    commit = models.CharField(max_length=64)
    status = models.CharField(max_length=16, choices=Status, default=Status.WAITING)
    tip = models.CharField(max_length=64, blank=True, help_text="The branch's commit that it was merged with.")
    fork = models.CharField(max_length=64, blank=True, help_text="Where the lane had left the branch.")
    merged = models.CharField(max_length=64, blank=True)
    is_proven = models.BooleanField(default=False, help_text="The merge passed its checks.")
    reason = models.TextField(blank=True)
    results = models.JSONField(default=list)
    output = models.TextField(blank=True, help_text="Of the checks that are running.")
    sent_back_for = models.CharField(max_length=64, blank=True, help_text="A hash of what its worker was told to mend.")
    was_cancelled = models.BooleanField(default=False, help_text="By a person.")
    is_tidied = models.BooleanField(default=False, help_text="Its draft and its lane's folder have been seen to.")
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ("created_at",)

    def is_still_approved(self) -> bool:
        """Return whether its draft is still approved, reading that anew."""
        assert self.draft
        self.draft.refresh_from_db()
        return self.draft.status == Draft.Status.APPROVED and self.is_for_approval_of(self.draft)

    def is_for_approval_of(self, draft: Draft) -> bool:
        """Return whether it stems from the draft's present approval. One that is approved anew gets another row."""
        return draft.queued_at is not None and draft.queued_at <= self.created_at
