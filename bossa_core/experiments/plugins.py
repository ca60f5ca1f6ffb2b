"""Plug-ins: Python code of the user's own that adds to `POOLINGS` or `DESCRIPTORS`.

Code is loaded only from a file that the owner names, or from an installed entry point. Stored data holds a plug-in's
name and hash, which load nothing.
"""

import functools
import hashlib
import importlib.metadata
import importlib.util
import os
import secrets
import sys
import threading
import traceback
import types
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from bossa_core.datasets.spec import DatasetSpec
from bossa_core.encoding.registry import POOLINGS
from bossa_core.errors import InputError
from bossa_core.experiments.parameters import parameters
from bossa_core.experiments.spec import Spec
from bossa_core.features.registry import DESCRIPTORS
from bossa_core.registry import Registry

ENTRY_POINTS = "bossa_lab.plugins"
VARIABLE = "BOSSA_PLUGINS"  # Files to load at start-up, listed as in PATH.
_REGISTRIES: tuple[Registry[Any], ...] = (POOLINGS, DESCRIPTORS)
_OPTIONS = ("help", "json", "preset", "spec", "channel", "plugin", "predictions", "scheduler", "output", "names")
_lock = threading.RLock()


class PluginFile(NamedTuple):
    """A file's code as it was when it was loaded. Workers are sent this, so they run the very same."""

    path: str
    code: str


class _Plugin(NamedTuple):
    digest: str
    file: PluginFile | None  # None for an installed one, which each process loads for itself.
    added: list[tuple[Registry[Any], str]]


_loaded: dict[str, _Plugin] = {}  # By the name of its file or entry point.


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Run a Python file that adds to `POOLINGS` or `DESCRIPTORS`, unless it is loaded and unchanged.

    Results that use what it adds record its hash, and are reused for as long as the file stays the same.

    Parameters
    ----------
    path : str or path-like

    Examples
    --------
    >>> from pathlib import Path
    >>> from bossa_core import POOLINGS, load_plugin
    >>> code = "from bossa_core import POOLINGS; POOLINGS['my-bow'] = POOLINGS['bow']"
    >>> _ = Path("mine.py").write_text(code)
    >>> load_plugin("mine.py")
    >>> POOLINGS.pop("my-bow").label
    'BoW'
    """
    file = Path(path).expanduser().absolute()
    try:
        load_files([PluginFile(str(file), importlib.util.decode_source(file.read_bytes()))])
    except (OSError, SyntaxError, UnicodeError) as error:
        raise InputError(f"Cannot read the plug-in {path}: {getattr(error, 'strerror', error)}.") from error


def load_files(files: Iterable[Iterable[str]]) -> None:
    """Load what `loaded_files` gave in another process."""
    for file in map(PluginFile._make, files):
        digest = _digest(file.code.encode())
        _add(Path(file.path).name, digest, file, functools.partial(_execute, file, f"bossa_plugin_{digest}"))


def loaded_files() -> list[PluginFile]:
    return [plugin.file for plugin in _loaded.values() if plugin.file]


def load_plugins() -> None:
    """Load the installed plug-ins and those in BOSSA_PLUGINS, and again any loaded file that has changed."""
    load_installed()
    named = filter(None, os.environ.get(VARIABLE, "").split(os.pathsep))
    for path in [*named, *(file.path for file in loaded_files() if Path(file.path).exists())]:
        load_plugin(path)


def plugins_of(methods: Iterable[Any]) -> dict[str, str]:
    """The hash of each plug-in that these poolings and descriptors come from, by its name."""
    versions = {method.version for method in methods}
    return {name: plugin.digest for name, plugin in _loaded.items() if plugin.digest in versions}


def require_plugins(wanted: dict[str, str], user: str) -> None:
    """Raise InputError unless the plug-ins that `plugins_of` once gave are loaded. `user` is what needs them."""
    for name, digest in wanted.items():
        if digest not in {plugin.digest for plugin in _loaded.values()}:
            state = "has changed since" if name in _loaded else "is not loaded"
            raise InputError(f"{user} needs the plug-in {name} ({digest}), which {state}. Name it with --plugin.")


def renew_own_methods() -> None:
    """Give a new version to each method that was added outside a plug-in, since its code may have changed."""
    of_plugins = {plugin.digest for plugin in _loaded.values()}
    for registry in _REGISTRIES:
        for name in registry.changed():
            if registry[name].version not in of_plugins:
                registry[name] = replace(registry[name], version=secrets.token_hex(8))


@functools.cache
def load_installed() -> None:
    """Load the plug-ins of installed packages."""
    for entry in importlib.metadata.entry_points(group=ENTRY_POINTS):
        module = importlib.util.find_spec(entry.module.partition(".")[0])
        folders = (module and module.submodule_search_locations) or []
        files = sorted(file for folder in folders for file in Path(folder).rglob("*.py"))
        files = files or [Path(module.origin)] if module and module.origin else []
        _add(entry.name, _digest(b"".join(file.read_bytes() for file in files)), None, entry.load)


def _add(name: str, digest: str, file: PluginFile | None, run: Callable[[], Any]) -> None:
    """Run a plug-in, and give its hash to what it adds as their version. One that fails adds nothing."""
    with _lock:
        earlier = _loaded.get(name, _Plugin("", None, []))
        if earlier.digest == digest and all(key in registry for registry, key in earlier.added):
            return
        before = [dict(registry) for registry in _REGISTRIES]
        for registry, key in earlier.added:
            registry.pop(key, None)
        try:
            added = _additions(name, run)
        except InputError:
            for registry, methods in zip(_REGISTRIES, before, strict=True):
                registry.restore(methods)
            raise
        for registry, key in added:
            registry[key] = replace(registry[key], version=digest)
        _loaded[name] = _Plugin(digest, file, added)


def _additions(name: str, run: Callable[[], Any]) -> list[tuple[Registry[Any], str]]:
    before, others = [dict(registry) for registry in _REGISTRIES], set(parameters())
    try:
        if callable(register := run()):  # An entry point may name a function.
            register()
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename.endswith(name)]
        where = f" in line {lines[-1]}" if lines else ""
        raise InputError(f"The plug-in {name} failed{where}: {type(error).__name__}: {error}") from error
    pairs = list(zip(_REGISTRIES, before, strict=True))
    if taken := [key for registry, methods in pairs for key in methods if registry.get(key) is not methods[key]]:
        raise InputError(f"The plug-in {name} replaces the method {taken[0]}. Give yours a name of its own.")
    if not (added := [(registry, key) for registry, methods in pairs for key in registry if key not in methods]):
        raise InputError(f"The plug-in {name} adds nothing to POOLINGS or DESCRIPTORS.")
    theirs = {setting for methods in before for method in methods.values() for setting in method.parameters}
    own = {setting for registry, key in added for setting in registry[key].parameters} - theirs
    if clashing := own & {*others, *Spec.model_fields, *DatasetSpec.model_fields, *_OPTIONS}:
        raise InputError(f"The plug-in {name} has a setting {min(clashing)}, and that name is taken. Choose another.")
    return added


def _execute(file: PluginFile, module_name: str) -> None:
    module = sys.modules[module_name] = types.ModuleType(module_name)
    module.__file__ = file.path
    exec(compile(file.code, file.path, "exec"), vars(module))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]
