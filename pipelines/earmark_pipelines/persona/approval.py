"""Does the caller agree to something being done? Rules, for English and Spanish."""

import re

from earmark_pipelines.persona.prosody import FILLER
from earmark_pipelines.words import content_words

LONGEST_WORDS = 25
_ACTS = "do|send|book|pay|cancel|transfer|order|charge|submit|schedule|move|close|renew|sign|buy"
_ORDER = re.compile(
    rf"\b(?:go ahead|go for it|please do|(?:i|i'll) (?:approve|authori[sz]e|confirm|accept|consent)"
    rf"|(?:^|(?<=[,.] )|(?:let's|just|please|you can|then) )(?:proceed|(?:{_ACTS}) (?:it|that|them))"
    r"|adelante|h[aá]galo|hazlo|(?:lo )?(?:autorizo|apruebo|confirmo|acepto))\b"
)
_ACT = re.compile(rf"(?:^\w+,?|[,.]|please) (?:{_ACTS}|make)\b")
_LEAD = r"^(?:(?:well|oh|ah|so|i mean|pues)\b\W*)*"
_YES = re.compile(
    rf"{_LEAD}(?:yes|yeah|yep|yup|sure|of course|absolutely|definitely|agreed|approved|confirmed|sounds good"
    r"|that(?:'s| is| would be| should be| sounds) (?:fine|good|great|ok|okay)|that works"
    r"|i (?:guess|suppose|think) so|sí|claro|de acuerdo|por supuesto)\b"
)
# These agree to an offer, and otherwise only show that the caller is listening.
_OKAY = re.compile(
    rf"{_LEAD}(?:ok|okay|all ?right|fine|right|correct|that's (?:right|correct)|please|perfect|great|why not"
    r"|no problem|uh-huh|mm-hmm|i (?:guess|suppose|agree)|si|vale|bueno|está bien)\b"
)
_OFFER = re.compile(
    r"\b(?:(?:shall|should|can|may|could) (?:i|we)|would you like|do you (?:want|wish|agree|accept|consent)"
    r"|want me to|like me to|go ahead|proceed|confirm|approve|authori[sz]e|are you (?:sure|happy|ready|ok|okay)"
    r"|(?:is|does|would|will) (?:that|this|it) (?:be )?(?:ok|okay|all ?right|fine|work|suit|sound)|how about"
    r"|(?:ok|okay|all ?right|ready) (?:to|if)|sounds? good|quiere|desea|le parece|confirma|autoriza|procedo|puedo)\b"
    r"|, (?:ok|okay|all ?right)\?"
)
_NOT_AN_OFFER = re.compile(
    r"\b(?:can|may|could) (?:i|we) (?:help|assist|have|get|take|ask)\b|\b(?:anything|something) else\b"
    r"|\bconfirm your\b|(?:^|[,.] )(?:what|which|when|where|who|how (?!about|does))[^.]*$"
)
_HOLDS_BACK = re.compile(
    r"\b(?:no(?! problem| worries)|nope|(?<!why )not(?! (?:sure|a problem))|don't|do not|can't|won't|never|wait"
    r"|hold on|hang on|but(?! (?:yes|yeah|ok|okay|go ahead))|before|unless|espere|pero)\b"
)
_SENTENCE = re.compile(r"\.?[^.]*")
_OPENS_A_QUESTION = re.compile(
    r"(?:^|[,.] )(?:what|which|when|where|who|why(?! not)|how|(?:can|could|should|shall|do|did|will|is|are)"
    r" (?:i|you|we|they|there))\b"
)


def is_approval(text: str, question: str | None) -> bool:
    """`question` is what the agent had just asked. "Yes" to "Do you smoke?" approves nothing."""
    said = _plain(text)
    if len(said.split()) > LONGEST_WORDS or _HOLDS_BACK.search(said) or _has_question(said):
        return False
    if _ORDER.search(said):
        return True
    if not question:
        # A "yeah" that only opens a statement, as in "yeah, my card was stolen", approves nothing.
        rest = content_words(_YES.sub("", said))
        return bool(_YES.match(said) and (len(rest) <= 1 or _ACT.search(said)))
    asked = _plain(question)
    return bool(_OFFER.search(asked) and not _NOT_AN_OFFER.search(asked) and (_YES.match(said) or _OKAY.match(said)))


def asks(text: str) -> bool:
    """Is it worded as a question? "Yes?" is not."""
    return _has_question(_plain(text))


def _has_question(said: str) -> bool:
    """As one pattern, it would read on to the sentence's end from every "what"."""
    spans = (sentence.span() for sentence in _SENTENCE.finditer(said))
    return any(_OPENS_A_QUESTION.search(said, start, said.rfind("?", start, end)) for start, end in spans)


def _plain(text: str) -> str:
    words = " ".join(FILLER.sub("", text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").casefold().split())
    return re.sub(r"^\W+", "", words)
