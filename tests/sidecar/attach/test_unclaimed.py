"""Words that the host heard but made no turn of."""

from earmark.attach.unclaimed import UnclaimedWords


def test_words_are_stored_once_and_never_from_a_pause():
    words = UnclaimedWords()
    words.add("I moved", final=True, private=False)
    assert words.take() == "I moved"
    words.add("to Leeds.", final=True, private=False)
    assert words.claim("I moved to Leeds.") == ("", "to Leeds.")
    words.add("the code is", final=False, private=True)
    words.add("the code is marmalade", final=True, private=False)
    words.add("Thanks.", final=True, private=False)
    assert words.claim("the code is marmalade Thanks.") == ("", "Thanks.")
    words.add("call me Zed", final=True, private=False)
    assert words.claim("call me [name]") == ("", "call me [name]")
    assert words.take() == ""
