"""Independent calls that a cluster may take over, for code that knows nothing of clusters."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Mapper: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

_mapper: ContextVar[Mapper] = ContextVar("mapper", default=map)


def spread(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, on the cluster if one has been joined. Results come in order, as they are wanted.

    On a cluster the function is pickled once and each item by itself, so what the calls share
    belongs in the function, as in a `partial`. Items are read a little ahead of the results. A
    call may run twice, and its result must not depend on the calls before it.
    """
    return _mapper.get()(function, items)


@contextmanager
def spread_by(mapper: Mapper) -> Iterator[None]:
    token = _mapper.set(mapper)
    try:
        yield
    finally:
        _mapper.reset(token)
