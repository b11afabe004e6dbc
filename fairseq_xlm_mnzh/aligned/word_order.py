"""Puts a sentence's words in roughly the order of the other language, so that denoising resembles translating.

Mongolian puts each head after what it governs, and says with endings much that Chinese says with words. The rules go by
jieba's parts of speech and no parser, so they are often wrong. As noise, they need only be right more often than not.
"""

import random
from collections.abc import Sequence

from ..text.languages import is_chinese, is_mongolian
from .words import MARK_TAG, WordSpan

_CLAUSE_MARKS = frozenset("，。！？；：,.!?;:“”")
_CONJUNCTIONS = frozenset(("并", "并且", "而", "而且", "但", "但是", "然后", "所以"))
_SUBORDINATORS = frozenset(("因为", "由于", "虽然", "尽管", "即使", "为了", "随着"))  # these follow a Mongolian clause
_REPORTING_VERBS = frozenset(("说", "表示", "称", "认为", "指出", "宣布", "显示", "表明", "发现", "相信", "觉得"))
_NEGATIONS = frozenset(("不", "没", "没有", "未", "别", "不要"))
_VERB_ENDINGS = frozenset(("了", "着", "过"))
_QUESTION_PARTICLES = frozenset(("吗", "吧", "呢", "啊"))
_ATTRIBUTE_MARK = "的"

# The chance that a Chinese word has no Mongolian word of its own, by the word or else by its part of speech.
_OMITTED_WORDS = {"的": 0.92, "是": 0.5, "，": 0.5, "将": 0.8, "会": 0.6, "被": 0.8, "把": 0.9, "所": 0.8, "之": 0.8}
_OMITTED_WORDS |= {"就": 0.7, "都": 0.4, "一个": 0.6, "一种": 0.6, "一": 0.3, "和": 0.3, "来": 0.4, "到": 0.6}
_OMITTED_WORDS |= {"很": 0.4, "进行": 0.5, "为": 0.6, "其": 0.4, "并": 0.5, "而": 0.5, "也": 0.2, "已": 0.6, "要": 0.3}
_OMITTED_TAGS = {"ul": 0.9, "uz": 0.9, "ug": 0.7, "ud": 0.9, "uv": 0.9, "p": 0.7, "f": 0.4, "q": 0.5, "k": 0.6}
_REPORTING_CHANCE = 0.7  # that a verb such as 说 follows the clauses that it reports


def imitating_order(words: Sequence[WordSpan], language: str, rng: random.Random) -> list[int]:
    """Return the indices of the `words` as the other language would order them, less those that it would not say."""
    indices = list(range(len(words)))
    if is_chinese(language):
        return [
            index for index in _as_mongolian(words, rng) if rng.random() >= _omission_chance(words[index])
        ] or indices
    if is_mongolian(language):
        return [index for clause, marks in _clauses(words) for index in [*_verb_forward(clause, rng), *marks]]
    return indices


def _omission_chance(word: WordSpan) -> float:
    return _OMITTED_WORDS.get(word.text, _OMITTED_TAGS.get(word.tag, 0.0))


def _clauses(words: Sequence[WordSpan]) -> list[tuple[list[int], list[int]]]:
    """Return the indices of each clause's words, and those of the marks and particles that close it."""
    clauses: list[tuple[list[int], list[int]]] = [([], [])]
    for index, word in enumerate(words):
        text = word.text.strip()
        if (word.tag == MARK_TAG and text in _CLAUSE_MARKS) or text in _CONJUNCTIONS or text in _QUESTION_PARTICLES:
            clauses[-1][1].append(index)
        elif clauses[-1][1]:
            clauses.append(([index], []))
        else:
            clauses[-1][0].append(index)
    return clauses


def _as_mongolian(words: Sequence[WordSpan], rng: random.Random) -> list[int]:
    order: list[int] = []
    reporting: list[int] = []
    clauses = _clauses(words)
    for number, (clause, marks) in enumerate(clauses, 1):
        is_last = number == len(clauses)
        if clause and not is_last and words[clause[-1]].text in _REPORTING_VERBS and rng.random() < _REPORTING_CHANCE:
            reporting.insert(0, clause[-1])
            order += _heads_last(clause[:-1], words) + [mark for mark in marks if words[mark].text == "“"]
        else:
            order += _heads_last(clause, words) + (reporting if is_last else []) + marks
    return order


def _heads_last(clause: list[int], words: Sequence[WordSpan]) -> list[int]:
    """Move each verb, preposition and subordinator of a clause behind the words that it governs."""
    order: list[int] = []
    closing: list[int] = []  # the heads that govern all the rest of the clause
    while clause:
        head_end, scope_end = _head_and_scope([words[index] for index in clause])
        if scope_end == len(clause):
            closing = clause[:head_end] + closing
            clause = clause[head_end:]
        else:
            order += _heads_last(clause[head_end:scope_end], words) + clause[:head_end]
            clause = clause[scope_end:]
    return order + closing


def _head_and_scope(words: Sequence[WordSpan]) -> tuple[int, int]:
    """Return where the head that opens some words ends, and where what it governs ends. Most words govern nothing."""
    first = words[0]
    if first.text in _SUBORDINATORS:
        return 1, len(words)
    if first.tag == "p":
        ends = (index for index, word in enumerate(words[2:], 2) if _ends_noun_phrase(word, words[index - 1]))
        return 1, next(ends, len(words))
    head_end = 2 if first.text in _NEGATIONS and len(words) > 1 and _is_verb(words[1]) else 1
    if not _is_verb(words[head_end - 1]):
        return 1, 1
    while head_end < len(words) and words[head_end].text in _VERB_ENDINGS:
        head_end += 1
    # A verb just before 的 opens a relative clause. One further off more often has an object with an attribute.
    for index in range(head_end, min(head_end + 2, len(words) - 1)):
        if words[index].text == _ATTRIBUTE_MARK and first.text not in ("是", "有"):
            return head_end, index
    return head_end, len(words)


def _is_verb(word: WordSpan) -> bool:
    return word.tag.startswith("v") and word.tag != "vn"


def _ends_noun_phrase(word: WordSpan, previous: WordSpan) -> bool:
    if previous.text == _ATTRIBUTE_MARK:
        return False
    return previous.tag == "f" or word.tag in ("d", "p") or _is_verb(word)


def _verb_forward(clause: list[int], rng: random.Random) -> list[int]:
    """A Mongolian clause ends with its verbs, which Chinese has near the start and in the opposite order."""
    if len(clause) < 3:
        return clause
    verbs = rng.choice([1, 1, 2]) if len(clause) > 3 else 1
    others = clause[:-verbs]
    index = rng.randint(min(1, len(others) - 1), len(others) - 1)
    return others[:index] + clause[: -verbs - 1 : -1] + others[index:]
