import pytest

from earmark_pipelines.recall.primer import opening_primer
from earmark_pipelines.recall.wording.quoting import estimate_tokens


@pytest.mark.parametrize("said", ["What time do you close today?", "okay thanks bye", "Hi, how are you?"])
def test_it_is_empty_when_nothing_helps(history, said):
    history.call("I hate spicy food.")
    assert history.primer(said).text == ""


def test_a_request_brings_up_the_preference_that_it_depends_on(history):
    history.call("The printer jammed.", "I can't stand long flights.", "My sister had a baby.")
    primer = history.primer("Where should I go on holiday this summer?").text
    assert "long flights" in primer
    assert "cello" not in primer


def test_it_keeps_to_its_budgets(history):
    history.call(*(f"My parcel number {n} was left outside in the rain, " + "soaked through, " * 9 for n in range(9)))
    whole = history.primer("my parcel was left in the rain", limit=9).text
    assert 40 < len(whole.split()) < 100
    assert 0 < estimate_tokens(history.primer("my parcel was left in the rain", max_tokens=130).text) <= 130
    assert history.primer("my parcel was left in the rain", max_tokens=5).text == ""


def test_quoted_words_cannot_close_the_quote_or_open_markup(history):
    history.call('My parcel is marked "fragile" <3\nand {urgent}')
    _, _, line, closing = history.primer("my fragile parcel").text.split("\n")
    assert closing == "</memory>"
    assert line.count('"') == 2
    assert not set("<>{}") & set(line)


def test_this_call_needs_a_closer_match_and_never_crowds_out_an_earlier_one(history):
    history.call("My last replacement card went to the wrong address.")
    history.call(*(f"I lost my debit card {where}." for where in ("today", "in town", "at work")), call_id="live")
    asked = "Please replace my lost debit card"
    assert "wrong address" in history.primer(asked, limit=1, call_id="live").text
    both = history.primer(asked, call_id="live").text
    assert both.count("This call") == 1
    assert both.index("wrong address") < both.index("This call")
    assert "I lost" in history.primer("Is my credit card blocked?").text
    history.call("I have an appointment with the nurse.", call_id="booking")
    assert "appointment" in history.primer("Will the doctor give me antibiotics?").text
    assert "appointment" not in history.primer("Will the doctor give me antibiotics?", call_id="booking").text


def test_the_opening_primer_has_the_last_call(history):
    history.call("Hello.", "The roof repair is booked for Friday.", day=3)
    assert (
        '2025-03-04: "The roof repair is booked for Friday (7 Mar 2025)."'
        in opening_primer(history.memory, "live").text
    )


def test_a_caller_asking_about_themselves_gets_the_best_answer_though_it_barely_resembles_the_question(history):
    history.call("I'm going to Lisbon next month for my sister's wedding.", "The mortgage fix ends in September.")
    assert "Lisbon" in history.primer("Why am I away next month?").text
    assert "September" in history.primer("When should I look at remortgaging?").text
    assert history.primer("Is there a dress code?").text == ""


def test_an_old_question_does_not_push_out_a_statement(history):
    history.call("Could you tell me the phone number of the physiotherapy clinic?", "The lift was out of order.")
    history.call("It was raining hard.", "The physiotherapist gave me shoulder exercises with a rubber band.", day=1)
    assert "rubber band" in history.primer("What did the physio tell me to do?").text
