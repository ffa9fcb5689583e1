"""Puts the prime binary in the wheel, and tags the wheel for its platform.

GOOS and GOARCH choose the platform, which is otherwise this machine's.
PRIME_WHEEL_BINARY names a binary already built for it, so that Go is not needed.
"""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The binary is static, so any Linux will do. macOS 12 is the oldest that Go supports.
PLATFORM_TAGS = {
    "linux/amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}
GO_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


class BundleBinary(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        machine = platform.machine().lower()
        goos = os.environ.get("GOOS") or platform.system().lower()
        goarch = os.environ.get("GOARCH") or GO_ARCHITECTURES.get(machine, machine)
        tag = PLATFORM_TAGS.get(f"{goos}/{goarch}")
        if tag is None:
            sys.exit(f"prime runs on {', '.join(PLATFORM_TAGS)}, and not on {goos}/{goarch}.")

        self.scratch = tempfile.TemporaryDirectory()
        binary = Path(self.scratch.name, "prime.exe" if goos == "windows" else "prime")
        if prebuilt := os.environ.get("PRIME_WHEEL_BINARY"):
            copy(Path(prebuilt), binary)
        else:
            compile_prime(Path(self.root).parent.parent, goos, goarch, binary)
        binary.chmod(0o755)

        build_data["tag"] = f"py3-none-{tag}"
        build_data["pure_python"] = False
        if version == "standard":
            build_data["force_include"][str(binary)] = f"prime_bridge/bin/{binary.name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()


def copy(prebuilt: Path, binary: Path) -> None:
    # Builds run in a directory of the installer's choosing.
    if not prebuilt.is_absolute() or not prebuilt.is_file():
        sys.exit(f"PRIME_WHEEL_BINARY must be the absolute path of a file, and is {prebuilt}.")
    shutil.copyfile(prebuilt, binary)


def compile_prime(repository: Path, goos: str, goarch: str, binary: Path) -> None:
    way_out = "or set PRIME_WHEEL_BINARY to a prime binary that is already built."
    if not (repository / "cmd" / "prime").is_dir():
        sys.exit(f"The Go source is missing. Build in sdk/python of a whole clone, {way_out}")
    go = shutil.which("go")
    if go is None:
        sys.exit(f"Building prime needs Go. Install it from https://go.dev/dl, {way_out}")
    flags = ["-trimpath", "-tags", "grpcnotrace,urfave_cli_no_docs", "-ldflags", "-s -w"]
    subprocess.run(
        [go, "build", *flags, "-o", binary, "./cmd/prime"],
        cwd=repository,
        env=os.environ | {"CGO_ENABLED": "0", "GOOS": goos, "GOARCH": goarch},
        check=True,
    )
