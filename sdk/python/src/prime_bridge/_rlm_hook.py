"""Makes `import rlm.mcp`, with which Prime Agent binds `mcp`, give prime_bridge.mcp.

`python -m prime_bridge install` copies this file into the kernel's site-packages, where it runs
whenever Python starts. So it stands alone, and imports nothing until `rlm.mcp` is asked for.
"""

import sys
from importlib.machinery import ModuleSpec, PathFinder

_THEIRS = "rlm.mcp"


class _Redirect:
    """Both the finder and the loader of rlm.mcp."""

    def __init__(self, directory: str | None) -> None:
        self._directory = directory

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name == "prime_bridge" and self._directory is not None:
            return PathFinder.find_spec(name, [self._directory])
        if name != _THEIRS:
            return None

        from importlib.util import find_spec

        # If prime_bridge has been uninstalled, Prime Agent gets its own module back.
        return find_spec("prime_bridge") and ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: object) -> None:
        _replace()


def _replace() -> None:
    from prime_bridge import mcp

    sys.modules[_THEIRS] = vars(sys.modules["rlm"])["mcp"] = mcp


def install(directory: str | None = None) -> None:
    """Redirect rlm.mcp. `directory` holds prime_bridge, if that is not on sys.path."""
    sys.meta_path.insert(0, _Redirect(directory))
    if _THEIRS in sys.modules:
        _replace()
