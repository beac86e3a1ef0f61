"""What kind of thing a turn says, and how far to trust it. These are cue words, not a trained model."""

import re

from earmark_pipelines.episodes import question_answered
from earmark_pipelines.persona.stance import is_approval
from earmark_pipelines.records import HeardTurn, Intent, Turn
from earmark_pipelines.words import content_words, plain_words, sentences


def _cues(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{alternatives})", re.IGNORECASE)


_CRITICAL = _cues(
    r"allerg|al[eé]rgi|anaphyla|epi-?pen|emergenc|suicid|self[- ]harm|overdos|seizure|epilep|chest pain"
    r"|can(?:'t|not) breathe|pacemaker|pregnan|embarazada|insulin|blood thinner|unsafe|not safe|in danger"
)

# A preference is the speaker's own, and in the present tense: "they love it" and "I loved it" are stories.
_ADVERBS = (
    r"(?:,? (?:\w+ly|just|also|still|do|much|very|quite|always|often|rather|kind of|tend to|try to|u[hm]),?){0,3}"
)
_I = rf"(?:i|we)(?:'d| would)?{_ADVERBS}"
_I_AM = rf"(?:i'?m|i am|we're|we are|i get|i feel){_ADVERBS}"
_I_HAVE = rf"(?:i|we)(?: have|'ve got| suffer from|'ve developed){_ADVERBS}(?: [\w-]+){{0,3}}"
_NOT = rf"(?:do not|don'?t|won'?t|will not|never|no longer){_ADVERBS}"
# What follows "I don't" or "I can't" when it is about the moment, and no habit or limit.
_OF_THE_MOMENT = (
    r"(?:know|think|thought|remember|recall|understand|see|hear|mind|mean|suppose|get|got|have|had|need|be|been|find"
    r"|seem|wait|believe|imagine|even|forget|give|let|thank|say|said|tell|help|log|access|knew|saw|felt|it|that|\w+[^e]ed)\b"
)
_FIRM = _cues(
    rf"(?:{_I}|and|but|so) (?:prefer|dislike|hate|detest|despise|loathe|abhor|avoid|refuse|boycott|insist|oppose)\b"
    rf"|{_I} (?:rather|require|prioriti[sz]e|favou?r|object|steer clear|(?:stay|keep|shy) away|stick (?:to|with)"
    rf"|struggle|opt|abstain|adhere|(?:only|exclusively|strictly|solely|always) (?!{_OF_THE_MOMENT})\w+"
    r"|(?:follow|keep|eat|maintain|observe)(?: [\w,-]+){0,5} (?:diet|lifestyle|kosher|halal)"
    r"|(?:learn|work|study|focus|sleep|concentrate|retain)(?: \w+){0,2} (?:best|better))\b"
    rf"|{_I} (?:{_NOT}|can'?t|cannot|can not) (?!{_OF_THE_MOMENT})\w+|{_I} can only\b"
    rf"|{_I} (?:{_NOT}|can'?t|cannot) (?:believe in"
    r"|have (?:any|a car|the (?:space|room|patience|budget))|be (?:around|near))"
    rf"|{_I} find\b.{{1,100}}?\b(?:too|hard|difficult|un\w+|dis\w+|in\w+ive"
    r"|boring|tedious|stressful|annoying|overwhelming)\b"
    rf"|{_I_AM} (?:(?:not|never)(?: \w+){{0,2}} (?:interested|keen|into|fond|fan|comfortable|willing|open)|only \w+"
    r"|uninterested|uncomfortable|unwilling|unable|averse|opposed|against|afraid of|scared of|terrified|sensitive"
    r"|prone to|committed to|allergic|on a(?: [\w-]+){0,3} (?:diet|budget)|(?:an? )?(?:\w+ )?(?:vegan|vegetarian"
    r"|pescatarian|teetotal\w*|c[o]?eliac|diabetic|intolerant|\w+phobic|\w+sick|minimalist|learner))\b"
    rf"|{_I_HAVE} (?:aversion|dislike|distaste|preference|\w*phobia|fear|intoleran|allerg|sensitiv|no interest"
    r"|zero interest|no desire|difficulty|trouble|hard time|limited|budget|policy|restriction|objection)"
    r"|my(?: \w+)? (?:preference|preferred|budget)|works? (?:best|better) for (?:me|us)"
    r"|(?:not|n't) (?:for me|my thing|interest me|appeal to me|suit me|agree with me)"
    r"|(?:makes?|gives?) me (?:\w+ )?(?:sick|ill|nause|anxious|dizzy"
    r"|uncomfortable|headache|migraine|a (?:rash|headache))"
    r"|(?:is|are) (?:a must|a deal.?breaker|out of the question)|please (?:never|always|only|avoid|no)\b"
    r"|prefiero|preferimos|odio|evito|detesto|no (?:me gusta|soporto|puedo comer)"
)
_LIKING = _cues(
    rf"(?:i|we){_ADVERBS} (?:love|like|enjoy|adore|value)\b(?! (?:it|that|this|those|how|what|you|your|them)\b)"
    rf"|{_I_AM} (?:(?:an? )?(?:\w+ )?(?:fan|lover|enthusiast)|into|keen on|fond of|interested in|passionate about"
    r"|partial to|drawn to|fascinated by)\b|(?:my|our)(?: [\w-]+)? favou?rite|whenever (?:i|we)\b.{1,60}\b(?:i|we) want"
    r"|(?:i|we) (?:usually|normally|generally|typically|mostly) \w+|me (?:gusta|encanta)"
)

