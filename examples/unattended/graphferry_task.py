"""Runs graphferry for a scheduler, and tells a failure that may pass from one that needs a person."""

import json
import subprocess
from typing import Any


class TryAgainError(Exception):
    """The same command may succeed later."""


class NeedsMendingError(Exception):
    """The same command would fail again."""


def run(*arguments: str) -> dict[str, Any]:
    """Gives the command's result. Its progress goes to this process's standard error."""
    with subprocess.Popen(["graphferry", *arguments, "--json"], stdout=subprocess.PIPE, text=True) as process:
        try:
            printed, _ = process.communicate()
        except BaseException:  # the task has timed out, or was stopped: let graphferry end in good order
            process.terminate()
            process.communicate()
            raise
    if process.returncode < 0:  # as when memory has run out
        raise TryAgainError(f"graphferry was killed by signal {-process.returncode}")
    result: dict[str, Any] = json.loads(printed)
    if error := result.get("error"):
        raise (TryAgainError if error["retryable"] else NeedsMendingError)(f"{error['kind']}: {error['message']}")
    return result
