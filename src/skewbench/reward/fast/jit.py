"""How every kernel is compiled."""

import warnings
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

# Loops may be reordered and fused so that they vectorise, but NaN and infinity keep their meaning.
VECTORISE = {"reassoc", "contract", "nsz", "arcp"}
_FOUNDATION = zlib.crc32(
    b"".join(Path(__file__).with_name(name).read_bytes() for name in ("jit.py", "simd.py"))
)


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile with numba, without the GIL, and cache the result on disk.

    Numba writes its cache atomically, beside the source or else in the user's cache folder.
    It notices a change only in the kernel's own file, so a kernel calls no other file's kernels,
    and its name in the cache carries a checksum of the two files that all kernels rest on.
    """
    njit: Any = numba.njit
    # Left as a call, a reordered loop is optimised once in the process that compiles it and twice
    # in those that load it from the cache, and the two round differently.
    reordered = options.get("fastmath") == VECTORISE
    options = {"nogil": True, "error_model": "numpy", "forceinline": reordered} | options

    def compile_lazily(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{_FOUNDATION:x}"
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:
            warnings.warn(
                "No folder can hold skewbench's compiled kernels, so each process compiles them "
                "again. Set NUMBA_CACHE_DIR to a writable folder.",
                stacklevel=1,
            )
            return njit(**options)(function)

    return compile_lazily
