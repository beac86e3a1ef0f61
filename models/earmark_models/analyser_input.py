"""What the analyser's encoder is shown: a piece of a turn, after the end of what was said before it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tokenizers import Tokenizer

Line = tuple[bool, str]  # whether it is the caller's, and what was said
START, SEPARATOR = 0, 2
CONTEXT_TOKENS, PIECE_TOKENS = 40, 64
ENOUGH_CONTEXT = 16  # tokens, after which no earlier line is added
CONTEXT_CHARACTERS = 400  # more than its tokens can hold, so that a long line is not tokenised for nothing
ROLES = 4  # the agent or the caller, in the context or in the piece that is being read
CONTEXT_ROLE = 2  # the first of the context's two


@dataclass(frozen=True, slots=True)
class Token:
    id: int
    line: int
    start: int = 0
    end: int = 0


@dataclass(frozen=True, slots=True)
class Window:
    tokens: list[Token]
    roles: list[int]
    piece_from: int  # the tokens before this one are context


def windows(lines: Sequence[Line], tokenizer: Tokenizer) -> Iterator[Window]:
    """The last line in pieces, so that the work grows no faster than the text."""
    last = len(lines) - 1
    before: list[Token] = []
    for at, (_, text) in reversed(list(enumerate(lines[:-1]))):
        if len(before) < ENOUGH_CONTEXT:
            before[:0] = [*_tokens(text, at, max(0, len(text) - CONTEXT_CHARACTERS), tokenizer), Token(SEPARATOR, at)]
    rest = _tokens(lines[-1][1], last, 0, tokenizer)
    done = 0
    while done < len(rest):
        piece = _first_piece(rest[done : done + PIECE_TOKENS + 1], lines[-1][1])
        before = before[-CONTEXT_TOKENS:]
        tokens = [Token(START, last), *before, *piece, Token(SEPARATOR, last)]
        roles = [CONTEXT_ROLE * (0 < at <= len(before)) + lines[token.line][0] for at, token in enumerate(tokens)]
        yield Window(tokens, roles, 1 + len(before))
        before += [*piece, Token(SEPARATOR, last)]
        done += len(piece)


def _tokens(text: str, line: int, skipped: int, tokenizer: Tokenizer) -> list[Token]:
    plain = text[skipped:].replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    found = tokenizer.encode(plain, add_special_tokens=False)
    places = zip(found.ids, found.offsets, strict=True)
    return [Token(id, line, skipped + start, skipped + end) for id, (start, end) in places]


def _first_piece(tokens: list[Token], text: str) -> list[Token]:
    """Cut after a sentence if one ends late enough, else after a clause, else after a word."""
    if len(tokens) <= PIECE_TOKENS:
        return tokens

    def fitness(at: int) -> tuple[bool, bool, bool, int]:
        end = tokens[at - 1].end
        spaced = text[end : end + 1].isspace()
        return spaced, spaced and text[end - 1] in ".!?", spaced and text[end - 1] in ",;", at

    return tokens[: max(range(PIECE_TOKENS // 3, PIECE_TOKENS + 1), key=fitness)]
