"""Long runs of one thing. In quadratic time, each of these would take minutes."""

import random
import unicodedata

from fairseq_xlm_mnzh.formats.references import read_versions
from fairseq_xlm_mnzh.text.normalising.keys import text_key
from fairseq_xlm_mnzh.text.normalising.normalize import normalize


def test_a_word_of_endless_final_vowels_gets_its_key():
    for connector in "\u202f\u180e":
        word = f"ᠠ{connector}" * 15_000
        assert text_key(f"{word} ᠥᠬᠡᠶ", "mn") == text_key(f"{word} ᠦᠭᠡᠢ", "mn") != text_key(f"{word} ᠨᠣᠮ", "mn")


def test_a_heap_of_accents_is_ordered_as_nfc_orders_it():
    assert normalize("x" + "\u0301\u0316" * 250_000, "en") == "x" + "\u0316" * 250_000 + "\u0301" * 250_000
    rng = random.Random(0)
    for _ in range(2000):
        text = rng.choice("aeиёǖ") + "".join(chr(rng.randrange(0x300, 0x370)) for _ in range(5))
        assert normalize(text, "en") == unicodedata.normalize("NFC", text)


def test_comments_and_sections_that_never_close(tmp_path):
    sections, digits = "<![CDATA[" * 100_000, "&#" + "1" * 5000 + ";"
    content = f"<refset><!-- <seg>零</seg> -->{'<!--' * 200_000}<seg>{digits}一{sections}</seg></refset>"
    (tmp_path / "a.xml").write_text(content, encoding="utf-8")
    assert read_versions(str(tmp_path / "a.xml")) == [[f"{digits}一{sections}"]]