# The first that matches wins.
_OTHER_CUES: dict[Intent, re.Pattern[str]] = {
    "bio": _cues(
        r"my name|i(?:'m| am) \d+|years old|(?:i|we) (?:live|work|moved|grew up|was born)|me llamo|vivo en|trabajo"
        r"|my (?:wife|husband|partner|son|daughter|mother|father|mum|mom|dad|sister|brother|job)\b"
    ),
    "procedural": _cues(r"first\b.{1,200}\bthen\b|step \w+|you (?:have|need) to\b|the way to\b|make sure"),
}
_ASKS_TASTE = _cues(r"prefer|favou?rite|rather\b|do you (?:like|enjoy)")
_HEDGE = _cues(r"i think|i guess|i believe|maybe|perhaps|probably|might\b|not sure|creo que|quiz[aá]s|tal vez")
_QUESTION = _cues(r"(?:what|which|who|where|when|how|are|is|do|does|did|have|has|can|could|would|any)\b")
_YES_OR_NO = frozenset(["yes", "yeah", "yep", "no", "nope", "never", "correct", "si"])
_TIME_OF_DAY = frozenset(["morning", "afternoon", "evening", "today"])
LONGEST_QUESTION_WORDS = 25
HEDGED_TRUST = 0.6


def question_in(agent_text: str) -> str | None:
    """The last thing the agent asked, if it is about something: not "anything else I can help you with?"."""
    asked = [s for s in sentences(agent_text) if s.endswith("?") or (s[-1:].isalnum() and _QUESTION.match(s))]
    if not asked or not content_words(asked[-1]):
        return None
    return " ".join(asked[-1].split()[-LONGEST_QUESTION_WORDS:])


def intent_of(turn: Turn) -> Intent:
    text = turn.text.replace("\u2019", "'")
    if not content_words(text):
        answers = not (_YES_OR_NO | _TIME_OF_DAY).isdisjoint(plain_words(text))
        unsure = turn.stance not in (None, "confident") and is_approval(text, turn.question)  # a doubtful "okay"
        if not turn.question or not (answers or unsure):
            return "ephemeral"
        text = turn.question
    if _CRITICAL.search(text):
        return "critical"
    if _FIRM.search(text) or _LIKING.search(text) or _answers_with_a_taste(turn):
        return "preference"
    return next((intent for intent, cues in _OTHER_CUES.items() if cues.search(text)), "fact")


def is_firm_preference(text: str) -> bool:
    """A rule, a limit or an aversion: going against it is a mistake, where missing a liking is only a pity."""
    return bool(_FIRM.search(text.replace("\u2019", "'")))


def _answers_with_a_taste(turn: Turn) -> bool:
    return bool(_ASKS_TASTE.search(question_answered(turn) or ""))


def trust_in(turn: HeardTurn) -> float:
    heard_well = 1.0 if turn.recognition_confidence is None else 0.5 + turn.recognition_confidence / 2
    return round(heard_well * (HEDGED_TRUST if _HEDGE.search(turn.text) else 1.0), 3)
