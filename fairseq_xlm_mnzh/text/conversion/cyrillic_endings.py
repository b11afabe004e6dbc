"""Attaches an ending to a Cyrillic word, by the rules of vowel harmony and of the vowels that drop or move.

An ending is a pattern in which A is the harmonic vowel, U is у or ү, Y is the diphthong, and I is ы or ий.
"""

import functools
import re

VOWELS = "аэиоөуүыеёюя"
_SHORT = "аэоөи"
_VOCALISED = "мнглбвр"  # each of these needs a vowel before it or after it
_HUSHING = "жчш"
_LONG_END = re.compile(f"(?:[{VOWELS}]{{2}}|й|[уүыеёюя]|^[^{VOWELS}]*[{VOWELS}])$")
_DROPPING = re.compile(f"([^{VOWELS}]*[{VOWELS}].*)([^{VOWELS}ьъй])[{_SHORT}]([^{VOWELS}ьъй])")
_LONG_VOWELS = [("A", "аа|ээ|оо|өө|и[ао]"), ("U", "уу|үү|иу"), ("Y", "[аэоө]й"), ("I", "ий|ы"), ("J", "[ъь]?[яеё]$")]
# The vowel that an ending takes after each vowel of a stem. The others, such as и, are neutral.
_HARMONY = {"а": "а", "у": "а", "ю": "а", "я": "а", "о": "о", "ё": "о", "э": "э", "ү": "э", "е": "э", "ө": "ө"}


@functools.lru_cache(maxsize=256)  # each stem takes many endings in turn
def harmonic_vowel(word: str) -> str:
    """Return the vowel that vowel harmony gives a word's endings. Its last vowel that is not neutral decides."""
    return next((_HARMONY[letter] for letter in reversed(word) if letter in _HARMONY), "э")


def _spelled(ending: str, word: str) -> str:
    return in_harmony(ending, harmonic_vowel(word), word[-1] in "жчшгкьи")


@functools.cache
def in_harmony(ending: str, vowel: str, is_after_soft: bool) -> str:
    """Spell an ending's pattern for a stem with this harmonic vowel."""
    if re.search("U.*A" if vowel == "о" else "[UY].*A", ending):  # what follows a long u or эй is unrounded
        vowel = "а" if vowel in "ао" else "э"
    is_front = vowel in "эө"
    letters = {"A": vowel, "U": "ү" if is_front else "у", "Y": vowel.replace("ө", "э") + "й"}
    letters["I"] = "ий" if is_front or is_after_soft else "ы"
    letters["J"] = {"а": "я", "о": "ё"}.get(vowel, "е")
    return "".join(letters.get(letter, letter) for letter in ending)


def _after_soft(stem: str, ending: str) -> str:
    """Join a stem that has lost its ь or и to an ending that opens with a long vowel."""
    return stem + ("ий" + ending[1:] if ending[0] == "ы" else "и" + ending[1:])


def inflected_noun(noun: str, ending: str, hidden_g: bool = False, is_fixed: bool = False) -> str:
    """Return a noun with an ending.

    With `hidden_g`, its final н stands for ŋ, and so is followed by г. One that `is_fixed` drops no vowel.
    """
    written = _spelled(ending, noun + "г" if hidden_g or _LONG_END.search(noun) else noun)
    if ending[0] == "д":
        dative = _dative(noun)  # before a long vowel, it needs no vowel of its own
        return dative if ending == "д" else noun + dative[-1] + written[1:]
    if ending[0] == "н" and not _LONG_END.search(noun) and noun[-1] == "ь":
        return noun[:-1] + "и" + written
    if ending[0] not in "AUIY":
        return noun + written
    if noun.endswith(("ие", "ьё", "ья", "ъя")):  # its last vowel is the first half of a long one
        return noun + (written[1:] if ending[0] == "A" else written)
    if hidden_g or _LONG_END.search(noun):
        if ending.startswith("Iг"):
            return noun + written[2:]
        return noun + (written[2:] if ending.startswith("Iн") and noun[-1] == "й" else "г" + written)
    if noun[-1] == "ь" or (noun[-1] == "и" and harmonic_vowel(noun) in "ао"):
        return _after_soft(noun[:-1], written)
    if noun[-1] in _SHORT:
        return noun[:-1] + written.replace("ий", "ы" if noun[-1] in "ао" else "ий", 1)
    return (noun if is_fixed else _without_last_vowel(noun)) + written


