"""Cuts a line into menu items, sentences, labels and clauses. The pieces always join up to the line again."""

import bisect
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from .form.marks import EMOJI, LINK, Mark, find_marks
from .form.numbering import ITEM_NUMBER, MARKER
from .form.punctuation import PAIRS
from .normalising.suffixes import spelled
from .protecting.finding import find_protected
from .protecting.literals import LITERAL
from .scripts import HAN, HAN_LETTERS, has_script, main_script
from .tokenising.segmenters import shared_jieba

_CLOSERS = "”’»」』）)】》〉\"'﹂﹄︶︾"
_QUOTES = "“‘„«「『\"'﹁﹃"
_SPACE = "[^\\S\u202f]"  # any whitespace but the connector of a suffix
_CLOSING = rf"(?:(?P<closer>[{_CLOSERS}])|</[A-Za-z0-9:]{{1,40}}>|{EMOJI})*+"
_EMOJI_AFTER = rf"(?:{EMOJI}{_SPACE}*+)*+"
# The end of a sentence takes in the closing quotes, brackets, tags, emoji and spaces after it.
_END = regex.compile(
    # A Chinese or traditional Mongolian stop needs no space after it, nor does ! or ? after a Chinese character.
    rf"(?:[。！？｡᠃᠉᠅︒︕︖]|(?<=[{HAN_LETTERS}])[!?])[。！？!?…᠃]*+{_CLOSING}{_SPACE}*+{_EMOJI_AFTER}"
    # Any other stop needs one.
    rf"|(?P<plain>[.!?…]{{1,9}}){_CLOSING}{_SPACE}++{_EMOJI_AFTER}"
)

_LETTER = r"[^\W\d_]"
# A full stop after one of these does not end a sentence.
_ABBREVIATIONS = (
    rf"(?<!{_LETTER}){_LETTER}",  # an initial
    r"\A\s*\d{1,3}",  # the number of an item in a list
    rf"\.{_LETTER}{{1,2}}",  # an abbreviation with stops inside it
    r"\b(?:проф|док|доц|акад|төг|мян|тов|mr|mrs|ms|dr|vs)",
)
_ENDS_IN_ABBREVIATION = regex.compile(rf"(?:{'|'.join(_ABBREVIATIONS)})\Z", regex.IGNORECASE)
_LOOK_BACK = 8  # so many characters before a stop are searched for an abbreviation
_MARKERS = regex.compile(rf"\s*+(?:(?:{MARKER.pattern})\s*+){{0,5}}")
_ENCLOSING = PAIRS | dict(zip("﹁﹃︵︽", "﹂﹄︶︾", strict=True))
_ENCLOSING_MARK = regex.compile(f"[{regex.escape(''.join([*_ENCLOSING, *_ENCLOSING.values()]))}]")
_MARKDOWN_PAIR = regex.compile(r"(\*\*|~~)(?=\S)[^*~]{1,300}+\1|\[[^\[\]]{1,300}+\]\([^\s]{0,2000}?\)")
# After a quotation, these show that its sentence goes on: a mark, a word in lower case, or a form of "to say".
_GOES_ON = regex.compile(rf"[-–—,.;:，。、；᠂᠃\p{{Ll}}\u202f]|(?i:гэ[жвсдэхнл]|хэмээ)|{spelled('ge[jbsdgn]|heme')}")

_CLAUSE_END = regex.compile(
    rf"(?:[，；：。！？᠂᠃᠄᠈]|(?<=[{HAN_LETTERS}])[,;!?])[。！？!?]*+{_CLOSING}{_SPACE}*+"
    rf"|[,;:.!?](?<!\b{_LETTER}\.){_CLOSING}{_SPACE}++"
)
_SHORTEST_CLAUSE = 2  # anything smaller makes no sense alone
_PULL_OF_A_PAUSE = 0.4  # of a piece's length; a cut moves so far to fall on one
_PAUSE = regex.compile(rf"[，；：、᠂᠄᠈]{_SPACE}*|[,;:]{_SPACE}+")
# A Mongolian clause ends in its verb, or in a particle that asks a question.
_AFTER_VERB = regex.compile(
    rf"(?i:\b(?:уу|үү|юу|юү|вэ|бэ|бөгөөд|боловч|тул|учир|гэж)|(?:аач|ээч|ооч|өөч|аарай|ээрэй|аад|ээд|оод|өөд|бал|бэл|вал|вэл))"
    rf"{_SPACE}+"
)
_SPACES = regex.compile(f"{_SPACE}+")
_MARKS_AFTER_WORD = regex.compile("[,.;:!?，。；：！？、᠂᠃᠄]+|[（）)“”»《》【】]")

