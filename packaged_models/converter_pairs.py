"""Writes the converter's training pairs.

Each Cyrillic word of the text is explained as a form of some headword. Those pairs come as often as the word's
frequency suggests, so that where a spelling has several readings the model learns the commonest.
"""

import random
import re
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from fairseq_xlm_mnzh.formats.plain_text import read_lines
from fairseq_xlm_mnzh.progress import shown
from fairseq_xlm_mnzh.text.conversion import letters
from fairseq_xlm_mnzh.text.conversion.cyrillic_endings import VOWELS, skeleton
from fairseq_xlm_mnzh.text.conversion.paradigms import Form, forms_of
from fairseq_xlm_mnzh.text.normalising.normalize import normalize

IRREGULAR, HEADWORDS = (Path(__file__).with_name(name) for name in ("irregular.txt", "headwords.txt"))
_CYRILLIC_WORD = re.compile("[а-яөүё]+", re.IGNORECASE)
_WITHIN_SENTENCE = re.compile(r"(?<=[а-яөүё,] )[а-яөүёА-ЯӨҮЁ][а-яөүё]+")
_TO_CONSONANTS = str.maketrans("ч", "ж", VOWELS + "йьъ")
_FREQUENCY_POWER = 0.6  # a word comes its count to this power times
_COUNT_OF_IRREGULAR = 300  # at least
_HELD_OUT_ONE_IN = 100
_FORMS_OF_HEADWORD = 2  # that are drawn for each, besides those of the text
_MISSPELLING_COST = 0.02  # the factor on a reading for each letter by which the word differs from our spelling
_LOOK_ALIKES = ("ae", "ou", "öü", "uü", "oö", "td", "hg", "kḳ")
_MISTYPED_SHARE, _MISTYPED_LETTERS = 0.25, 0.3


class Reading(NamedTuple):
    """A way to explain a word of the text."""

    form: Form
    headword: int
    distance: int


def read_headwords(paths: Iterable[Path]) -> list[tuple[str, str]]:
    """Return our own headwords, and the other single words in files of Cyrillic, a tab and traditional script."""
    own = read_table(HEADWORDS)
    pairs = dict.fromkeys(own.items())
    for line in (line for path in paths for line in read_lines(path)):
        cyrillic, _, traditional = line.partition("\t")
        words, spellings = cyrillic.lower().split(), letters.transliterated(normalize(traditional, "mn")).split(" ")
        if len(words) == len(spellings):
            for pair in zip(words, spellings, strict=True):
                is_word = _CYRILLIC_WORD.fullmatch(pair[0]) and letters.is_spelling(pair[1]) and len(pair[0]) > 1
                if is_word and pair[0] not in own:
                    pairs[pair] = None
    return list(pairs)


def read_table(path: Path) -> dict[str, str]:
    """Return the traditional spelling of each word in one of our own tables."""
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    entries = (entry.strip().partition(" ") for line in lines for entry in line.split(";"))
    return {word: spelling for word, _, spelling in entries}


def count_words(paths: Iterable[Path]) -> tuple[Counter[str], set[str]]:
    """Return how often each Cyrillic word occurs, and those that mostly have a capital within a sentence."""
    counts: Counter[str] = Counter()
    within: Counter[str] = Counter()
    for line in (line.partition("\t")[0] for path in paths for line in read_lines(path)):
        counts.update(_CYRILLIC_WORD.findall(line.lower()))
        within.update(_WITHIN_SENTENCE.findall(line))
    return counts, {word.lower() for word, n in within.items() if word.istitle() and n > 1 + 4 * within[word.lower()]}


def explained(counts: Counter[str], headwords: Sequence[tuple[str, str]]) -> dict[str, Reading]:
    """Return the likeliest reading of each word that has any. Headwords and endings are weighed by their other uses."""
    by_skeleton = defaultdict(list)
    for word in counts:
        by_skeleton[skeleton(word)].append(word)
    openings = {own[:length] for own in by_skeleton for length in range(len(own) + 1)}
    consonants = {word.translate(_TO_CONSONANTS) for word in counts}  # a quick test, which most forms fail
    readings = defaultdict(list)
    for number, headword in enumerate(shown(headwords, "inflecting", len(headwords), "words")):
        if skeleton(headword[0])[:-2] not in openings:
            continue
        for form in (Form(*headword, "headword"), *forms_of(*headword)):
            if form.cyrillic.translate(_TO_CONSONANTS) not in consonants:
                continue
            for word in by_skeleton.get(skeleton(form.cyrillic), ()):
                readings[word].append(Reading(form, number, Levenshtein.distance(word, form.cyrillic)))

    uses: defaultdict[int | str, float] = defaultdict(lambda: 1.0)

    def weight(reading: Reading) -> float:
        return uses[reading.headword] * uses[reading.form.ending] * _MISSPELLING_COST**reading.distance

    for _ in range(3):
        found: defaultdict[int | str, float] = defaultdict(lambda: 0.1)
        for word, own in readings.items():
            total = sum(map(weight, own))
            for reading in own:
                share = weight(reading) / total * counts[word] ** _FREQUENCY_POWER
                found[reading.headword] += share
                found[reading.form.ending] += share
        uses = found
    best = {word: max(own, key=weight) for word, own in readings.items()}
    return {word: reading for word, reading in best.items() if reading.distance <= 2}


