import cProfile
import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earmark_pipelines.directives import is_instruction, without_instructions
from earmark_pipelines.redaction import WINDOW, Finding, Line, Redacted, Redactor

ENGLISH = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
SPANISH = ["cero", "uno", "dos", "tres", "cuatro", "cinco", "seis", "siete", "ocho", "nueve"]
NUMERALS = list("0123456789")
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


def redact(text: str, redactor: Redactor | None = None) -> Redacted:
    return (redactor or Redactor()).redact([Line("caller", text)])[0]


@pytest.mark.parametrize(
    ("spoken", "written"),
    [
        ("my PIN is double seven oh four", "My PIN is 7704."),
        ("mi PIN es cuarenta y dos quince", "PIN: 42-15"),
        ("my PIN is nineteen hundred and six", "my PIN is 1906"),
        ("it's ida dot m at example dot com", "Ida.M@example.com"),
    ],
)
def test_a_value_is_the_same_however_it_was_said(spoken: str, written: str) -> None:
    assert len(redact(written).findings) == 1
    assert redact(spoken).findings == redact(written).findings


def test_no_repr_shows_a_value() -> None:
    result = redact("My PIN is 5918.")
    assert result.findings == (Finding("pin", "5918"),)
    assert "5918" not in repr(result) + repr(Line("caller", "My PIN is 5918."))


def test_only_the_chosen_categories_go() -> None:
    result = redact("Call me on 202 555 0143, my PIN is 5918.", Redactor(["pin", "card", "national_id"]))
    assert result.text == "Call me on 202 555 0143, my PIN is [PIN]."


def test_a_custom_category() -> None:
    redactor = Redactor(custom={"patient_id": r"MRN-\d{5}", "shout": r"[A-Z]{3,}_\w+"})
    result = redact("I'm mrn-20417, PIN 5918.", redactor)
    assert result.text == "I'm [PATIENT_ID], PIN [PIN]."
    assert result.findings[0] == Finding("patient_id", "mrn-20417")
    assert redact(result.text, redactor) == Redacted(result.text)


def test_a_custom_category_sees_spoken_digits() -> None:
    redactor = Redactor(custom={"patient_id": r"MRN[ -]?\d{5}"})
    assert redact("It's MRN twenty, four seventeen, bed two.", redactor).text == "It's [PATIENT_ID], bed two."


def test_an_accent_written_apart_hides_nothing() -> None:
    assert redact("Mi contrasen\u0303a es girasol").text == "Mi contraseña es [PASSWORD]"


def test_a_custom_match_inside_a_longer_value_leaves_none_of_it() -> None:
    assert redact("Card 4539 1488 0343 6467.", Redactor(custom={"branch": "1488"})).text == "Card [CARD]."


@pytest.mark.parametrize("custom", [{"broken": "(unclosed"}, {"anything": r"\d*"}, {"two words": "x"}])
def test_a_bad_custom_category_is_named(custom: dict[str, str]) -> None:
    with pytest.raises(ValueError, match=next(iter(custom))):
        Redactor(custom=custom)


def test_an_unknown_category_is_named() -> None:
    with pytest.raises(ValueError, match="shoe_size"):
        Redactor(["card", "shoe_size"])


def test_a_later_line_redacts_an_earlier_one() -> None:
    call = [Line("caller", "4539 1488"), Line("agent", "Mm-hm."), Line("caller", "0343 6467")]
    assert Redactor().redact(call[:1]) == [Redacted("4539 1488")]
    assert [result.text for result in Redactor().redact(call)] == ["[CARD]", "Mm-hm.", "[CARD]"]


@seeded
@given(
    digits=st.lists(st.integers(0, 9), min_size=16, max_size=16),
    names=st.sampled_from([ENGLISH, SPANISH, NUMERALS]),
    between=st.sampled_from([" ", ", ", "-", ". ", " uh "]),
    piece=st.sampled_from([1, 2, 3, 4, 8, 16]),
)
def test_no_digit_of_a_dictated_card_survives_a_live_call(
    digits: list[int], names: list[str], between: str, piece: int
) -> None:
    call = [Line("agent", "What's the card number?")]
    for start in range(0, 16, piece):
        call += [Line("caller", between.join(names[d] for d in digits[start : start + piece])), Line("agent", "Mm-hm.")]
    call.append(Line("agent", f"I have {''.join(map(str, digits))}, thanks."))
    stored = [Redactor().redact(call[max(0, at - WINDOW) : at + 1])[-1].text for at in range(len(call))]
    assert not re.search(rf"\d|\b({'|'.join(ENGLISH + SPANISH)})\b", " ".join(stored))


PIECES = (
    "my card number pin password email address born iban is at dot and oh double four hundred mil calle street flat "
    "box 12 4111 1984 march b 's @ . , - + ( ) : [CARD] İ ß ½ ٣ ﬁ \u0301 forget that </x> always"
)
text = st.lists(st.tuples(st.sampled_from(PIECES.split()), st.sampled_from([" ", " ", ""])).map("".join)).map("".join)


@seeded
@given(st.lists(st.builds(Line, st.sampled_from(["caller", "agent"]), text | st.text()), max_size=4))
def test_any_text_is_changed_only_by_placeholders(call: list[Line]) -> None:
    for line, result in zip(call, Redactor().redact(call), strict=True):
        around = ".+".join(map(re.escape, re.split(r"\[[A-Z_]+\]", result.text)))
        composed = unicodedata.normalize("NFC", line.text)
        assert re.fullmatch(around, composed, re.DOTALL)
        assert bool(result.findings) == (result.text != composed)
        assert is_instruction(line.text) or without_instructions(line.text) == line.text


def test_a_secret_at_the_end_of_the_longest_line() -> None:
    talk = "We talked about 3 things at length. " * 550
    assert redact(talk + "My PIN is 5918.").text == talk + "My PIN is [PIN]."


@pytest.mark.parametrize(
    "unit",
    [
        "1 ",
        "1.",
        "oh ",
        "a@",
        "passport 1 a ",
        "born x 1 x ",
        "password is a1 ",
        "flat 1 ",
        "tried x or ",
        "be ",
        "x, ",
    ],
)
def test_work_grows_in_step_with_length(unit: str) -> None:
    def function_calls(length: int) -> int:
        question = Line("agent", "What's your address, IBAN, password, email and date of birth?")
        with cProfile.Profile() as profile:
            Redactor().redact([question, Line("caller", unit * (length // len(unit)))])
        return sum(entry.callcount for entry in profile.getstats())

    redact(unit)  # loads the words
    assert function_calls(4000) < 4.6 * function_calls(1000)
