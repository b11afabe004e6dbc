"""Taking codes out of a sentence, and placing them in its translation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from fairseq_xlm_mnzh.text.form.codes import take_codes
from fairseq_xlm_mnzh.text.form.placing import TargetWord, with_codes


@pytest.mark.parametrize(
    "parted",
    [
        "1. |гэрлээ унтраа|",
        "- [x] |нэг|",
        "## |设置|",
        "（一）|打开灯|",
        "3、🎉|播放音乐。|👍🏽👨‍👩‍👧",
        '<a title="帮助 > 1"><b>|打开灯|</b></a>',
        "**|нэг хоёр|**",
        "[|нэг|](https://a.mn/b_(c))",
        *("|-25 хэм|", "|1.5 кг|", "|(011) 32-45-67|", "|Б. Болд|", "|э. е. ш.|", "|3*4 ба *.png|", "|1、2月|"),
        *('|<x id="1"/> ба <username>|', "|`<b>😀</b>`|"),
    ],
)
def test_what_belongs_to_the_whole_sentence_stays_outside_it(parted):
    front, text, back = parted.split("|")
    assert take_codes(front + text + back) == (front, text, [], back, ())


def test_codes_among_the_words_are_taken_out_with_their_places():
    marked = take_codes("<b>нэг <i>хоёр</i></b> гурав😀дөрөв</u> тав")
    (bold, emoji, unpaired), (italic,) = marked.codes, marked.codes[0].children
    assert marked.text == "нэг хоёр гурав дөрөв тав"
    assert [marked.text[code.start : code.end] for code in (bold, italic)] == ["нэг хоёр", "хоёр"]
    assert [(code.opening, code.start) for code in (emoji, unpaired)] == [("😀", 14), ("</u>", 20)]


def placed(source, order):
    """Translate a text of one letter a word by putting its words in `order`, with a certain alignment."""
    marked = take_codes(source)
    words = marked.text.split()
    translation = [TargetWord(" ", words[place]) for place in order]
    shares = np.eye(len(words))[list(order)].reshape(len(order), len(words))
    text = with_codes(translation, shares, marked.codes, lambda position: len(marked.text[:position].split()))
    return marked.front + text + marked.back


def test_codes_follow_their_words():
    assert placed("a <b>b <i>c</i></b> d <u>e</u> f", [5, 4, 3, 2, 1, 0]) == "f <u>e</u> d <b><i>c</i> b</b> a"
    assert placed("a b😀 c d", [1, 0, 3, 2]) == "b a😀 d c"
    assert placed("a</b> b <i>c", [0, 1, 2]) == "a</b> b <i>c"


TREES = st.recursive(
    st.sampled_from(["a", "b", "<br/>", "😀", "<u></u>"]),
    lambda inner: st.tuples(st.sampled_from("bi"), st.lists(inner, min_size=1, max_size=4)).map(
        lambda pair: f"<{pair[0]}>{' '.join(pair[1])}</{pair[0]}>"
    ),
    max_leaves=10,
)


@given(st.lists(TREES, min_size=1, max_size=4), st.randoms(use_true_random=False))
def test_markup_is_well_formed_and_whole_whatever_the_order_and_however_few_the_words(trees, rng):
    source = " ".join(["a", *trees])
    count = len(take_codes(source).text.split())
    translation = placed(source, rng.choices(range(count), k=rng.randrange(2 * count)))

    def shape(element):
        return element.tag, sorted(map(shape, element))

    assert shape(etree.fromstring(f"<p>{translation}</p>")) == shape(etree.fromstring(f"<p>{source}</p>"))
    assert translation.count("😀") == source.count("😀")
