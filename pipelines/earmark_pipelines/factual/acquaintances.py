"""The people in a caller's life, across calls: "Nora" and "my daughter" are one of them."""

from collections import defaultdict
from collections.abc import Iterable

from earmark_pipelines.claims import CALLER, Claim
from earmark_pipelines.factual.matching import sound_key, sounds_alike


def _is_kin(subject: str) -> bool:
    """A word for someone, and not their name: "daughter", "Dana's dog"."""
    return subject != CALLER and subject.rpartition(" ")[2].islower()


def _name_in(claim: Claim) -> str | None:
    return claim.value if claim.relation == "name" else claim.called


class Acquaintances:
    """Someone goes by their kin word. Two who share one go by their names as well: "daughter Nora"."""

    def __init__(self, claims: Iterable[Claim]) -> None:
        self._spellings: defaultdict[str, list[str]] = defaultdict(list)
        self._names: defaultdict[str, dict[str, None]] = defaultdict(dict)  # of each kin word
        for claim in claims:
            if _is_kin(claim.subject) and (name := _name_in(claim)) and name.strip():
                if claim.state == "holds":
                    self._names[claim.subject][self._first_name(name)] = None
                elif claim.relation == "name":
                    self._names[claim.subject].pop(self._first_name(name), None)

    def subject_of(self, claim: Claim) -> str:
        kin, name = claim.subject, _name_in(claim)
        if kin == CALLER or not kin.strip():
            return kin
        if not _is_kin(kin):
            kin, name = self.kin_called(kin) or "", kin
        if not kin:
            return self._as_first_heard(claim.subject)
        shared = name and name.strip() and len(self._names.get(kin, ())) > 1
        return f"{kin} {self._first_name(name or '')}" if shared else kin

    def kin_called(self, name: str) -> str | None:
        """None unless one person has that name."""
        found = [kin for kin, names in self._names.items() if name.strip() and self._first_name(name) in names]
        return found[0] if len(found) == 1 else None

    def label(self, subject: str) -> str:
        names = list(self._names.get(subject, ()))
        return f"{subject} ({names[0]})" if len(names) == 1 else subject

    @staticmethod
    def tie_of(subject: str) -> tuple[str, str]:
        """Whose they are, and what: ("Dana", "dog") for "Dana's dog"."""
        speaker, _, kin = subject.rpartition("'s ")
        return speaker or CALLER, kin

    def _first_name(self, name: str) -> str:
        words = name.split()
        titled = not sound_key(words[0]) and len(words) > 1  # "Mr Okoye"
        return self._as_first_heard(words[titled].title())

    def _as_first_heard(self, name: str) -> str:
        """The first spelling stands for all that sound like it."""
        known = self._spellings[sound_key(name)]
        for other in known:
            if other.casefold() == name.casefold() or sounds_alike(other, name):
                return other
        known.append(name)
        return name
