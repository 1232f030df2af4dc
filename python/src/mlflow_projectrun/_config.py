"""Turns what MLflow gives a backend into arguments of the command."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mlflow.exceptions import ExecutionException

# Under MLflow's own logger, which has a handler.
logger = logging.getLogger("mlflow.projects.projectrun")

_ADOPTION_SECONDS = 120

# MLflow adds these keys to every backend's config.
_LOCAL_ONLY = {"DOCKER_ARGS": "docker_args", "ENV_MANAGER": "env_manager", "docker_auth": "docker_auth"}
_FROM_MLFLOW = {*_LOCAL_ONLY, "SYNCHRONOUS", "STORAGE_DIR", "build_image"}

_REFUSED_FLAGS = {
    "--run-id": "give it to MLflow",
    "--experiment-name": "give it to MLflow",
    "--experiment-id": "give it to MLflow",
    "--no-tracking": "MLflow needs a run to return",
    "--dry-run": "MLflow needs a run to return",
    "--output": "the plugin reads the output",
    "-o": "the plugin reads the output",
}


class Config:
    """A checked `backend_config`."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        args = given.get("args", [])
        if not isinstance(args, (list, tuple)) or not all(isinstance(a, (str, int, float, os.PathLike)) for a in args):
            raise ExecutionException('backend_config: "args" must be a list of arguments, such as ["--gpu", "1"]')
        self._args = [str(arg) for arg in args]
        self._flags = self._args[: self._args.index("--")] if "--" in self._args else self._args
        for flag in (arg.partition("=")[0] for arg in self._flags):
            if flag in _REFUSED_FLAGS:
                raise ExecutionException(f'backend_config: "args" cannot have {flag}: {_REFUSED_FLAGS[flag]}')

        seconds = given.get("adoption-timeout", _ADOPTION_SECONDS)
        if isinstance(seconds, bool) or not isinstance(seconds, (int, float)) or not seconds > 0:
            raise ExecutionException('backend_config: "adoption-timeout" must be a number of seconds, such as 120')
        self.adoption_seconds: float = seconds

        for key, name in _LOCAL_ONLY.items():
            if given.get(key):
                logger.warning("%s is ignored by the projectrun backend", name)
        self.is_synchronous = bool(given.get("SYNCHRONOUS"))
        self._builds_image = bool(given.get("build_image"))
        # The command knows which of these are valid.
        self._rest = {k: v for k, v in given.items() if k not in {*_FROM_MLFLOW, "args", "adoption-timeout"}}

    def project_args(self, uri: str, entry_point: str, params: Mapping[str, object], version: str | None) -> list[str]:
        """Each value is joined to its flag, so that none can pass for a flag."""
        args = [f"./{uri}" if uri.startswith("-") else uri]
        # MLflow says "main" when nothing was chosen, and a template or the folder may then choose another.
        if entry_point != "main":
            args.append(f"--entry-point={entry_point}")
        if version is not None:
            args.append(f"--version={version}")
        for name, value in params.items():
            if "=" in str(name):
                raise ExecutionException(f'the name of the parameter "{name}" cannot have "="')
            args.append(f"--param-list={name}={value!s}")
        if self._rest:
            args.append(f"--backend-config={json.dumps(self._rest, default=str)}")
        if self._builds_image:
            args.append("--build-image")
        return [*args, *self._args]

    def cluster_args(self) -> list[str]:
        """What later calls need to reach the same cluster, also from another working directory."""
        context = self._value_of("--context") or self._rest.get("kube-context")
        kubeconfig = self._value_of("--kubeconfig")
        return [
            *([f"--context={context}"] if context else []),
            *([f"--kubeconfig={Path(kubeconfig).absolute()}"] if kubeconfig else []),
        ]

    def _value_of(self, flag: str) -> str | None:
        value = None
        for arg, following in zip(self._flags, [*self._flags[1:], None]):
            name, joined, rest = arg.partition("=")
            if name == flag:
                value = rest if joined else following
        return value
