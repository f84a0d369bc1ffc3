"""Event types, the class of each, and the words and codes that people and catalogues use for them."""

import re
from functools import lru_cache

from seisdisc.core.errors import InputError

EARTHQUAKE = "earthquake"
EXPLOSION = "explosion"
OTHER = "other"
UNCERTAIN = "uncertain"


def _by_word(groups: dict[str, str]) -> dict[str, str]:
    return {word.strip(): value for value, words in groups.items() for word in words.split(",")}


CLASS_OF_TYPE = _by_word(
    {
        EARTHQUAKE: """earthquake, induced or triggered event, reservoir loading, fluid injection,
            fluid extraction""",
        EXPLOSION: """explosion, quarry blast, mining explosion, chemical explosion, nuclear explosion,
            accidental explosion, controlled explosion, experimental explosion, industrial explosion,
            road cut, blasting levee""",
        OTHER: """other event, not existing, landslide, rockslide, slide, avalanche, snow avalanche,
            debris avalanche, ice quake, volcanic eruption, atmospheric event, sonic boom, sonic blast,
            acoustic noise, thunder, meteorite, hydroacoustic event, crash, plane crash, train crash,
            boat crash""",
        "": """rock burst, collapse, cavity collapse, mine collapse, building collapse, anthropogenic event,
            not reported""",
    }
)
"""The class of each event type. A type with none is no example for training, and no verdict disputes it."""
QUAKEML_TYPES = tuple(CLASS_OF_TYPE)
"""All the event types of QuakeML 1.2."""
# Types that QuakeML lacks, most of them SeisComP's.
CLASS_OF_TYPE |= _by_word(
    {
        EARTHQUAKE: "volcano-tectonic",
        OTHER: """noise, surface event, volcanic explosion, debris flow, calving, frost quake, tremor pulse,
            submarine landslide, rocket, rocket launch, moving aircraft, atmospheric meteor explosion,
            volcanic rockfall, volcanic tremor, pyroclastic flow, lahar""",
        "": """not locatable, outside of network interest, duplicate, volcanic event, volcanic long-period,
            volcanic very-long-period, volcanic hybrid, rocket impact, artillery strike, bomb detonation""",
    }
)

_SYNONYMS = _by_word(
    {
        "earthquake": "eq, quake, local earthquake, regional earthquake, tectonic earthquake",
        "induced or triggered event": "induced, induced event, induced earthquake, triggered earthquake",
        "explosion": "ex, exp, expl, px, blast, shot",
        "quarry blast": "qb, quarry",
        "mining explosion": "mine blast, mining blast, mine explosion",
        "nuclear explosion": "nt, nuclear test",
        "other event": "other",
        "rockslide": "rock fall",
        "surface event": "su",
        "meteorite": "meteor, meteor impact",
        "": "not reported, unknown, null, none, n/a, #n/a, na, nan",
    }
)
# Codes name no folder, where "sh" or "lp" means something else.
_AQMS_CODES = {"le": "earthquake", "re": "earthquake", "ts": "earthquake", "sh": "controlled explosion"}
_AQMS_CODES |= {"sn": "sonic boom", "th": "thunder", "ls": "landslide", "rs": "rockslide", "mi": "meteorite"}
_AQMS_CODES |= {"bc": "building collapse", "pc": "plane crash", "lp": "volcanic long-period", "uk": ""}
_AQMS_CODES |= {"ot": "other event", "st": "other event", "px": "suspected explosion"}
_ISC_LETTERS = {"e": "earthquake", "r": "rock burst", "i": "induced event", "m": "mining explosion"}
_ISC_LETTERS |= {"h": "chemical explosion", "x": "experimental explosion", "n": "nuclear explosion"}
_ISC_CODES = {
    certainty[0] + letter: f"{certainty} {kind}"
    for certainty in ("known", "suspected")
    for letter, kind in _ISC_LETTERS.items()
} | {"de": "known earthquake", "fe": "known earthquake", "ue": "earthquake"}
ONLY_ISC_CODES = frozenset(_ISC_CODES.keys() - _AQMS_CODES.keys())
_CERTAINTIES = {"known": "known", "confirmed": "known", "suspected": "suspected", "probable": "suspected"}


