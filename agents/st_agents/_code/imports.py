"""Giving each of users' files the modules beside it, as a script gets them, in a process that they share.

While such code runs, its folder leads `sys.path` and its own modules are in `sys.modules`. Afterwards both
are as they were. So late imports, `importlib` and `pickle` all find the right module.
"""

import contextlib
import functools
import os
import pickle
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from .survey import OUR_PACKAGES, hashes_of, is_installed, is_readable, sha256

Sources = tuple[tuple[str, bytes], ...]  # Files by their path within one folder. The main one comes first.

_turn = threading.RLock()  # `sys.modules` belongs to the whole process, so users' files take turns.
_running: list["ScriptImports"] = []
_watching = threading.local()
_loaded: dict[tuple[Path, Sources], "ScriptImports"] = {}


class Imports:
    """Those of code that was imported in the usual way, which needs nothing from us."""

    def active(self) -> contextlib.AbstractContextManager[None]:
        """Whenever the code runs."""
        return contextlib.nullcontext()

    def watched(self) -> contextlib.AbstractContextManager[None]:
        """As `active`, while the code starts up."""
        return self.active()

    def activate_for_good(self) -> None:
        """In a process that runs no other file, so that its threads need not take turns."""

    def carried(self, thing: Any) -> Any:
        """What to pickle in place of an object of that code."""
        return thing


NO_IMPORTS = Imports()


class _PackedLoader(SourceFileLoader):
    """Runs the source that it is given. A bytecode file misses an edit within the second of its making."""

    def __init__(self, name: str, path: Path, source: bytes) -> None:
        super().__init__(name, str(path))
        self._source = source

    def get_code(self, _: str) -> CodeType:
        return compile(self._source, self.path, "exec", dont_inherit=True)