_WITHIN_SENTENCE = ("del", "ins", "s", "strike", "~~", "sub", "sup", "abbr", "q")
# A bracket before a new sentence names its speaker or its kind. In Chinese, it does unless some words follow.
_LABEL = regex.compile(
    rf"(?:(?:{MARKER.pattern})\s*+){{0,5}}+(?:\[[^\[\]]{{1,60}}+\](?![(\[])|【[^【】]{{1,60}}+】|[(（][^()（）]{{1,30}}+[)）])"
    r"(?:[:：]|(?=\s*+(?:[\p{Lu}\p{Mongolian}\d«“\"\[【]|(?![的是和与或键里中]|按钮|菜单|选项|按键)\p{Han})))(?!\u202f)"
    r"|\[\p{Ll}[^\[\]]{0,60}+\](?= \p{L})"  # as in a transcript that has no capitals
)
_BEFORE_ITEM = regex.compile(
    rf"(?<=[：；])(?={ITEM_NUMBER.pattern}|[一二三四五六七八九十]{{1,3}}、)(?={MARKER.pattern})"
)


def split_sentences(line: str, cuts_quotations: bool = False) -> list[str]:
    """Return the sentences of a line, each with the spaces that follow it. No literal, title or aside is cut.

    Nor is a quotation, unless `cuts_quotations` is set.
    """
    ends = list(_END.finditer(line, _MARKERS.match(line).end()))
    if not ends or ends[0].end() == len(line):
        return [line] if line else []
    unbroken = _unbroken_positions(line)
    openers = _openers_by_closer(line)
    enclosed = _positions_within(
        (opener, closer + 1) for closer, opener in openers.items() if not (cuts_quotations and line[opener] in _QUOTES)
    )

    sentences = []
    start = 0
    for end in ends:
        if end.start() in unbroken or end.end() in unbroken or end.end() in enclosed:
            continue
        before = line[max(start, end.start() - _LOOK_BACK) : end.start()]
        if end["plain"] == "." and _ENDS_IN_ABBREVIATION.search(before):
            continue
        opener = openers.get(end.start("closer"))
        if cuts_quotations and opener is None and end["closer"] and _GOES_ON.match(line, end.end()):
            continue  # the quotation opened in an earlier paragraph, or with a mark of another kind
        if opener is not None and _goes_on_after_quotation(line, opener, end.end(), opens_sentence=opener == start):
            continue
        sentences.append(line[start : end.end()])
        start = end.end()
    if start < len(line):
        sentences.append(line[start:])
    return sentences


def _positions_within(spans: Iterable[tuple[int, int]]) -> set[int]:
    """Return the positions that lie strictly inside any of the spans, in time linear in their number."""
    positions: set[int] = set()
    reached = 0
    for start, end in sorted(spans):
        positions.update(range(max(start + 1, reached), end))
        reached = max(reached, end)
    return positions


def _unbroken_positions(text: str) -> set[int]:
    return _positions_within(match.span() for pattern in (LITERAL, _MARKDOWN_PAIR) for match in pattern.finditer(text))


def _openers_by_closer(line: str) -> dict[int, int]:
    """Return the position of the opening mark of each quotation, title or bracket, by that of its closing mark."""
    waiting: dict[str, list[int]] = {}  # by the mark that would close them
    openers = {}
    for mark in _ENCLOSING_MARK.finditer(line):
        if waiting.get(mark[0]):
            openers[mark.start()] = waiting[mark[0]].pop()
        elif mark[0] in _ENCLOSING and not (mark[0] == '"' and line[mark.start() - 1 : mark.start()].isdigit()):
            waiting.setdefault(_ENCLOSING[mark[0]], []).append(mark.start())
    return openers


def _goes_on_after_quotation(line: str, opener: int, after: int, opens_sentence: bool) -> bool:
    """Tell whether a sentence goes on after a quotation, title or bracket that ends in a stop of its own."""
    if line[opener] in "《〈︽" or _GOES_ON.match(line, after):
        return True
    if not has_script(line[after : after + 1], HAN):
        return False
    # Chinese has no capital to show a new sentence. One follows only speech that was announced, or a whole aside.
    is_announced = opener > 0 and line[opener - 1] in "：:，,"
    return not (is_announced or (opens_sentence and line[opener] in "（("))


class Clause(NamedTuple):
    """A piece of a long sentence."""

    text: str
    is_torn: bool  # it had to be cut where there is no pause


def split_clauses(sentence: str, size: Callable[[str], int], wanted: int, most: int) -> Iterator[Clause]:
    """Cut a sentence at its pauses, into pieces of about the `wanted` size. One of over `most` is cut at words."""
    unbroken = _unbroken_positions(sentence)
    pauses = _CLAUSE_END.finditer(sentence, _MARKERS.match(sentence).end())
    cuts = [pause.end() for pause in pauses if pause.end() not in unbroken and pause.end() < len(sentence)]
    pieces: list[tuple[str, int]] = []
    for start, end in itertools.pairwise([0, *cuts, len(sentence)]):
        clause = sentence[start:end]
        own = size(clause)
        if pieces and (pieces[-1][1] + own <= wanted or min(pieces[-1][1], own) < _SHORTEST_CLAUSE):
            earlier, earlier_size = pieces.pop()
            clause, own = earlier + clause, earlier_size + own
        pieces.append((clause, own))
    for piece, own in pieces:
        if own <= most:
            yield Clause(piece, is_torn=False)
        else:
            yield from (Clause(part, is_torn=True) for part in split_to_fit(piece, lambda text: 2 * size(text) <= most))


