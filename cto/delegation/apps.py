from django.apps import AppConfig

from adeproj.core.discovery import import_modules_of


class DelegationConfig(AppConfig):
    name = "cto.delegation"
    verbose_name = "Work"

    def ready(self) -> None:
        from adeproj.chat import surfaces  # noqa: PLC0415
        from adeproj.projects import moving  # noqa: PLC0415
        from adeproj.projects import services as projects  # noqa: PLC0415
        from adeproj.projects.lanes import folders, merging, services  # noqa: PLC0415
        from adeproj.walls import drafts, gate  # noqa: PLC0415
        from cto.context import project_scan  # noqa: PLC0415
        from cto.delegation import prerequisites, reports, tasks  # noqa: F401, PLC0415
        from cto.delegation.environment import lanes, prompt  # noqa: F401, PLC0415
        from cto.delegation.environment.services import detect_until_found  # noqa: PLC0415
        from cto.delegation.landing import cards, entries, following, landed  # noqa: PLC0415
        from cto.delegation.plans import waking  # noqa: PLC0415
        from cto.delegation.pull_requests import delivery, watching  # noqa: PLC0415
        from cto.delegation.surface import WorkerSurface  # noqa: PLC0415

        import_modules_of("cto.delegation.acts")
        surfaces.register(WorkerSurface())
        gate.queued.connect(entries.enqueue)
        drafts.reviewing.connect(cards.withdraw_outdated)
        merging.landed.connect(landed.after_landing)
        for signal in (merging.landed, services.removed):
            signal.connect(prerequisites.wake_dependents)
            signal.connect(waking.wake_plans_in)
        reports.judged.connect(waking.wake_plan_of)
        watching.dropped_from_queue.connect(landed.after_drop)
        reports.judged.connect(following.after_verdict)
        services.removed.connect(cards.withdraw_for)
        services.removed.connect(following.wake_children)
        folders.restored.connect(lanes.note_lost_setup)
        folders.cleared.connect(lanes.drop_downloads)
        drafts.settled.connect(delivery.after_decision)
        projects.added.connect(detect_until_found)
        services.removed.connect(lanes.drop_downloads)
        project_scan.scanned.connect(detect_until_found)
        moving.moved.connect(lanes.set_up_again)
