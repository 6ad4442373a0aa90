"""Working out a repository's setup command, test command and hosts, with no model and none of its code run."""

from adeproj.environments.detection.proposal import Detected, detect

__all__ = ["Detected", "detect"]
