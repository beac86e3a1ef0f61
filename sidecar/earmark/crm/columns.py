"""What each column holds, from its heading."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import get_args

from earmark.transcripts.rows import Unreadable, key_of, shown, words_of
from earmark.wire.crm import ImportRules
from earmark.wire.matters import Kind

CALLER, PHONE, KIND, DETAIL, IGNORE = "caller", "phone", "kind", "detail", "ignore"
_KIND_WORDS = {
    "appointment": "appointment appt booking reservation visit cita reserva",
    "ticket": "ticket case incident issue incidencia caso",
    "order": "order pedido",
    "refund": "refund reembolso",
    "claim": "claim siniestro",
    "quote": "quote presupuesto",
    "complaint": "complaint queja",
    "service": "service",
}
KINDS = {word + end: kind for kind, words in _KIND_WORDS.items() for word in words.split() for end in ("", "s")}
_WHO = ("customer", "client", "patient", "member", "contact", "user", "account", "requester", "cliente", "paciente")
_IDS = ("id", "number", "no", "num", "ref", "reference")
# Where a file has two headings for one thing, the earlier here wins.
_OF_A_CUSTOMER = {
    CALLER: " ".join(["caller callerid", *(who + each for who in _WHO for each in _IDS), "idcliente idpaciente mrn"]),
    PHONE: "phone phonenumber mobile mobilephone mobilenumber telephone tel cell cellphone telefono movil",
    "name": "firstname givenname forename name fullname nombre nombrecompleto callername " + " ".join(_WHO[:5]),
    "surname": "surname lastname familyname apellido apellidos",
    "nickname": "nickname preferredname knownas",
    "birthday": "birthday dateofbirth dob birthdate fechadenacimiento",
    "language": "language languages preferredlanguage idioma",
    "employer": "employer company companyname empresa",
    "occupation": "occupation jobtitle profession profesion",
    "allergy": "allergy allergies knownallergies alergia alergias",
    "medication": "medication medications medicines currentmedications medicacion medicamentos",
    "implant": "implant implants",
    "access": "accessneeds accessibility accessibilityneeds",
    "diet": "diet dietaryrequirements dieta",
    "pharmacy": "pharmacy preferredpharmacy farmacia",
    "insurer": "insurer insurance insuranceprovider aseguradora",
    "plan": "plan tariff subscription membership tarifa",
    "pet": "pet pets",
}
# Beside an appointment or a ticket these may describe that, and not the customer.
_OF_A_CUSTOMER_ALONE = {
    "home": "city town home mailingcity ciudad localidad",
    "address": "address street streetaddress direccion",
    "condition": "conditions condition medicalconditions",
    "doctor": "doctor gp physician medico",
    "dentist": "dentist dentista",
    "vehicle": "vehicle car vehiculo",
    "device": "device devices",
}
_OF_A_MATTER = {
    "reference": "reference ref referencenumber confirmationnumber confirmation referencia "
    "number no num id code numero",
    "status": "status state estado",
    "when": "when duedate due scheduledfor scheduled deliverydate datetime dateandtime startdate start date day fecha",
    "time": "time starttime hora",
    "about": "about subject title summary reason asunto motivo problem service type "
    "description descripcion details notes",
    "amount": "amount total price importe",
}
# Of a ticket or an order these are more likely to be when it was opened, which is not when anything is due.
_ONLY_OF_AN_APPOINTMENT = {
    "datetime",
    "dateandtime",
    "startdate",
    "start",
    "date",
    "day",
    "fecha",
    *_OF_A_MATTER["time"].split(),
}


def _ranked(table: Mapping[str, str]) -> dict[str, tuple[str, int]]:
    return {name: (target, rank) for target, names in table.items() for rank, name in enumerate(names.split())}


_CUSTOMER, _CUSTOMER_ALONE, _MATTER = map(_ranked, (_OF_A_CUSTOMER, _OF_A_CUSTOMER_ALONE, _OF_A_MATTER))


@dataclass(frozen=True, slots=True)
class Choices:
    """What the user has said, where the file does not."""

    columns: Mapping[str, str] = field(default_factory=dict)  # from a heading to what it holds
    kind: str | None = None

    @property
    def said_anything(self) -> bool:
        """Then the file is a table of customers, even if it could be a transcript."""
        return bool(self.columns or self.kind)

    def target_of(self, heading: str) -> str | None:
        return next((target for name, target in self.columns.items() if key_of(name) == key_of(heading)), None)


@dataclass(slots=True)
class Layout:
    """Columns are given by their positions."""

    headings: list[str]
    caller: int = 0
    by_phone: bool = False
    kind: int | None = None
    facts: dict[int, str] = field(default_factory=dict)  # their relations
    matters: dict[str | None, dict[str, int]] = field(default_factory=dict)  # by kind, or by None if a column says it

    def meanings(self) -> list[tuple[str, str | None]]:
        """Each heading, and what it is read as."""
        read = self.facts | {at: f"{k or 'matter'}.{n}" for k, own in self.matters.items() for n, at in own.items()}
        read |= {self.caller: PHONE if self.by_phone else CALLER} | ({} if self.kind is None else {self.kind: KIND})
        return [(heading, read.get(at)) for at, heading in enumerate(self.headings) if heading]


def is_known(heading: str, choices: Choices) -> bool:
    return len(heading) < 60 and bool(
        _of_a_customer(heading, alone=True) or _of_a_matter(heading) or (choices.columns and choices.target_of(heading))
    )


def layout_of(
    headings: list[str], sample: Sequence[list[str]], choices: Choices, rules: ImportRules, line: int
) -> Layout:
    """`sample` is the first rows, which show whether a column headed Type holds kinds."""
    chosen = {at: target for at, heading in enumerate(headings) if (target := choices.target_of(heading))}
    free = {at: heading for at, heading in enumerate(headings) if heading and at not in chosen}
    layout = Layout(headings, kind=next((at for at, target in chosen.items() if target == KIND), None))
    if layout.kind is None and not choices.kind:
        layout.kind = next((at for at, heading in free.items() if _holds_kinds(heading, at, sample)), None)
    named = {part[0] for heading in free.values() if (part := _of_a_matter(heading))}
    named |= {target.partition(".")[0] for target in chosen.values() if target.partition(".")[0] in get_args(Kind)}
    listed = [choices.kind] if choices.kind else sorted(each for each in named if each)
    kinds: Sequence[str | None] = listed if layout.kind is None else [None]
    own = {key_of(name): name for name, relation in rules.relations.items() if relation.own}

    best: dict[tuple[str | None, str], tuple[int, int]] = {}  # for a kind and a target, the rank and the column

    def offer(kind: str | None, target: str, rank: int, at: int) -> None:
        rival = best.setdefault((kind, target), (rank, at))
        if rival[0] == rank and rival[1] != at:
            both = f"{shown(headings[rival[1]])} and {shown(headings[at])} both give the {target}"
            raise Unreadable(line, f"{both}. Keep one")
        best[kind, target] = min(rival, (rank, at))

    for at, target in chosen.items():
        prefix, _, name = target.rpartition(".")
        if name in _OF_A_MATTER and (prefix in get_args(Kind) or not prefix):
            if not prefix and len(kinds) != 1:
                raise Unreadable(line, f"it is not clear what {shown(headings[at])} is the {name} of. Give --kind")
            offer(prefix if len(kinds) > 1 else kinds[0], name, -1, at)
        elif target == DETAIL:
            layout.facts[at] = DETAIL
        elif target in (CALLER, PHONE, *rules.relations):
            offer(CALLER, target, -1, at)
        elif target not in (KIND, IGNORE):
            allowed = ", ".join([CALLER, PHONE, KIND, *_OF_A_MATTER, IGNORE, *rules.relations])
            raise Unreadable(None, f"--column gives {shown(target)}, which is not one of {allowed}")
    for at, heading in free.items():
        if at == layout.kind:
            continue
        if key_of(heading) in own:
            offer(CALLER, own[key_of(heading)], 0, at)
        elif found := _of_a_customer(heading, alone=not kinds):
            offer(CALLER, *found, at)
        elif key_of(heading) == "id" and not kinds:
            offer(CALLER, CALLER, len(_CUSTOMER), at)
        elif (part := _of_a_matter(heading)) and (len(kinds) == 1 or (part[0] and part[0] in kinds)):
            kind = kinds[0] if len(kinds) == 1 else part[0]
            if kind in (None, "appointment") or part[1] not in _ONLY_OF_AN_APPOINTMENT:
                target, rank = _MATTER[part[1]]
                offer(kind, target, rank + (0 if part[0] else len(_MATTER)), at)
    _fill(layout, {place: at for place, (_, at) in best.items()}, PHONE in chosen.values(), rules, line)
    return layout


def _fill(
    layout: Layout, columns: dict[tuple[str | None, str], int], phone_chosen: bool, rules: ImportRules, line: int
) -> None:
    by_id, by_phone = columns.pop((CALLER, CALLER), None), columns.pop((CALLER, PHONE), None)
    layout.by_phone = phone_chosen or by_id is None
    if (caller := by_phone if layout.by_phone else by_id) is None:
        cause = "no column says who each customer is, and two may share a name"
        raise Unreadable(
            line, f"{cause}. Add `customer_id` or `phone`, or name the column with --column HEADING=caller"
        )
    if layout.by_phone and not phone_chosen and "id" in map(key_of, layout.headings):
        cause = "ID may be the customer's id or a reference"
        raise Unreadable(line, f"{cause}. Give --column ID=caller, or --column {shown(layout.headings[caller])}=phone")
    layout.caller = caller
    for (kind, target), at in columns.items():
        if kind != CALLER:
            layout.matters.setdefault(kind, {})[target] = at
        elif target in rules.relations:
            layout.facts[at] = target
    layout.matters = {k: own for k, own in layout.matters.items() if own.keys() & {"reference", "when", "about"}}
    if not (layout.facts or layout.matters):
        advice = "For appointments or tickets give --kind, and for other fields --column HEADING=detail"
        raise Unreadable(line, f"no column holds anything that Earmark knows how to store. {advice}")


def _holds_kinds(heading: str, at: int, sample: Sequence[list[str]]) -> bool:
    """An appointment's Type may be Check-up, and a ticket's Incident or Question."""
    values = [key_of(row[at]) for row in sample if row[at : at + 1] not in ([], [""])]
    plainly = sum(value.removesuffix("s") in ("appointment", "ticket", "order", "cita") for value in values)
    named = key_of(heading) in ("kind", "type", "recordtype", "matter", "tipo")
    return named and bool(plainly) and 2 * sum(value in KINDS for value in values) > len(values)


def _words(heading: str) -> list[str]:
    """Of "Ticket #", "ticketId" and "Date (UTC)" alike."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"\([^()]*\)\s*$", "", heading)).replace("#", " number ")
    return [word for word in words_of(spaced) if word not in ("de", "del", "la")]


@lru_cache(maxsize=1024)
def _of_a_customer(heading: str, *, alone: bool) -> tuple[str, int] | None:
    words, known = _words(heading), _CUSTOMER | _CUSTOMER_ALONE if alone else _CUSTOMER
    without_who = "".join(words[1:]) if words[:1] and words[0] in _WHO and words[0] != "account" else ""
    return known.get(key_of(heading)) or known.get("".join(words)) or known.get(without_who)


@lru_cache(maxsize=1024)
def _of_a_matter(heading: str) -> tuple[str | None, str] | None:
    """The kind that it names, if any, and the rest of it."""
    words = _words(heading)
    if (whole := "".join(words)) in _MATTER:
        return None, whole
    for word, kind in KINDS.items():
        if whole == word:
            return kind, "when" if kind == "appointment" and word.startswith(("app", "cita")) else "ref"
        for rest in (whole.removeprefix(word), whole.removesuffix(word), whole.removesuffix(f"of{word}")):
            if rest != whole and rest in _MATTER and kind != "service":
                return kind, rest
    return None
