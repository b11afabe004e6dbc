"""Writes the list by which look-alike spellings are read. Run python -m packaged_models.known_spellings.

The list has the converter's own spellings of the words that the general model was trained on, where they lead back to
those words. Run it again after changing the converter's networks or its lists.
"""

import itertools
import json
import re
from collections import Counter

from fairseq_xlm_mnzh.conversion.converter import Converter
from fairseq_xlm_mnzh.conversion.spelling import speller
from fairseq_xlm_mnzh.storage.locations import GENERAL_NAME, PACKAGED
from fairseq_xlm_mnzh.text.conversion.common_words import shipped_lists
from fairseq_xlm_mnzh.text.conversion.cyrillic_endings import skeleton
from fairseq_xlm_mnzh.text.conversion.letters import INTO_CYRILLIC, as_read, is_spelling, transliterated
from fairseq_xlm_mnzh.text.conversion.look_alikes import KNOWN_SPELLINGS

_WORDS = PACKAGED[GENERAL_NAME] / "words.mn.json"
_COUNT_OF_LISTED = 10  # at least
_HEADER = "# Each line has a count, and the stems that have it. packaged_models/known_spellings.py writes this file."


def main() -> None:
    """Write the list."""
    entries = json.loads(_WORDS.read_text(encoding="utf-8"))["words"]
    words = {word: count for word, (_, count) in entries.items() if re.fullmatch("[а-яөүё]{1,30}", word)}
    spellings = [transliterated(own) for own in Converter().convert(words, "mn_Mong")]
    back = speller(INTO_CYRILLIC)(filter(None, map(as_read, spellings)))
    counts: Counter[str] = Counter()
    listed = set(shipped_lists()[0].spellings())
    for (word, count), spelling in zip(words.items(), spellings, strict=True):
        stem = re.split("[- ]", spelling)[0]
        if is_spelling(stem) and (stem in listed or skeleton(back[as_read(spelling)].text.lower()) == skeleton(word)):
            counts[stem] += count
    counts |= Counter(dict.fromkeys(listed, _COUNT_OF_LISTED))
    rounded = sorted((-int(float(f"{count:.1g}")), stem) for stem, count in counts.items())
    groups = itertools.groupby(rounded, key=lambda entry: -entry[0])
    lines = [" ".join([str(count), *(stem for _, stem in own)]) for count, own in groups]
    KNOWN_SPELLINGS.write_text("\n".join([_HEADER, *lines, ""]), encoding="utf-8")


if __name__ == "__main__":
    main()
