"""Reuse of parsing results between runs of the pipeline on one file, as the mapping grid makes."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

ResultT = TypeVar("ResultT")

# The parsed cells of a larger file would leave too little memory for the pipeline.
MAX_CACHED_FILE_BYTES = 32 * 1024**2


class ParseCache:
    """Keeps only the results that the latest run used, so its size is bounded by two runs."""

    def __init__(self) -> None:
        self._content = b""
        self._previous_results: dict[Hashable, Any] = {}
        self._results: dict[Hashable, Any] = {}

    @contextmanager
    def activate(self, content: bytes, *, is_partial: bool = False) -> Iterator[None]:
        """Use this cache for one run on `content`. A partial run evicts no results."""
        is_cacheable = len(content) <= MAX_CACHED_FILE_BYTES
        self._previous_results = self._results if content == self._content else {}
        self._content, self._results = content if is_cacheable else b"", {}
        token = _active_cache.set(self if is_cacheable else None)
        try:
            yield
        finally:
            _active_cache.reset(token)
            if is_partial and self._previous_results:
                self._results = self._previous_results
            self._previous_results = {}

    def get_result(self, key: Hashable, compute: Callable[[], ResultT]) -> ResultT:
        if key not in self._results:
            is_known = key in self._previous_results
            self._results[key] = self._previous_results[key] if is_known else compute()
        return cast(ResultT, self._results[key])


_active_cache: ContextVar[ParseCache | None] = ContextVar("active_cache", default=None)


def compute_once(key: Hashable, compute: Callable[[], ResultT]) -> ResultT:
    """Return `compute()`, from the active cache if there is one.

    `key` must include every input of `compute`, and the caller must not modify the result.
    """
    cache = _active_cache.get()
    return cache.get_result(key, compute) if cache else compute()
