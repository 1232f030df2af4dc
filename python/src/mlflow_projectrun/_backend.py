"""The class that MLflow loads."""

from __future__ import annotations

import getpass
import inspect
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from types import FrameType
from typing import Any

import mlflow
from mlflow import MlflowClient
from mlflow.exceptions import ExecutionException
from mlflow.projects.backend import AbstractBackend

from ._command import UNKNOWN, Command, Interrupted
from ._config import Config, logger
from ._run import OutcomeUnknown, SubmittedProjectRun, end_record


@dataclass
class _Caller:
    """What MLflow knows and does not tell a plugin."""

    run_id: str | None = None
    run_name: str | None = None
    is_command_line: bool = False


class ProjectRunBackend(AbstractBackend):
    def run(
        self,
        project_uri: str | os.PathLike[str],
        entry_point: str,
        params: Mapping[str, object] | None,
        version: str | None,
        backend_config: Mapping[str, Any] | None,
        tracking_uri: str,
        experiment_id: str,
    ) -> SubmittedProjectRun:
        caller = _caller()
        config = Config(backend_config or {})
        args = config.project_args(os.fspath(project_uri), entry_point, params or {}, version)
        command = Command()
        client = MlflowClient(tracking_uri)
        run_id = _open_record(client, experiment_id, caller)
        try:
            run = _submit(command, args, config, client, run_id)
            # `mlflow run` never waits for a plugin's run, and exits with 0 unless this method raises.
            # Where MLflow does wait, it writes FAILED over the KILLED of a cancelled run.
            if caller.is_command_line or config.is_synchronous:
                _follow(run)
        except OutcomeUnknown as error:
            if not caller.is_command_line:
                raise
            logger.error("=== %s ===", error)
            raise SystemExit(UNKNOWN) from error
        return run


def _caller() -> _Caller:
    """MLflow passes `run_id` only to its local backend, and sets `run_name` only after ours has returned."""
    frame = inspect.currentframe()
    while frame is not None and not _is_run_of("mlflow.projects", frame):
        frame = frame.f_back
    if frame is None:
        return _Caller()
    given = frame.f_locals
    return _Caller(given.get("run_id"), given.get("run_name"), _is_run_of("mlflow.cli", frame.f_back))


def _is_run_of(module: str, frame: FrameType | None) -> bool:
    return frame is not None and frame.f_code.co_name == "run" and frame.f_globals.get("__name__") == module


def _open_record(client: MlflowClient, experiment_id: str, caller: _Caller) -> str:
    """MLflow tags the run as soon as the backend returns, so it is made here and the operator adopts it."""
    tags = {"mlflow.project.backend": "projectrun"}
    if caller.run_name is not None:
        tags["mlflow.runName"] = caller.run_name
    if caller.run_id:
        for key, value in tags.items():
            client.set_tag(caller.run_id, key, value)
        return caller.run_id

    active = mlflow.active_run()
    parent = active.info.run_id if active else os.environ.get("PROJECTRUN_PARENT_RUN_ID")
    if parent:
        tags["mlflow.parentRunId"] = parent
    # A container may run under a UID that has no name.
    with suppress(KeyError, OSError):
        tags["mlflow.user"] = getpass.getuser()
    return str(client.create_run(experiment_id, tags=tags).info.run_id)


def _submit(
    command: Command, args: list[str], config: Config, client: MlflowClient, run_id: str
) -> SubmittedProjectRun:
    """Returns a run that the operator has adopted. Ends an MLflow run that nobody else would."""

    def created(output: str) -> SubmittedProjectRun:
        return SubmittedProjectRun(json.loads(output), run_id, client, command, config.cluster_args())

    run = None
    try:
        result = command.call(["run", "--detach", "--output=json", f"--run-id={run_id}", *args], shows_stderr=True)
        if result.status == UNKNOWN:
            raise OutcomeUnknown(f"the submission was not confirmed: {result.error}")
        if result.status != 0:
            raise ExecutionException(f"the run was not submitted: {result.error}")
        run = created(result.stdout)
        logger.info("=== Created run %s in namespace %s, as MLflow run %s ===", run.name, run.namespace, run_id)
        run._await_adoption(config.adoption_seconds)
    except KeyboardInterrupt as interrupt:
        try:
            if run is None and isinstance(interrupt, Interrupted):
                with suppress(json.JSONDecodeError):
                    run = created(interrupt.result.stdout)
            if run is not None:
                _cancel(run)
        finally:
            end_record(client, run_id, "KILLED", unless_adopted=True)
        raise
    except BaseException as error:
        # Only an ExecutionException says that the run will not go on.
        end_record(client, run_id, "FAILED", unless_adopted=not isinstance(error, ExecutionException))
        raise
    return run


def _follow(run: SubmittedProjectRun) -> None:
    try:
        succeeded = run.wait()
    except KeyboardInterrupt:
        _cancel(run)
        raise
    if not succeeded:
        ending = "was cancelled" if run.get_status() == "KILLED" else "failed"
        raise ExecutionException(f"Run (ID '{run.run_id}') {ending}")


def _cancel(run: SubmittedProjectRun) -> None:
    logger.warning("=== Cancelling run %s; press Ctrl-C again to leave without waiting ===", run.name)
    run.cancel()
