"""Selects and tidies the public corpora that the shipped translators learn from.

Encoding a sentence costs as much as several passes of training on it, so rows that teach little are left out too.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from fairseq_xlm_mnzh.allocator import keep_freed_memory
from fairseq_xlm_mnzh.formats.plain_text import read_lines
from fairseq_xlm_mnzh.text.conversion.chinese import in_characters_of
from fairseq_xlm_mnzh.text.sentences import split_sentences
from fairseq_xlm_mnzh.text.tokenising.segmenters import shared_jieba
from fairseq_xlm_mnzh.training.commands import in_child_process
from fairseq_xlm_mnzh.training.records import run_stage

from .word_matching import Pair, WordMatcher

LABSE = "hf:sentence-transformers/LaBSE"
EVERYDAY = Path(__file__).parent / "model-written/everyday"
# One in so many sentences is taken. Laws and the dialogues repeat themselves.
CHINESE_TEXT = {"commonvoice": 1, "wikipedia": 1, "tatoeba": 1, "dialogue": 2, "laws": 4}
_LONGEST_CHINESE, _LONGEST_MONGOLIAN = 110, 260  # characters
_MOST_LATIN_SHARE = 0.15
_LEAST_WORD_COUNT = 3  # in the Chinese text, of a wordnet's word
_LEAST_WORD_LIKENESS = 0.4

_NUMBERING = re.compile(
    r"^(第[一二三四五六七八九十百千零]+[条章节编]\s*|[（(][一二三四五六七八九十]+[）)]|[一二三四五六七八九十]+、)"
)
# Brackets that hold Latin letters, or that hold nothing but marks after any label.
_FOREIGN_ASIDE = re.compile(r"[（(](?:(?=[^（）()]*?[A-Za-z]{2})[^（）()]*|(?:\w{1,6}：)?[\W_]{0,40})[）)]")
_ASIDE = re.compile(r"(?<!\s)\s*[（(].{0,200}[）)]")
_CODE = re.compile(r"[{}<>%&_\\|=]")


def simplified(text: str) -> str:
    """Return Chinese in simplified characters, which is all that the models are to write."""
    return in_characters_of("zh_Hans", text)


def latin_share(text: str) -> float:
    """Return the share of a text's characters that are Latin letters."""
    return sum(character.isascii() and character.isalpha() for character in text) / max(1, len(text))


def chinese_sentences(path: Path) -> list[str]:
    """Return a file's distinct sentences, without the numbers of articles and the foreign spellings of names."""
    sentences = []
    for line in read_lines(path):
        paragraph = _FOREIGN_ASIDE.sub("", _NUMBERING.sub("", simplified(line.strip())))
        sentences += [sentence.strip() for sentence in split_sentences(paragraph)]
    return [text for text in dict.fromkeys(sentences) if 1 < len(text) <= _LONGEST_CHINESE and latin_share(text) < 0.3]


def is_prose(pair: Pair) -> bool:
    """Tell whether a row of technical text is a plain phrase or sentence, and no command or bare label."""
    mongolian, chinese = pair
    is_plain = latin_share(mongolian) <= _MOST_LATIN_SHARE and not _CODE.search(mongolian + chinese)
    return is_plain and len(mongolian.split()) >= 4 and len(mongolian) <= _LONGEST_MONGOLIAN


def not_localised(pairs: Sequence[Pair], matcher: WordMatcher) -> list[Pair]:
    """Drop the rows whose sides name different things. Where MASSIVE has Darkhan, its Chinese may have Shanghai."""
    return [pair for pair, match in zip(pairs, matcher.match(pairs), strict=True) if not match.has_stray_noun]


def best_senses(pairs: Sequence[Pair], counts: Counter[str], matcher: WordMatcher) -> list[Pair]:
    """Keep the likest translation of each word of a noisy dictionary, if it is like enough and in use."""
    pairs = [pair for pair in pairs if counts[pair[1]] >= _LEAST_WORD_COUNT]
    best: dict[str, str] = {}
    for match, (mongolian, chinese) in sorted(zip(matcher.match(pairs), pairs, strict=True), reverse=True):
        if match.likeness >= _LEAST_WORD_LIKENESS:
            best.setdefault(mongolian, chinese)
    return sorted(best.items())


def write_corpora(corpora: Path, out: Path) -> None:
    """Write the chosen rows of each corpus under the same name, and print how many each has lost."""
    keep_freed_memory()
    matcher = WordMatcher(LABSE)

    def write(name: str, lines: Sequence[str], read: int) -> None:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        print(f"{name}: {len(lines):,} of {read:,} rows are kept")

    def read_pairs(name: str) -> list[Pair]:
        rows = (line.split("\t") for line in read_lines(corpora / name))
        return [(mongolian, simplified(chinese)) for mongolian, chinese in rows]

    def select(name: str, choose: Callable[[list[Pair]], list[Pair]]) -> None:
        pairs = read_pairs(name)
        write(name, ["\t".join(pair) for pair in choose(pairs)], len(pairs))

    counts: Counter[str] = Counter()
    for name, step in CHINESE_TEXT.items():
        sentences = chinese_sentences(corpora / "chinese" / f"{name}.txt")
        counts.update(word for sentence in sentences for word in shared_jieba().cut(sentence))
        write(f"chinese/{name}.txt", sentences[::step], len(sentences))

    commands = read_pairs("massive/train.tsv")
    faithful = not_localised(commands, matcher)
    write("massive/train.tsv", ["\t".join(pair) for pair in faithful], len(commands))
    # The general model can translate the Mongolian of a localised row anew, with the names that it really has.
    write("massive/localised.txt", [row[0] for row in sorted(set(commands) - set(faithful))], len(commands))
    for name in ("prose/freebsd", "software/android", "software/django", "software/sakai", "software/devtools"):
        select(f"{name}.tsv", lambda pairs: list(filter(is_prose, pairs)))
    for name in ("wordnet", "basic"):
        select(f"lexicon/{name}.tsv", lambda pairs: best_senses(pairs, counts, matcher))
    for name in ("wikidata", "names", "terms"):
        select(f"lexicon/{name}.tsv", lambda pairs: [(_ASIDE.sub("", mn), _ASIDE.sub("", zh)) for mn, zh in pairs])


def choose_corpora(corpora: Path, run: Path) -> Path:
    """Write the rows that are worth training on, as the stage corpora/ of a run folder, and return that stage."""
    patterns = ("massive/train.tsv", "prose/*.tsv", "software/*.tsv", "lexicon/*.tsv", "chinese/*.txt")
    files, out = [path for pattern in patterns for path in sorted(corpora.glob(pattern))], run / "corpora"
    run_stage(out, ["choose-corpora", LABSE], files, lambda: in_child_process(write_corpora, corpora, out))
    return out
