"""The dataclass for objects that a run makes for every record."""

from dataclasses import dataclass, field, fields
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

Kind = TypeVar("Kind")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(kind: type[Kind]) -> type[Kind]:
    """Make a dataclass with slots, whose fields the type checker allows nobody to change.

    With ``frozen=True`` Python checks that itself, and then takes five times as long to make each object.
    """
    return dataclass(slots=True, unsafe_hash=True)(kind)


def field_values(instance: Any) -> tuple[Any, ...]:
    """Return the values of a dataclass's fields. Unlike ``dataclasses.astuple``, this copies none of them."""
    return _getter(instance.__class__)(instance)


@cache
def _getter(kind: Any) -> attrgetter:
    return attrgetter(*(own.name for own in fields(kind)))