def split_to_fit(sentence: str, fits: Callable[[str], bool]) -> Iterator[str]:
    """Halve a sentence until `fits` accepts each piece, and yield them. A literal is cut only if it cannot fit."""
    if len(sentence) < 2 or fits(sentence):
        yield sentence
        return
    cut = _position_to_halve(sentence)
    for literal in find_protected(sentence, "zh" if main_script(sentence) == HAN else "mn"):
        if literal.start < cut < literal.end and literal.end - literal.start < len(sentence):
            cut = literal.start if literal.start > 0 else literal.end
    yield from split_to_fit(sentence[:cut], fits)
    yield from split_to_fit(sentence[cut:], fits)


def _position_to_halve(sentence: str) -> int:
    """Return the best kind of place to cut that the middle half of a sentence has, as near to the middle as can be."""
    middle = len(sentence) // 2
    quarter = len(sentence) // 4
    for pattern in (_PAUSE, _AFTER_VERB, _SPACES):
        positions = [match.end() for match in pattern.finditer(sentence, quarter, len(sentence) - quarter - 1)]
        if positions:
            return min(positions, key=lambda position: abs(position - middle))
    if not has_script(sentence, HAN):
        return middle
    first = max(0, middle - _LOOK_BACK)
    words = shared_jieba().cut(sentence[first : middle + _LOOK_BACK].encode(errors="replace").decode())
    positions = [
        position for position in itertools.accumulate(map(len, words), initial=first) if 0 < position < len(sentence)
    ]
    return min(positions, key=lambda position: abs(position - middle), default=middle)


def shared_out(text: str, weights: Sequence[int]) -> list[str]:
    """Cut a text between words, at a pause if one is near, into pieces about in proportion to the `weights`.

    With too few words, the last pieces are empty.
    """
    pauses = {pause.end() for pause in _CLAUSE_END.finditer(text)}
    free = sorted((pauses | _word_starts(text)) - _unbroken_positions(text) - {0, len(text)})
    cuts, first, total = [0], 0, sum(weights) or 1
    reach = _PULL_OF_A_PAUSE * len(text) / len(weights)
    for number, weight in enumerate(itertools.accumulate(weights[:-1]), 2):
        if first == len(free):
            break
        ideal = len(text) * weight / total
        stop = max(first + 1, len(free) - (len(weights) - number))  # each later piece needs a place too
        low = max(first, bisect.bisect(free, ideal - reach, first, stop) - 1)
        high = min(stop, bisect.bisect(free, ideal + reach, first, stop) + 1)
        best = min(range(low, high), key=lambda index: abs(free[index] - ideal) - reach * (free[index] in pauses))
        cuts.append(free[best])
        first = best + 1
    pieces = [text[start:end].strip(" ") for start, end in itertools.pairwise([*cuts, len(text)])]
    return pieces + [""] * (len(weights) - len(pieces))


def split_words(text: str) -> list[str]:
    """Return the words and the pauses of a text, each with the spaces that follow it. No literal is cut."""
    positions = _word_starts(text) | {mark.start() for mark in _MARKS_AFTER_WORD.finditer(text)}
    cuts = sorted(positions - _unbroken_positions(text) - {0, len(text)})
    return [text[start:end] for start, end in itertools.pairwise([0, *cuts, len(text)])]


def _word_starts(text: str) -> set[int]:
    positions = {space.end() for space in _SPACES.finditer(text)}
    if has_script(text, HAN):
        words = shared_jieba().cut(text.encode(errors="replace").decode())
        positions |= {end for end in itertools.accumulate(map(len, words)) if has_script(text[end : end + 1], HAN)}
    return positions


def menu_items(text: str) -> list[str]:
    """Return the elements of a text that has no word outside them, in turn with what stands between them.

    These are links, buttons and the like. Any other text comes back whole.
    """
    pairs: list[tuple[Mark, Mark]] = []
    for mark in find_marks(text):
        is_item = not mark.is_style and mark.name not in _WITHIN_SENTENCE
        if is_item and mark.partner and mark.start < mark.partner.start:
            if len(pairs) == 1 and pairs[0][1].start > mark.start and pairs[0][0].name not in ("a", LINK):
                pairs.pop()  # it only holds the items
            if not pairs or pairs[-1][1].start < mark.start:
                pairs.append((mark, mark.partner))
    cuts = [0, *(position for opening, closing in pairs for position in (opening.start, closing.end)), len(text)]
    parts = [text[start:end] for start, end in itertools.pairwise(cuts)]
    if len(pairs) < 2 or any(map(str.isalpha, LITERAL.sub("", "".join(parts[::2])))):
        return [text]
    return ["", *parts, ""]


def labelled_parts(sentence: str) -> list[str]:
    """Return a sentence's label, such as [Багш], and each numbered item within it, in turn with the spaces between."""
    parts = []
    if label := _LABEL.match(sentence):
        rest = sentence[label.end() :].lstrip(" ")
        parts, sentence = [label[0], sentence[label.end() : len(sentence) - len(rest)]], rest
    first, *items = _BEFORE_ITEM.split(sentence)
    return [*parts, first, *(part for item in items for part in ("", item))]
