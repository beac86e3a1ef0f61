import pytest

from earmark_pipelines.redaction import in_uncovered_language


@pytest.mark.parametrize(
    "text",
    [
        "Mon code est quatre sept deux neuf.",
        "vier eins eins eins",
        "Meine Geheimzahl ist sieben drei null zwei",
        "Il mio codice è sette tre zero due.",
        "A minha senha é sete três zero dois.",
        "Mijn pincode is zeven drie nul twee.",
        "Мой пин-код семь три ноль два",
        "我的密码是七三零二",
    ],
)
def test_a_turn_in_another_language_is_noticed(text):
    assert in_uncovered_language(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "4111 👍",
        "It's due on Mon, Sept 3rd, and the rest is due later.",
        "Well, c'est la vie, merci, I'll call you back about it.",
        "My name is 山田太郎 and I live in Leeds.",
        "Mi número es cinco seis tres, y lo pagué el mes pasado.",
        "Nguyễn Thị Hồng",
    ],
)
def test_a_name_or_a_borrowed_phrase_is_not_another_language(text):
    assert not in_uncovered_language(text)