def folded_type(text: str) -> str:
    return re.sub(r"[\s_\-]", "", text.casefold())


_TYPES = {folded_type(kind): kind for kind in CLASS_OF_TYPE} | {"": ""}
_TYPES |= {folded_type(word): kind for word, kind in _SYNONYMS.items()}


@lru_cache(maxsize=1024)
def read_type(text: str, is_isc: bool = False) -> tuple[str | None, str]:
    """Return the type that a word or code stands for, and its certainty. An unknown word gives ``None``.

    ``sh`` and ``sn`` are read as networks that run AQMS mean them, unless the catalogue ``is_isc``.

    >>> read_type("Quarry_Blasts"), read_type("sm"), read_type("not reported"), read_type("moonquake")
    (('quarry blast', ''), ('mining explosion', 'suspected'), ('', ''), (None, ''))
    """
    codes = _AQMS_CODES | _ISC_CODES if is_isc else _ISC_CODES | _AQMS_CODES
    word = folded_type(codes.get(folded_type(text), text))
    prefix = next((prefix for prefix in _CERTAINTIES if word.startswith(prefix) and word != prefix), "")
    word = word.removeprefix(prefix)
    return _TYPES.get(word, _TYPES.get(word.removesuffix("s")) or None), _CERTAINTIES.get(prefix, "")


def type_named(text: str) -> str:
    """Return the type in our spelling, or an empty text for no type. An unknown word stays as it is."""
    kind = read_type(text)[0]
    return text.strip() if kind is None else kind


@lru_cache(maxsize=1024)
def label_named(text: str) -> str | None:
    """Return the class that a folder's name stands for, or ``None`` for an unknown word or a mere code."""
    word = folded_type(text)
    return None if word in _AQMS_CODES | _ISC_CODES and word not in _TYPES else label_of_type(text)


def label_of_type(text: str) -> str | None:
    """Return the class of a type, word or code. It is empty if there is none, and ``None`` if unknown."""
    kind = read_type(text)[0]
    return kind and CLASS_OF_TYPE[kind]


def parse_label(text: str) -> str:
    """Return ``earthquake``, ``explosion``, ``other`` or an empty text. An unknown word is an error."""
    kind = read_type(text)[0]
    if kind is None:
        raise InputError(f"{text!r} is not a known label; write earthquake, explosion or other, or nothing")
    return kind and (CLASS_OF_TYPE[kind] or OTHER)


@lru_cache(maxsize=1024)
def class_and_type(text: str) -> tuple[str, str]:
    """Return the class of a known word, and its type if that says more.

    >>> class_and_type("qb"), class_and_type("blast"), class_and_type("rock burst")
    (('explosion', 'quarry blast'), ('explosion', ''), ('', 'rock burst'))
    """
    kind = type_named(text)
    return label_of_type(kind) or "", "" if kind in (EARTHQUAKE, EXPLOSION, "other event") else kind


def disagrees(known: str, predicted: str) -> bool:
    """Whether a verdict contradicts a label or a type.

    >>> [disagrees(kind, EARTHQUAKE) for kind in ("quarry blast", "landslide", "induced", "rock burst")]
    [True, True, False, False]
    """
    return predicted != UNCERTAIN and label_of_type(known) not in (None, "", predicted)


def decided_type(decision: str, earlier: str) -> str:
    """Return the type of an event after a person's decision on its ``earlier`` type.

    A decision that names a QuakeML type gives exactly that. A looser word keeps an earlier type that fits it,
    and so does "earthquake", since every induced event is one too.

    >>> decided_type("explosion", "quarry blast"), decided_type("blast", "quarry blast")
    ('explosion', 'quarry blast')
    >>> decided_type("earthquake", "fluid injection"), decided_type("other", "earthquake")
    ('fluid injection', 'other event')
    """
    kind = type_named(decision)
    is_loose = kind in (EXPLOSION, "other event") and folded_type(decision) != folded_type(kind)
    fits = earlier in CLASS_OF_TYPE and parse_label(earlier) == parse_label(kind)
    return earlier if fits and (is_loose or kind == EARTHQUAKE) else kind
