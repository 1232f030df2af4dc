"""Calls the `projectrun` command."""

from __future__ import annotations

import codecs
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from mlflow.exceptions import ExecutionException

BAD_INPUT = 2
UNKNOWN = 3

_GRACE_SECONDS = 2


@dataclass
class Result:
    status: int = UNKNOWN
    stdout: str = ""
    stderr: str = ""

    @property
    def error(self) -> str:
        """The command's error message or, after a crash, its last lines."""
        text = "\n" + self.stderr.strip()
        _, found, message = text.rpartition("\nprojectrun: ")
        last = message if found else "\n".join(text.splitlines()[-20:]).strip()
        return last or f"projectrun exited with status {self.status}"


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with what the command did before it ended."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result


class Command:
    """The program on PATH, bound to the KUBECONFIG of the moment, since a caller may go on to another cluster."""

    def __init__(self) -> None:
        program = shutil.which("projectrun")
        if program is None:
            raise ExecutionException(
                "the projectrun command is not on PATH: install Node 20.20 or later, "
                "then run `npm ci && npm link` in a checkout of projectrun-operator"
            )
        if program.lower().endswith((".cmd", ".bat")):
            raise ExecutionException(f"{program} would pass parameters through cmd.exe: run MLflow under WSL")
        self._program = str(Path(program).absolute())
        files = os.environ.get("KUBECONFIG", "").split(os.pathsep)
        self._kubeconfig = os.pathsep.join(str(Path(file).absolute()) for file in files if file)

    def call(self, args: Sequence[str], *, shows_stdout: bool = False, shows_stderr: bool = False) -> Result:
        """Output that is shown goes to `sys.stdout` and `sys.stderr`, which notebooks and Airflow replace."""
        env = {name: value for name, value in os.environ.items() if name != "KUBECONFIG"}
        if self._kubeconfig:
            env["KUBECONFIG"] = self._kubeconfig
        # Our own standard output gets a log byte for byte.
        inherits = shows_stdout and sys.stdout is sys.__stdout__
        if inherits:
            sys.stdout.flush()
        try:
            process = subprocess.Popen(
                [self._program, *args], env=env, stdout=None if inherits else subprocess.PIPE, stderr=subprocess.PIPE
            )
        except (OSError, ValueError) as error:
            raise ExecutionException(f"cannot start {self._program}: {error}") from error

        stdout: list[str] = []
        stderr: list[str] = []
        readers = [
            _read(process.stdout, [_writer(sys.stdout) if shows_stdout else stdout.append]),
            _read(process.stderr, [stderr.append, _writer(sys.stderr)] if shows_stderr else [stderr.append]),
        ]
        try:
            interrupted = _wait(process)
        finally:
            # As after a second Ctrl-C, or a task's timeout. A run goes on without the command.
            process.kill()
            process.wait()
        for reader in readers:
            # After Ctrl-C, a child of the command may still hold the pipe.
            reader.join(_GRACE_SECONDS if interrupted else None)
        result = Result(process.returncode, "".join(stdout), "".join(stderr))
        if interrupted:
            raise Interrupted(result)
        return result


def _wait(process: subprocess.Popen[bytes]) -> bool:
    """Returns whether Ctrl-C was pressed."""
    try:
        process.wait()
    except KeyboardInterrupt:
        # A terminal has signalled the command too, and a second signal would cut its clean-up short.
        try:
            process.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGINT)
            process.wait()
        return True
    return False


def _writer(stream: IO[str]) -> Callable[[str], None]:
    def write(text: str) -> None:
        # A stream that is closed, or cannot encode the text, must not leave the command blocked on its pipe.
        with suppress(OSError, ValueError):
            stream.write(text)
            stream.flush()

    return write


def _read(pipe: IO[bytes] | None, sinks: Sequence[Callable[[str], None]]) -> threading.Thread:
    def copy() -> None:
        if pipe is None:
            return
        with pipe:
            chunks = iter(lambda: os.read(pipe.fileno(), 65536), b"")
            for text in codecs.iterdecode(chunks, "utf-8", "replace"):
                for sink in sinks:
                    sink(text)

    thread = threading.Thread(target=copy, daemon=True)
    thread.start()
    return thread
