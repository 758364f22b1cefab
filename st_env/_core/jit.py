"""How kernels are compiled and cached."""

import contextlib
import functools
import hashlib
import inspect
import os
import pickle
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeAliasType, get_args, get_origin

import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import FunctionCache
from numba.extending import intrinsic

from .compiling import run_compiler
from .linking import KernelCompiler, call_piece, compile_piece

config: Any = numba.config
COMPILED = not config.DISABLE_JIT

# Plain Python does arithmetic in a field's own width, so there every integer field is wide.
I8: Any = np.int8 if COMPILED else np.int64
I16: Any = np.int16 if COMPILED else np.int64

_SCALARS = {int: numba.int64, float: numba.float32, bool: numba.boolean}
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "fastmath": True}


def record(fields: list[Any]) -> np.dtype:
    """A structured dtype whose fields read as attributes, compiled or not."""
    return np.dtype((np.record, np.dtype(fields, align=True)))


def _numba_type(annotation: Any) -> Any:
    if isinstance(annotation, TypeAliasType):
        return _numba_type(annotation.__value__)
    if get_origin(annotation) is Annotated:
        kind = get_args(annotation)[1]
        return numba.from_dtype(kind) if isinstance(kind, np.dtype) else kind
    return _SCALARS[annotation]


def inner[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only kernels call: on first use, once, for its annotated types.

    Left alone, numba compiles it again for every integer width and constant that it is called with.
    It can call other such functions, but cannot allocate arrays or define closures.
    """
    if not COMPILED:
        return function
    parameters = inspect.signature(function).parameters.values()

    @functools.cache
    def piece() -> Any:
        return compile_piece(function, tuple(_numba_type(each.annotation) for each in parameters), _OPTIONS)

    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call_piece(piece(), context, builder, args)

    @functools.wraps(function)
    def typed(typing: Any, *given: Any) -> Any:
        if len(given) != len(parameters):
            return None
        return piece().signature, call

    # numba matches a call's arguments with this signature, in which its typing context comes first.
    first = inspect.Parameter("typing", inspect.Parameter.POSITIONAL_ONLY)
    vars(typed)["__signature__"] = inspect.Signature([first, *parameters])
    return intrinsic(typed)  # type: ignore[return-value]


@functools.cache
def _cache_folder(sources: Path) -> str | None:
    """A folder named after every source that kernels in `sources` can call; None if none is writable.

    numba's own key covers a kernel's file but not its callees in other files. `sources` is a folder at the
    top of a package, and import-linter lets kernels call nothing but that folder and the core.
    """
    digest = hashlib.sha256(f"{numba.__version__} {config.BOUNDSCHECK}".encode())
    for path in sorted({*sources.rglob("*.py"), *Path(__file__).parent.rglob("*.py")}):
        digest.update(path.read_bytes())
    try:
        root = config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        folder = Path(root) / "schotten-totten-rl" / digest.hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return str(folder) if os.access(folder, os.W_OK) else None


class _CacheFiles:
    """A file for each compiled form of a kernel, named after its signature and the processor.

    numba's own are numbered, in an index that it does not lock. So two processes that compile at once, as
    on machines that share a home folder, could each be left with the other's code.
    """

    def __init__(self, stem: Path) -> None:
        self._stem = stem

    def _path(self, key: Any) -> Path:
        return Path(f"{self._stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.nbc")

    def load(self, key: Any) -> Any:
        return pickle.loads(self._path(key).read_bytes())

    def save(self, key: Any, data: Any) -> None:
        with tempfile.TemporaryDirectory(dir=self._stem.parent) as folder:
            (partial := Path(folder, "partial")).write_bytes(serialize.dumps(data))
            partial.replace(self._path(key))


class _Cache(FunctionCache):
    """A missing or damaged file, or a full disk, costs only the time to compile again."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file: Any = _CacheFiles(Path(self.cache_path, self._impl.filename_base))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with contextlib.suppress(Exception):  # A damaged pickle can raise nearly anything.
            return super().load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(sig, data)


def kernel[F: Callable[..., Any]](function: F, parallel: bool = False) -> F:
    """Compile a function that Python calls. It releases the GIL and is cached on disk where possible."""
    if not COMPILED:
        return function
    options: Any = _OPTIONS | {"pipeline_class": KernelCompiler, "nogil": True, "parallel": parallel}
    dispatcher: Any = numba.njit(**options)(function)
    dispatcher._compile_for_args = functools.partial(run_compiler, dispatcher._compile_for_args)
    folder = _cache_folder(
        Path(inspect.getfile(function)).parents[max(0, function.__module__.count(".") - 2)]
    )
    if folder is not None:
        previous, config.CACHE_DIR = config.CACHE_DIR, folder
        try:
            dispatcher._cache = _Cache(function)
        except RuntimeError:
            pass  # numba found nowhere to write: compile on every start.
        finally:
            config.CACHE_DIR = previous
    return dispatcher


def parallel_kernel[F: Callable[..., Any]](function: F) -> F:
    """A kernel whose `prange` loop runs on numba's threads, which start when it is first called."""
    return kernel(function, parallel=True)