def with_unstable_n(noun: str) -> str:
    """Return the stem with н that many nouns have before some endings."""
    if noun[-1] == "ь":
        return noun[:-1] + "ин"
    if noun[-1] in VOWELS + "й":
        return noun + "н"
    return _without_last_vowel(noun) + _linking_vowel(noun) + "н"


def _linking_vowel(word: str) -> str:
    return "и" if word[-1] in _HUSHING else harmonic_vowel(word)


def _dative(noun: str) -> str:
    if noun[-1] in "гр" or (noun[-1] in "вс" and noun[-2:-1] in VOWELS):
        return noun + "т"
    if noun[-1] in VOWELS + "йьмнлбв":
        return noun + "д"
    return noun + _linking_vowel(noun) + "д"


def _without_last_vowel(word: str) -> str:
    """Drop a word's last short vowel, as it does before a long one, unless a consonant would be left unsayable."""
    parts = _DROPPING.fullmatch(word)
    if parts is None:
        return word
    start, before, last = parts.groups()
    needs_it = before in _VOCALISED and start[-1] not in VOWELS + "й"
    marks_consonant = before == "н" or (before == "г" and harmonic_vowel(word) in "ао")
    is_soft = word[-2] == "и" and before not in _HUSHING
    return word if needs_it or marks_consonant or is_soft else start + before + last


def inflected_verb(infinitive: str, ending: str) -> str:
    """Return a form of a verb, which is given by its infinitive in х. An empty ending gives the imperative."""
    base = infinitive[:-1]
    written = _spelled(ending, base)
    if _LONG_END.search(base):
        if ending[:1] not in ("A", "U"):
            return base + written
        return base + written[1:] if base == "гэ" and ending[0] == "A" else f"{base}г{written}"
    root = base[:-1]
    is_soft = base[-1] == "и" and root[-1] not in _HUSHING + "г"
    if ending[:1] in ("A", "U"):
        return _after_soft(root, written) if is_soft else root + written
    if ending == "J":
        return root + ("ъ" if written != "е" and not is_soft else "ь") + written
    if re.match(f"х|ш|[{_VOCALISED}](?![AUY])", ending):
        return base + written
    stem = _before_consonant(base, is_soft)
    ends_in_vowel, is_cluster = stem[-1] in VOWELS + "ь", stem[-2:-1] not in VOWELS + "й"
    if is_soft and ending[:1] and ending[0] in _VOCALISED:
        return base + written
    needs_vowel = (ending == "ж" and stem[-1] not in _VOCALISED) or (ending == "нA" and is_cluster)
    if needs_vowel and not ends_in_vowel:
        return base + written
    return stem + written


def _before_consonant(base: str, is_soft: bool) -> str:
    """Return the stem of a verb whose base ends in a short vowel, as it stands alone or before a consonant."""
    root = base[:-1]
    last, before = root[-1], root[-2:-1]
    is_cluster = before not in VOWELS + "й"
    if is_soft:
        return base if is_cluster else root + "ь"
    if last == "н" or (is_cluster and last in _VOCALISED and (before in _VOCALISED or last in "гб")):
        return base
    if is_cluster and last in _VOCALISED:
        return root[:-1].removesuffix("ь") + ("и" if before in _HUSHING + "ь" else harmonic_vowel(base)) + last
    return root


def skeleton(word: str) -> str:
    """Return what a word has in common with its misspellings: all but the short vowels within it."""
    first = re.match(f"[^{VOWELS}]*[{VOWELS}]+й?", word)
    if first is None:
        return word
    rest = re.sub("ч(?=(?:ээ)?$)", "ж", word[first.end() :])
    for symbol, pattern in _LONG_VOWELS:
        rest = re.sub(pattern, symbol, rest)
    return first[0] + re.sub(f"[{_SHORT}ьъ](?!$)", "", rest)
