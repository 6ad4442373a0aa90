from adeproj.commands.actions import account, devices  # noqa: F401
