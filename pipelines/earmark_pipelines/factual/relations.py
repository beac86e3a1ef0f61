"""Relations are data: the built-in ones are in relations.toml, and a tenant adds its own without training."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from pydantic import TypeAdapter

VALUE, ASPECT = "{value}", "{aspect}"
DEATH, NOTE = "death", "note"
CORRECTION = "correction"  # in stored claims: the value takes the place of the aspect, in whichever fact has that value


@dataclass(frozen=True, slots=True, kw_only=True)
class Relation:
    name: str
    schema: str = "other"
    many: bool = False  # false: a new value replaces the old one
    critical: bool = False
    independent: bool = False  # it outlives other facts with the same value: leaving Paris is not disliking it
    examples: tuple[str, ...] = ()  # phrasings, with {value} where the value is said
    text: str = ""  # for a primer, with {value} and perhaps {aspect}; by default "name: value"
    negated_text: str = ""
    past_text: str = ""
    critical_words: tuple[str, ...] = ()  # values that are critical though the relation is not
    rivals: tuple[tuple[str, ...], ...] = ()  # among many values, those of one list replace each other
    aliases: tuple[tuple[str, ...], ...] = ()  # each list names one thing
    shows_alias: bool = False  # the text has the first of a value's aliases: "smoking" for "smoke"
    stands_for: tuple[str, ...] = ()  # a vague relation replaces the value of one of these, if only one is held
    generic: tuple[str, ...] = ()  # words that stand for whatever the value is: "I sold the car"
    ended_by: tuple[str, ...] = ()  # values of any relation that end this one: "retired"
    numeric: bool = False  # a value must have a number, and is known by it: "seven" is not "seven and a half"
    dated: bool = False  # it changes by itself, so its text says when it was so
    lasts_days: int | None = None  # it ends by itself: after this long, unless the words show when
    news_days: int | None = None  # for this long it is in every primer
    free_text: bool = False  # a value can be any words, so it is not believed beside a planted order

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise ValueError("A relation needs a name.")
        for example in self.examples:
            if example.count(VALUE) != 1:
                raise ValueError(
                    f"The example {example!r} of {self.name!r} needs {VALUE} once, where the value is said."
                )


Relations = Mapping[str, Relation]


@cache
def built_in() -> Relations:
    tables = tomllib.loads(files(__package__).joinpath("relations.toml").read_text("utf-8"))
    adapter = TypeAdapter(Relation)
    return {name: adapter.validate_python({"name": name, **table}) for name, table in tables.items()}


def load_relations(own: Iterable[Relation] = ()) -> Relations:
    """The built-in relations and a tenant's own. One with a built-in name replaces it."""
    return {**built_in(), **{relation.name: relation for relation in own}}


def relation_named(name: str, relations: Relations) -> Relation:
    """Claims outlive a tenant's relations, and of an unknown one it is safest to replace nothing."""
    return relations.get(name) or Relation(name=name or "unknown", many=True)
