"""Puts the command into the wheel, and tags it for the systems that can run it. See scripts/dist.sh."""

import os
import platform
import re
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

RELEASE_FILE = Path(__file__).parents[1] / "internal" / "app" / "cli" / "version.txt"

# The libraries that every manylinux system has.
USUAL = re.compile(r"(lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+)|ld-linux[\w-]*)\.so\.\d+")
# By the last number of a GLIBCXX version, the glibc from which on manylinux promises it.
GLIBC_OF_LIBSTDCXX = {19: 17, 22: 24, 24: 27, 28: 31, 29: 34, 30: 35, 33: 39}


def version() -> str:
    """Is the command's. One that the build is given is written as Python has it: v1.2.3-rc.1-4 is 1.2.3rc1+4."""
    described = os.environ.get("GRAPHFERRY_WHEEL_VERSION", "")
    release, rest = RELEASE_FILE.read_text().strip(), described
    if tagged := re.fullmatch(r"v?(\d+(?:\.\d+)+(?:-(?:alpha|beta|rc)\.?\d+)?)(.*)", described):
        release, rest = tagged.groups()
    local = ".".join(re.findall(r"[A-Za-z0-9]+", rest))
    return f"{release}+{local}" if local else release


def platform_tag(command: Path) -> str:
    """On Linux it is the oldest manylinux that has the libraries and symbols which the command needs."""
    own = re.sub(r"[-.]", "_", sysconfig.get_platform())
    if platform.system() == "Darwin":  # whatever Python was built for, the command is for this release and processor
        return f"macosx_{platform.mac_ver()[0].split('.')[0]}_0_{platform.machine()}"
    library, release = platform.libc_ver()
    if library != "glibc":
        return own
    needs = subprocess.run(["objdump", "-p", command], check=True, capture_output=True, text=True).stdout
    if not all(USUAL.fullmatch(name) for name in re.findall(r"NEEDED\s+(\S+)", needs)):
        return own
    glibc, glibcxx = (
        max(map(int, re.findall(rf"{name}\.(\d+)", needs)), default=0) for name in ("GLIBC_2", "GLIBCXX_3.4")
    )
    promised = (minor for newest, minor in GLIBC_OF_LIBSTDCXX.items() if newest >= glibcxx)
    here = int(release.split(".")[1])
    return own.replace("linux", f"manylinux_2_{min(here, max(glibc, next(promised, here)))}", 1)


class CommandHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """With no folder of a built command, the wheel is the client alone."""
        if folder := os.environ.get("GRAPHFERRY_WHEEL_FROM"):
            built = Path(folder)
            build_data["pure_python"] = False
            build_data["tag"] = f"py3-none-{platform_tag(built / 'graphferry')}"
            build_data["shared_scripts"][str(built / "graphferry")] = "graphferry"
            for name in ("LICENSE", "THIRD-PARTY-LICENSES"):
                build_data["extra_metadata"][str(built / name)] = name
