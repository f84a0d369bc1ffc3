"""Sorting items into groups: by a key, by links between them, or into stacks for NumPy."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")


def split_by(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    """Return the items of each key, in the order in which the keys first appear."""
    parts = defaultdict(list)
    for item in items:
        parts[key(item)].append(item)
    return list(parts.values())


def natural_order(name: str) -> str:
    """Return a key that sorts the numbers in names by their values: each follows its count of digits.

    >>> sorted(["10", "ev10", "2", "ev009", "1"], key=natural_order)
    ['1', '2', '10', 'ev009', 'ev10']
    """
    return re.sub(r"0*(\d+)", lambda number: f"{len(number[1]):02}{number[1]}", name)


def drained(items: list[Item]) -> Iterator[Item]:
    """Yield the items in order while emptying the list, so that each can be let go of once it is used."""
    items.reverse()
    while items:
        yield items.pop()


def even_parts(count: int, most: int) -> list[slice]:
    """Cut so many items into the fewest parts of about one size, with ``most`` in each at most.

    >>> ["abcde"[part] for part in even_parts(5, most=4)]
    ['ab', 'cde']
    """
    parts = math.ceil(count / most)
    return [slice(number * count // parts, (number + 1) * count // parts) for number in range(parts)]


def in_stacks(
    items: Sequence[Item],
    key: Callable[[Item], Key],
    most: Callable[[Key], int],
    work: Callable[[list[Item], Key], Iterable[Result]],
) -> list[Result]:
    """Work on items of one key together, ``most`` at a time, and return the results in the items' order.

    >>> in_stacks(["a", "bb", "c"], len, lambda _: 9, lambda alike, _: [alike] * len(alike))
    [['a', 'c'], ['bb'], ['a', 'c']]
    """
    by_key = defaultdict(list)
    for place, item in enumerate(items):
        by_key[key(item)].append(place)
    results: dict[int, Result] = {}
    for shared, places in by_key.items():
        for stack in map(places.__getitem__, even_parts(len(places), max(most(shared), 1))):
            results.update(zip(stack, work([items[place] for place in stack], shared), strict=True))
    return [results[place] for place in range(len(items))]


def connected(items: Sequence[Hashable], links: Iterable[tuple[Hashable, Hashable]]) -> list[int]:
    """Number the items so that those which a chain of links joins have one number.

    >>> connected("abcd", [("a", "c"), ("c", "d")])
    [0, 1, 0, 0]
    """
    leaders: dict[Hashable, Hashable] = {}

    def leader(item: Hashable) -> Hashable:
        while (above := leaders.get(item, item)) != item:
            leaders[item] = item = leaders.get(above, above)
        return item

    for a, b in links:
        leaders[leader(a)] = leader(b)
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(leader(item), len(numbers)) for item in items]
