"""The MLflow backend `projectrun`. It runs projects on Kubernetes by calling the `projectrun` command."""

from ._backend import ProjectRunBackend
from ._run import OutcomeUnknown, SubmittedProjectRun

__all__ = ["OutcomeUnknown", "ProjectRunBackend", "SubmittedProjectRun"]
