"""Give Prime Agent this package's `mcp` module, and a skill that tells its model, or undo that."""

import argparse
import contextlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_HOOK = "_prime_bridge_rlm_hook"
_SKILL_MARK = b"Written by `python -m prime_bridge install`"
# A running Prime Agent forks its kernels from one that has already bound `mcp`.
_RESTART = "Restart Prime Agent if it is running: until then, even its new kernels do not change."


def kernel_python() -> str:
    """Return this interpreter if it has Prime Agent's runtime, or else the one that it uses."""
    if chosen := os.environ.get("PRIME_AGENT_KERNEL_PYTHON"):
        return os.path.expanduser(chosen)
    if importlib.util.find_spec("rlm"):
        return sys.executable
    venv = os.environ.get("PRIME_AGENT_KERNEL_VENV") or "~/.prime/agent/kernel-venv"
    inside = r"Scripts\python.exe" if sys.platform == "win32" else "bin/python"
    return os.path.expanduser(os.path.join(venv, inside))


def run(python: str, code: str) -> str:
    """Return the last line that `code` prints."""
    try:
        done = subprocess.run([python, "-c", code], capture_output=True, text=True, check=False)
    except OSError as error:
        raise OSError(
            f"cannot run the kernel's Python, {python}: {error.strerror}\n"
            "Start Prime Agent once, so that it creates its kernel, or pass --python."
        ) from None
    if done.returncode != 0:
        raise OSError(f"{python} failed: {last_line(done.stderr)}")
    return last_line(done.stdout)


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def hook_files(python: str) -> tuple[Path, Path]:
    """Return the hook's module, and the .pth file that runs it."""
    packages = Path(run(python, "import sysconfig; print(sysconfig.get_path('purelib'))"))
    return packages / f"{_HOOK}.py", packages / f"{_HOOK}.pth"


def skill_file() -> Path:
    agent = os.environ.get("PRIME_AGENT_CODING_AGENT_DIR") or "~/.prime/agent"
    return Path(agent).expanduser() / "skills" / "prime-mcp" / "SKILL.md"


def is_ours(skill: Path) -> bool:
    return skill.is_file() and _SKILL_MARK in skill.read_bytes()


def install(python: str) -> None:
    skill = skill_file()
    if skill.exists() and not is_ours(skill):
        raise OSError(f"{skill} is another skill. Move it away, and try again.")
    module, starter = hook_files(python)
    try:
        shutil.copyfile(_PACKAGE / "_rlm_hook.py", module)
        starter.write_text(f"import {_HOOK}; {_HOOK}.install({str(_PACKAGE.parent)!a})\n")
        bound = run(python, "import rlm.mcp as mcp; print(mcp.__name__)")
        if bound != "prime_bridge.mcp":
            raise OSError(f"{python} did not run {starter}, and still imports {bound}")
        skill.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(_PACKAGE / "SKILL.md", skill)
    except OSError:
        remove(starter, module)
        raise
    print(f"In the kernels of {python}, `mcp` is now prime_bridge.mcp.")
    print(f"The skill in {skill} tells the model of your connections.")
    print(_RESTART)


def uninstall(python: str) -> None:
    skill = skill_file()
    if is_ours(skill):  # This comes first, as the kernel may be gone.
        remove(skill)
        with contextlib.suppress(OSError):  # The user may keep other files there.
            skill.parent.rmdir()
    module, starter = hook_files(python)
    remove(starter, module)
    print(f"In the kernels of {python}, `mcp` is Prime Agent's own module.")
    print(_RESTART)


def remove(*paths: Path) -> None:
    for path in paths:
        path.unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser("python -m prime_bridge", description=__doc__)
    parser.add_argument("action", choices=["install", "uninstall"])
    parser.add_argument("--python", help="the kernel's interpreter, if it is not the usual one")
    arguments = parser.parse_args()
    action = install if arguments.action == "install" else uninstall
    try:
        action(arguments.python or kernel_python())
    except OSError as error:
        sys.exit(f"prime_bridge: {error}")


if __name__ == "__main__":
    main()
