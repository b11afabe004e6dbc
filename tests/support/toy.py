"""A made-up pair of languages: a word for each character, the opposite order, and a plural suffix."""

import random

CONNECTOR = "\u202f"
PLURAL_MN, PLURAL_ZH = CONNECTOR + "ᠨᠤ\u180bᠭᠤᠳ", "们"
WORDS_MN = [first + vowel + last for first in "ᠪᠮᠰᠲ" for vowel, last in ("ᠠᠷ", "ᠡᠯ", "ᠣᠨ", ("ᠢᠭ", "\u180eᠠ"))]
WORDS_ZH = "山水火木金土日月人马牛羊风雨天地"
WORDS_EN = [a + b for a in ("ka", "lo", "mi", "tu") for b in ("b", "d", "g", "p")]


def _inflected(word, suffix, is_plural):
    return word + suffix if is_plural else word


def sentences(count, seed):
    """Distinct rows of (Mongolian, Chinese, English). Words are independent, so one side alone predicts nothing."""
    rng = random.Random(seed)
    rows = {}
    while len(rows) < count:
        words = [(word, rng.random() < 0.2) for word in rng.sample(range(len(WORDS_MN)), rng.randint(3, 5))]
        mongolian = " ".join(_inflected(WORDS_MN[word], PLURAL_MN, plural) for word, plural in words)
        chinese = "".join(_inflected(WORDS_ZH[word], PLURAL_ZH, plural) for word, plural in reversed(words))
        english = " ".join(_inflected(WORDS_EN[word], "s", plural) for word, plural in words)
        rows[mongolian] = (mongolian, chinese, english)
    return list(rows.values())


def write_lines(path, lines):
    path.write_bytes("".join(f"{line}\n" for line in lines).encode())
    return path


def write_pairs(path, rows, columns=2):
    return write_lines(path, ("\t".join(row[:columns]) for row in rows))


ANCHORS = "+=#*~|"
TOPICS_MN = [[first + vowel + last for last in "лмн"] for first, vowel in zip("бгдзст", "аэиоуө", strict=True)]
TOPICS_ZH = ["山水火", "木金土", "日月人", "马牛羊", "风雨天", "地云花"]


def topical_sentences(count, seed):
    """Rows of a few clauses. Each has the three words of a topic, in opposite orders, and at times the topic's sign,
    which is all that the languages share."""
    rng, rows = random.Random(seed), []
    for _ in range(count):
        topics = rng.sample(range(6), rng.choice([3, 4]))
        clauses = [(topic, ANCHORS[topic] if rng.random() < 0.8 else "") for topic in topics]
        mongolian = " ".join(" ".join(TOPICS_MN[topic]) + sign for topic, sign in clauses)
        rows.append((mongolian, "".join(TOPICS_ZH[topic][::-1] + sign for topic, sign in clauses)))
    return list(dict.fromkeys(rows))


PEOPLE = {"аав": ("父", "他"), "ээж": ("母", "她")}  # each with its Chinese noun and pronoun
TOPIC_WORDS = dict(zip([word for topic in TOPICS_MN for word in topic], "".join(TOPICS_ZH), strict=True))


def stories(count, seed):
    """Rows of (Mongolian, Chinese, document id), in which a sentence about a person is followed by one with a pronoun.

    Mongolian has one pronoun and Chinese two, so only the sentence before decides. Some documents have two people.
    """
    rng, rows = random.Random(seed), []
    for number in range(count):
        for person in rng.choices(list(PEOPLE), k=rng.choice([1, 2])):
            for mongolian, chinese in zip((person, "тэр"), PEOPLE[person], strict=True):
                words = rng.choices(list(TOPIC_WORDS), k=rng.choice([3, 4]))
                translation = chinese + "".join(TOPIC_WORDS[word] for word in words)
                rows.append((" ".join([mongolian, *words]), translation, f"d{number}"))
    return rows
