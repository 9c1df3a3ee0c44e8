"""The program's own phases and metrics. Without the agent they do nothing."""
from __future__ import annotations

import ctypes
import functools
import inspect
import operator
from typing import Any, Callable, Generator, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

LONGEST_NAME = 255
UNSIGNED = range(1 << 64)
SIGNED = range(-1 << 63, 1 << 63)

# PyDLL keeps the GIL during a call. Giving it up would let other threads in, and slow this one.
_process = ctypes.PyDLL(None)


class _Metric(ctypes.Structure):
    """struct ais_metric, of <ais-stats/instrument.h>."""

    _fields_ = [("name", ctypes.c_char_p), ("slots", ctypes.c_uint16 * 4)]


def is_measured() -> bool:
    """Whether the agent is in this process, as it is under `ais-stats python3 ...`."""
    return hasattr(_process, "ais_agent_phase_begin")


def _entry(name: str, *parameters: Any) -> Callable[..., None]:
    if not is_measured():
        return lambda *arguments: None
    return cast(Callable[..., None],
                ctypes.PYFUNCTYPE(None, *parameters)((f"ais_agent_{name}", _process)))


_counter_add = _entry("counter_add", ctypes.POINTER(_Metric), ctypes.c_uint64)
_gauge_set = _entry("gauge_set", ctypes.POINTER(_Metric), ctypes.c_int64)
_gauge_add = _entry("gauge_add", ctypes.POINTER(_Metric), ctypes.c_int64)
_observe = _entry("observe", ctypes.POINTER(_Metric), ctypes.c_uint64)
_phase_begin = _entry("phase_begin", ctypes.c_char_p)
_phase_end = _entry("phase_end", ctypes.c_char_p)


def _encoded(name: str) -> bytes:
    if not isinstance(name, str):
        raise TypeError(f'a name must be a string, as in phase("load"), not {name!r}')
    encoded = name.encode(errors="surrogateescape")
    if not 0 < len(encoded) <= LONGEST_NAME or b"\0" in encoded:
        raise ValueError(f"a name must have 1 to {LONGEST_NAME} bytes and no NUL: {name!r}")
    return encoded


def _whole(value: int, allowed: range) -> int:
    """ctypes would wrap a value around, and a bare run would not notice a float."""
    value = operator.index(value)
    if value not in allowed:
        raise ValueError(f"{value} is not between {allowed[0]} and {allowed[-1]}")
    return value


class _Named:
    def __init__(self, name: str) -> None:
        self.name = name
        self._metric = _Metric(_encoded(name))

    def __reduce__(self) -> tuple[type, tuple[str]]:
        """A dataset that holds a metric can be sent to a spawned worker."""
        return type(self), (self.name,)


class Counter(_Named):
    """A sum over all threads and processes."""

    def add(self, amount: int = 1) -> None:
        _counter_add(self._metric, _whole(amount, UNSIGNED))


class Gauge(_Named):
    """One value for each process, reported with its lowest and highest."""

    def set(self, value: int) -> None:
        _gauge_set(self._metric, _whole(value, SIGNED))

    def add(self, amount: int) -> None:
        _gauge_add(self._metric, _whole(amount, SIGNED))


class Histogram(_Named):
    """The count, sum and quantiles of values, over all threads and processes."""

    def observe(self, value: int) -> None:
        _observe(self._metric, _whole(value, UNSIGNED))


class phase:
    """A named stretch of the run: `with phase("epoch"):`, or `@phase("epoch")` on a function."""

    def __init__(self, name: str) -> None:
        self._name = _encoded(name)

    def __enter__(self) -> None:
        _phase_begin(self._name)

    def __exit__(self, *exception: object) -> None:
        _phase_end(self._name)

    def __call__(self, function: Function) -> Function:
        """A coroutine or a generator does its work after the call has returned."""
        def call(*arguments: Any, **named: Any) -> Any:
            with self:
                return function(*arguments, **named)

        async def wait(*arguments: Any, **named: Any) -> Any:
            with self:
                return await function(*arguments, **named)

        def generate(*arguments: Any, **named: Any) -> Generator[Any, Any, Any]:
            with self:
                return (yield from function(*arguments, **named))

        wrapper: Callable[..., Any] = call
        if inspect.iscoroutinefunction(function):
            wrapper = wait
        elif inspect.isgeneratorfunction(function):
            wrapper = generate
        elif inspect.isasyncgenfunction(function):
            raise TypeError("use `with phase(...):` inside an asynchronous generator")
        return cast(Function, functools.wraps(function)(wrapper))