def weighted_pairs(
    headwords: Sequence[tuple[str, str]], counts: Counter[str], rng: random.Random
) -> Iterator[tuple[str, str, float, str]]:
    """Yield each Cyrillic word with a traditional spelling, its weight, and the headword that it comes from."""
    irregular = read_table(IRREGULAR)
    for word, spelling in irregular.items():
        yield word, spelling, max(counts[word], _COUNT_OF_IRREGULAR) ** _FREQUENCY_POWER, ""
    readings = explained(counts, headwords)
    covered = sum(counts[word] for word in {*readings, *irregular}) / max(1, counts.total())
    print(f"{covered:.1%} of the text's {counts.total():,} words are forms of known words", file=sys.stderr)
    for word, reading in readings.items():
        if word not in irregular:
            yield word, reading.form.traditional, 1 + counts[word] ** _FREQUENCY_POWER, headwords[reading.headword][0]

    endings = Counter(reading.form.ending for reading in readings.values())
    uses = Counter(reading.headword for reading in readings.values())
    for number, (cyrillic, traditional) in enumerate(shown(headwords, "drawing forms", len(headwords), "words")):
        yield cyrillic, traditional, 1, cyrillic
        forms = list(forms_of(cyrillic, traditional, only_certain=True))
        weights = [1 + endings[form.ending] for form in forms]
        for form in rng.choices(forms, weights, k=_FORMS_OF_HEADWORD + 2 * min(uses[number], 8)):
            yield form.cyrillic, form.traditional, 0.5, cyrillic


def mistyped(spelling: str, rng: random.Random) -> str:
    """Return a spelling as a typist may have it, with some letters in place of others that look like them."""
    typed = []
    for letter in spelling:
        choices = [pair.replace(letter, "") for pair in _LOOK_ALIKES if letter in pair] + [""] * (letter == "_")
        typed.append(rng.choice(choices) if choices and rng.random() < _MISTYPED_LETTERS else letter)
    return "".join(typed)


def write_pairs(pairs: Iterable[tuple[str, str, float, str]], names: set[str], out: Path, rng: random.Random) -> None:
    """Write each direction's training and validation pairs. A source gets only its weightiest target."""
    best: dict[str, dict[str, tuple[float, str, str]]] = {letters.INTO_CYRILLIC: {}, letters.INTO_TRADITIONAL: {}}
    for word, spelling, weight, headword in pairs:
        sides = {
            letters.INTO_TRADITIONAL: (word, spelling),
            letters.INTO_CYRILLIC: (letters.as_read(spelling), word.capitalize() if word in names else word),
        }
        for direction, (source, target) in sides.items():
            if weight > best[direction].get(source, (0.0,))[0]:
                best[direction][source] = weight, target, headword
    for direction, by_source in best.items():
        rows: dict[str, list[str]] = {"train": [], "valid": []}
        for source, (weight, target, headword) in by_source.items():
            # Only rare words are held out, with all their forms, since the common ones are the most needed.
            is_held_out = weight <= 1 and zlib.crc32(headword.encode()) % _HELD_OUT_ONE_IN == 1
            for _ in range(1 if is_held_out else round(2 * weight)):
                is_mistyped = direction == letters.INTO_CYRILLIC and rng.random() < _MISTYPED_SHARE
                typed = mistyped(source, rng) if is_mistyped else source
                rows["valid" if is_held_out else "train"].append(f"{letters.spaced(typed)}\t{letters.spaced(target)}\n")
        for split, lines in rows.items():
            (out / f"{direction}.{split}.tsv").write_text("".join(lines), encoding="utf-8")


def write_training_pairs(words: Iterable[Path], text: Iterable[Path], out: Path) -> None:
    """Write both directions' pairs, from files of headwords in both scripts and files of Cyrillic text."""
    rng, (counts, names) = random.Random(1), count_words(text)
    write_pairs(weighted_pairs(read_headwords(words), counts, rng), names, out, rng)