def _note_reading(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and (opened := getattr(_watching, "opened", None)) is not None:
        path, _, flags = arguments
        if not isinstance(path, int) and not flags & (os.O_WRONLY | os.O_RDWR):
            opened.add(os.path.abspath(os.fsdecode(path)))


@functools.cache
def _hear_of_reading() -> None:
    sys.addaudithook(_note_reading)


class _Carried:
    def __init__(self, imports: "ScriptImports", pickled: bytes) -> None:
        self._parts = imports, pickled

    def __reduce__(self) -> Any:
        return _unpacked, self._parts


def _unpacked(imports: "ScriptImports", pickled: bytes) -> Any:
    with imports.active():
        return pickle.loads(pickled)


class ScriptImports(Imports):
    """One file's `module`, and the modules that are its own. `hashes` are of the files that it depends on."""

    def __init__(self, folder: Path, sources: Sources, hashes: Mapping[Path, str]) -> None:
        self.folder, self.sources, self.hashes = folder, sources, dict(hashes)
        (main, source), self._beside = sources[0], dict(sources[1:])
        self._first_places: list[str] = [] if is_installed(folder) else [str(folder)]
        self._last_places: list[str] = []
        self._names = {Path(name).parts[0].removesuffix(".py") for name in self._beside}
        if self._first_places:
            self._names |= {each.stem for each in folder.glob("*.py")} - sys.stdlib_module_names
        self._names -= {*OUR_PACKAGES, "__main__"}
        self._sought: list[str] = []
        self.module = ModuleType(f"_schotten_bot_{sha256(bytes(folder / main) + source)[:16]}")
        self.module.__file__ = str(folder / main)
        self._modules = {self.module.__name__: self.module}
        with self.watched():
            exec(compile(source, folder / main, "exec", dont_inherit=True), vars(self.module))

    def __reduce__(self) -> Any:
        return imports_of, (self.folder, self.sources, self.hashes)

    def find_spec(self, name: str, path: Sequence[str] | None = None, *_: object) -> ModuleSpec | None:
        """As the first finder of `sys.meta_path`."""
        self._sought.append(name)
        stem = name.replace(".", "/")
        for file in (f"{stem}/__init__.py", f"{stem}.py"):
            if file in self._beside:
                loader = _PackedLoader(name, self.folder / file, self._beside[file])
                return spec_from_file_location(name, loader.path, loader=loader)
        if any(file.startswith(f"{stem}/") for file in self._beside) and name.split(".")[0] in self._names:
            spec = ModuleSpec(name, None, is_package=True)  # A folder without an __init__.
            spec.submodule_search_locations = [str(self.folder / stem)]
            return spec
        found = (
            PathFinder.find_spec(name, path)
            if name.partition(".")[0] not in sys.stdlib_module_names
            else None
        )
        if (
            found
            and isinstance(found.loader, SourceFileLoader)
            and not is_installed(origin := found.loader.path)
        ):
            found.loader = _PackedLoader(name, Path(origin), Path(origin).read_bytes())
            return found
        return None

    def _is_own(self, name: str) -> bool:
        top = name.partition(".")[0]
        if top in OUR_PACKAGES or (spec := getattr(sys.modules.get(top), "__spec__", None)) is None:
            return False
        places = [
            os.path.abspath(x) for x in (*self._first_places, *self._last_places) if not is_installed(x)
        ]
        found = spec.submodule_search_locations or [spec.origin or ""]
        return any(os.path.dirname(each) in places for each in found)

    def _hide_namesakes(self) -> dict[str, ModuleType]:
        names = {*self._names, self.module.__name__} & sys.modules.keys()
        if packages := tuple(f"{name}." for name in names if hasattr(sys.modules[name], "__path__")):
            names |= {name for name in sys.modules if name.startswith(packages)}
        return {name: sys.modules.pop(name) for name in names}

    def _keep_changes(self, outer_path: list[str]) -> None:
        """What the code has added to `sys.path`, and imported from there, stays its own."""
        if sys.path != [*self._first_places, *outer_path, *self._last_places]:
            added = [each for each in sys.path if each not in outer_path or each in self._first_places]
            first = next((i for i, each in enumerate(sys.path) if each not in added), len(sys.path))
            self._first_places = list(dict.fromkeys(sys.path[:first]))
            self._last_places = [each for each in added if each not in self._first_places]
        while self._sought:
            if (name := self._sought.pop()) in sys.modules and self._is_own(name):
                self._modules[name] = sys.modules[name]
                self._names.add(name.partition(".")[0])

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        with _turn:
            if _running[-1:] == [self]:
                yield
                return
            hidden, outer_path = self._hide_namesakes(), sys.path[:]
            sys.modules.update(self._modules)
            sys.path[:] = [*self._first_places, *outer_path, *self._last_places]
            sys.meta_path.insert(0, self)
            _running.append(self)
            try:
                yield
            finally:
                _running.pop()
                sys.meta_path.remove(self)
                self._keep_changes(outer_path)
                sys.path[:] = outer_path
                for name in self._modules:
                    sys.modules.pop(name, None)
                sys.modules.update(hidden)

    def activate_for_good(self) -> None:
        if self not in _running:
            self._for_good = self.active()
            self._for_good.__enter__()
            _turn.release()

    @contextlib.contextmanager
    def watched(self) -> Iterator[None]:
        """Whatever it reads or imports meanwhile joins its `hashes`, however it came by the name."""
        _hear_of_reading()
        outer, opened = getattr(_watching, "opened", None), set[str]()
        _watching.opened = opened
        try:
            with self.active():
                yield
        finally:
            _watching.opened = outer
        if outer is not None:
            outer |= opened
        opened |= {file for each in self._modules.values() if (file := getattr(each, "__file__", None))}
        opened.discard(str(self.module.__file__))
        self.hashes |= hashes_of(set(filter(self._is_an_input, map(Path, opened))) - self.hashes.keys())

    def _is_an_input(self, path: Path) -> bool:
        """Hidden folders hold the libraries' caches."""
        own = path.relative_to(self.folder) if path.is_relative_to(self.folder) else path
        is_hidden = any(part.startswith(".") for part in own.parent.parts)
        return not is_hidden and not is_installed(path) and is_readable(path)

    def carried(self, thing: Any) -> Any:
        with self.active():
            return _Carried(self, cloudpickle.dumps(thing))


def imports_of(folder: Path, sources: Sources, hashes: Mapping[Path, str]) -> ScriptImports:
    """A file is run once in a process, and again when anything that it depends on has changed."""
    with _turn:
        if found := _loaded.get((folder, sources)):
            now = hashes_of(found.hashes.keys() - hashes.keys()) | dict(hashes)
            if all(now.get(path) == each for path, each in found.hashes.items()):
                found.hashes |= hashes
                return found
        _loaded[folder, sources] = found = ScriptImports(folder, sources, hashes)
        return found
