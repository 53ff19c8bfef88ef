"""The process that has a store open for this program, and ends with it."""

import json
import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from graphferry._errors import (
    ConflictError,
    Error,
    NotFoundError,
    UnavailableError,
    UnsupportedError,
    UsageError,
    of_status,
)

_CLOSE_SECONDS = 60
_EXIT_USAGE = 2

# By the store's path. A client that is collected releases its process at any moment, so the lock is re-entrant.
_running: dict[object, "Process"] = {}
_lock = threading.RLock()


class Process:
    """Runs `graphferry embed`. The clients of one store share it, so that a notebook's cell can connect again."""

    @classmethod
    def acquire(cls, path: Path | None, flags: Mapping[str, object]) -> Self:
        """Starts or joins the process of a store, which with no path is in memory. The caller releases it."""
        with _lock:
            process = _running.get(path)
            if isinstance(process, cls) and process._join(flags):
                return process
            process = cls(path, flags)
            process._await_greeting()
            return process

    def __init__(self, path: Path | None, flags: Mapping[str, object]) -> None:
        self.path, self.socket = path, ""
        self._flags, self._key, self._clients = flags, path or self, 1
        self._file: tuple[int, int] | None = None
        self._ended: str | None = None
        self._command = find_command()
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115 - unlike a pipe, it never fills
        arguments = [f"--{name}={value}" for name, value in flags.items()]
        try:
            # It ends when its input does. In a session of its own, it does not get the signal that interrupts a call.
            self._child = subprocess.Popen(
                [self._command, "embed", *arguments, "--", path or ""],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._complaints,
                bufsize=0,
                start_new_session=True,
            )
        except OSError as error:
            self._complaints.close()
            raise UnavailableError(f"cannot run the graphferry command, {self._command}: {error.strerror}") from None
        _running[self._key] = self

    def _await_greeting(self) -> None:
        assert self._child.stdout
        try:
            line = self._child.stdout.readline()
            if not line.startswith(b"{"):
                self._end_input()
                raise self._failure(self._child.wait())
            greeting = json.loads(line)
            if "error" in greeting:
                raise _refusal(greeting["code"], greeting["error"])
            self.socket, self._file = greeting["socket"], _identity(self.path)
        except BaseException:
            self._stop("it did not start")
            raise

    def _failure(self, exit_code: int) -> Error:
        words = self._last_words()
        if 'unknown command "embed"' in words:
            return UnsupportedError(f"{self._command} is older than this package: install the wheel, which has both")
        if exit_code == _EXIT_USAGE and words.startswith("graphferry: "):
            return UsageError(words.splitlines()[0].removeprefix("graphferry: "))
        return UnavailableError(f"{self._command} ended with the code {exit_code} before it opened the store\n{words}")

    def _join(self, flags: Mapping[str, object]) -> bool:
        self._clients += 1
        if self._child.poll() is not None or self._file != _identity(self.path):
            self._stop("its process had ended, or its file was deleted or replaced")
            return False
        if flags != self._flags:
            self.release()
            raise UsageError(f"this program has {self.path} open with other settings: close that client first")
        return True

    def release(self) -> None:
        with _lock:
            self._clients -= 1
            if not self._clients:
                self._stop("its clients were closed")

    def _end_input(self) -> None:
        for pipe in (self._child.stdin, self._child.stdout):
            assert pipe
            pipe.close()

    def _stop(self, reason: str) -> None:
        if self._ended:
            return
        self._ended = reason
        del _running[self._key]
        self._end_input()
        self._complaints.close()
        try:
            self._child.wait(_CLOSE_SECONDS)
        except subprocess.TimeoutExpired:
            self._child.kill()  # which a store survives
            self._child.wait()
        if self.socket and self._child.returncode:  # and so it may not have tidied up
            shutil.rmtree(Path(self.socket).parent, ignore_errors=True)

    def _last_words(self) -> str:
        return os.pread(self._complaints.fileno(), 2000, 0).decode(errors="replace").strip()

    def check(self, patience: float = 0) -> None:
        """Raises an error if the process has ended, or does within so many seconds."""
        if self._ended:
            raise UnavailableError(f"the store is no longer open, as {self._ended}: connect again") from None
        with suppress(subprocess.TimeoutExpired):
            code = self._child.wait(patience)
            how = f"was killed by signal {-code}" if code < 0 else f"has ended with the code {code}"
            message = f"the process that had the store open {how}. What was committed is safe: connect again"
            raise UnavailableError(f"{message}\n{self._last_words()}".strip()) from None

    def headers(self) -> list[tuple[str, bytes]]:
        """Tells the process of this one's working folder and environment, as they are now."""
        self.check()
        headers = [("graphferry-environment-bin", b"\0".join(b"%s=%s" % item for item in os.environb.items()))]
        with suppress(FileNotFoundError):  # the folder was deleted
            headers.append(("graphferry-folder-bin", bytes(Path.cwd())))
        return headers


def _identity(path: Path | None) -> tuple[int, int] | None:
    with suppress(FileNotFoundError):
        if path:
            status = path.stat()
            return status.st_dev, status.st_ino
    return None


def _refusal(code: int, message: str) -> Error:
    error = of_status(code, message)
    if isinstance(error, ConflictError):
        error.add_note("A notebook holds its store until close(), or until its kernel stops.")
        error.add_note("Several programs can read one store if each connects with read_only=True.")
    return error


def find_command() -> str:
    """The command that GRAPHFERRY_COMMAND names, or else that of this package's wheel, or else the one on the PATH."""
    if command := os.environ.get("GRAPHFERRY_COMMAND") or _command_of_wheel() or shutil.which("graphferry"):
        return command
    raise NotFoundError(
        "opening a store needs the graphferry command, which this install of the package lacks: "
        "install the wheel that `make dist` builds, put the command on the PATH, or name it in GRAPHFERRY_COMMAND"
    )


def _command_of_wheel() -> str | None:
    """Reads the installer's record, as a notebook's kernel seldom has its environment's folder on the PATH."""
    packages = Path(__file__).parents[1]
    for record in packages.glob("graphferry-*.dist-info/RECORD"):
        for line in record.read_text(encoding="utf-8").splitlines():
            if (recorded := Path(line.rsplit(",", 2)[0])).name == "graphferry":
                # pip install --target moves the command after it has made the record.
                for command in (packages / "bin" / "graphferry", packages / recorded):
                    if command.is_file():
                        return str(command.resolve())
    return None


def _disown() -> None:
    """Keeps a forked copy of this program from holding a process's input open, and from stopping it."""
    global _lock
    _lock = threading.RLock()
    for process in _running.values():
        process._ended = "it belongs to the process that this one was forked from"
        process._end_input()
    _running.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)
