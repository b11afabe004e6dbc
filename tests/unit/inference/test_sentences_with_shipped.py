"""The pipeline loses nothing from a sentence, with the shipped model. All sentences here are model-written."""

import random
import re
import string

import pytest
from lxml import etree

import toy
from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.text.scripts import CYRILLIC, TRADITIONAL, has_script
from untidy import script

FRAMES = {
    "mn": ["{} руу мессеж илгээ", "надад {} хэрэгтэй байна.", "{}", "Маргааш {}-г нээх үү?", "үнэ нь {} байна"],
    "zh": ["把{}发给我", "我需要{}。", "{}", "明天打开{}吗？", "这个是{}，请告诉他"],
}
COMMANDS = ["гал тогооны гэрлийг унтраа", "маргааш цаг агаар ямар байх вэ", "хөгжим тоглуул", "дууг чангал"]
NEWS = [
    "Ерөнхий сайд өчигдөр парламентын чуулганд үг хэлэхдээ төсвийн алдагдлыг бууруулах бодлогоо танилцуулав.",
    "Эрдэмтэд говийн элсэн манхнаас цэрдийн галавын үлэг гүрвэлийн үл мэдэгдэх зүйлийн чулуужсан яс олжээ.",
    "考古学家在戈壁沙漠中发掘出一具白垩纪时期未知恐龙物种的完整骨骼化石。",
]


@pytest.fixture(scope="module")
def shipped():
    return Translator.load()


def values(rng, language):
    """Return a generated value of each kind."""
    number, word = rng.randint(13, 989), "".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 8)))
    native = rng.choice({"mn": ["тайлан", "Баян-Өлгий_аймаг", "төсөв2"], "zh": ["报告", "合同", "预算"]}[language])
    return [
        f"{rng.choice('-−+')}{number}",
        f"{rng.choice('$€¥')}{number}.{rng.randint(10, 99)}",
        f"{number * 1001:,}{rng.choice(['₮', '℃', 'm²', '%', '‰'])}",
        f"{number} 250 000",
        f"{number}~{number + 5}",
        rng.choice([f"+976 9911 0{number:03}", f"(011) 32-45-{number % 90 + 10}"]),
        f"https://{word}.org/wiki/{native}?q={number}&b=c",
        f"{word}.mn/n/{number}abc",
        f"{word}@example.org",
        f"{native}.{rng.choice(['docx', 'pdf'])}",
        rng.choice([f"/usr/{word}/bin", f"C:\\{word}\\{native}.txt"]),
        rng.choice([f"{{{{ {word} }}}}", f"%({word})s", "%1$s", f"${{{word}}}", f"`{word} -{number}, x`"]),
        f"{word.title()} {rng.choice(['Word', 'Smith', 'PRO'])}",
        rng.choice(["😀", "👍🏽", "🇲🇳", "❤️", "👨‍👩‍👧"]),
    ]


@pytest.mark.parametrize("language", FRAMES)
def test_every_kind_of_protected_content_arrives_once(shipped, language):
    rng = random.Random(0)
    cases = [(frame.format(value), value) for frame in FRAMES[language] * 2 for value in values(rng, language)]
    translations = shipped.translate([text for text, _ in cases], language, beam=2)
    assert [(case, text) for case, text in zip(cases, translations, strict=True) if text.count(case[1]) != 1] == []


def test_markup_is_always_well_formed(shipped):
    rng, lines = random.Random(0), []
    for words in [command.split() for command in COMMANDS] * 5 + [list("请把厨房的灯关掉。明天天气怎么样？")] * 20:
        gap, words = " " if len(words[0]) > 1 else "", list(words)
        for opening in rng.sample(["<b>", "<i>", '<a title="帮助">', "<note>"], 3):
            start = rng.randrange(len(words))
            end = rng.randint(start + 1, len(words))
            words[start:end] = [f"{opening}{gap.join(words[start:end])}</{re.match('<([a-z]+)', opening)[1]}>"]
        lines.append(f"<p>{gap.join(words)} &amp; <br/>{rng.choice(COMMANDS if gap else ['谢谢'])}</p>")

    def shape(element):
        return element.tag, element.items(), sorted(map(shape, element))

    for line, translation in zip(lines, shipped.translate(lines, beam=2), strict=True):
        assert shape(etree.fromstring(translation)) == shape(etree.fromstring(line))


@pytest.mark.parametrize(
    ("text", "held"),
    [
        ("гал тогооны <b>гэрлийг</b> унтраа", ["灯"]),
        ("маргааш <b>өглөө</b> долоон цагт <b>сэрүүлэг</b> тавь", ["早上", "闹钟"]),
        ("今天<b>天气</b>怎么样？", ["цаг агаар"]),
        ("打电话给<b>John Smith</b>吧", ["John Smith"]),
    ],
)
def test_tags_go_around_the_words_that_they_held(shipped, text, held):
    assert re.findall("<b>(.*?)</b>", shipped.translate(text)) == held


def test_form_does_not_change_the_words(shipped):
    forms = [
        (str.upper, "{}"),
        (str.title, "{}"),
        (lambda text: f"{text.capitalize()}.", "{}。"),
        ("«{}!»".format, "“{}！”"),
        ("<p>{}</p>".format, "<p>{}</p>"),
        ("12. {} 😀".format, "12. {} 😀"),
    ]
    plain = shipped.translate(COMMANDS)
    for form, expected in forms:
        assert shipped.translate(map(form, COMMANDS)) == list(map(expected.format, plain))
    words, sentence, marked = shipped.translate(["播放音乐", "播放音乐。", "（一）🎉播放音乐？"])
    assert words.islower()
    assert (sentence, marked) == (f"{words.capitalize()}.", f"(1) 🎉{words.capitalize()}?")


def test_what_has_no_words_needs_no_model(shipped):
    lines = ["John Smith", "3.5万", "35 мянга.", "good morning to you"]
    found = shipped.translate_in_detail(lines)
    assert [one.text for one in found] == ["John Smith", "35,000", "3.5万。", lines[-1]]
    assert [one.confidence for one in found] == [1, 1, 1, 0]
    assert "left as it is" in found[-1].warning


def test_a_long_sentence_is_cut_at_its_clauses_or_warned_of(shipped):
    joined, run_together = shipped.translate_in_detail([", ".join(COMMANDS), " ".join(COMMANDS * 6)])
    assert joined.text.count("，") >= 2 and not joined.warning
    assert all(word in joined.text for word in ("厨房", "天气", "音乐"))
    assert "cut where it has no pause" in run_together.warning


def test_nonsense_has_a_low_score_a_low_confidence_and_a_reason(shipped):
    good, bad = shipped.translate_in_detail(COMMANDS), shipped.translate_in_detail(NEWS)
    assert max(one.score for one in bad) < min(one.score for one in good)
    assert max(one.confidence for one in bad) < 0.5 < min(one.confidence for one in good)
    assert not any(one.warning for one in good) and all("doubtful: " in one.warning for one in bad)
    assert not any(re.search(r"(.{2,})\1\1", one.text) for one in bad)
    assert "never saw цэрдийн" in shipped.translate_in_detail("цэрдийн галавын чулуужилт")[0].warning
    (unjudged,) = shipped.translate_in_detail(NEWS[0], confidence=False)
    assert (unjudged.text, unjudged.confidence, unjudged.warning) == (bad[0].text, None, "")


@pytest.mark.parametrize(
    "kept",
    [
        *("УБ99112233", "А-12", "1234 УБА", "10<sup>6</sup>", "500<sup>1</sup>", "<del>500</del><ins>400</ins>"),
        *("~~500~~400", "<del>500</del> <ins>400</ins>", "<b>1</b>00", "{count, number}"),
    ],
)
def test_codes_and_marked_numbers_arrive_as_typed(shipped, kept):
    texts = [frame.format(kept) for frames in FRAMES.values() for frame in frames if "-г" not in frame]
    assert [text for text in shipped.translate(texts, beam=2) if text.count(kept) != 1] == []


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        ("<h1>{}</h1><h2>{}</h2>", "<h1>{}</h1><h2>{}</h2>"),
        ("<pre>{}</pre><fieldset>{}</fieldset>", "<pre>{}</pre><fieldset>{}</fieldset>"),
        ('<a href="a">{}</a><a href="b">{}</a>', '<a href="a">{}</a><a href="b">{}</a>'),
        ("[{}](a) | [{}](b)", "[{}](a) | [{}](b)"),
        ("[{}] {}", "[{}] {}"),
        ("({}): {}", "（{}）： {}"),
        ("[00:00:02.000 --> 00:00:04.500] [{}] {}", "[00:00:02.000 --> 00:00:04.500] [{}] {}"),
        ("{{n, plural, one {{{}}} other {{{}}}}}", "{{n, plural, one {{{}}} other {{{}}}}}"),
    ],
)
def test_blocks_links_labels_and_branches_are_translated_apart(shipped, frame, expected):
    words = ["Цаг агаар", "Хөгжим тоглуул"]
    assert shipped.translate(frame.format(*words)) == expected.format(*shipped.translate(words))


def test_a_message_with_a_plural_stays_valid(shipped):
    translation = shipped.translate("Танд {n, plural, one {# зурвас} other {# зурвас}} байна.")
    assert re.fullmatch(r"\{n, plural, one \{[^{}#]*#[^{}#]*\} other \{[^{}#]*#[^{}#]*\}\}", translation)


def test_brackets_match_and_numbering_is_the_targets(shipped):
    aside, label, items, reference = shipped.translate(
        ["Би (маргааш) ирнэ.", "【通知】明天放假。", "要求：（一）打开灯；（二）播放音乐。", "请看第（三）项。"]
    )
    assert "（明天）" in aside and "(3)" in reference
    assert re.fullmatch(r"\[\w+\] [\w ]+\.", label)
    assert re.fullmatch(r"[\w ]+: \(1\) [\w ]+; \(2\) [\w ]+\.", items)


def test_a_soft_hyphen_or_a_no_break_space_changes_nothing(shipped):
    typed = ["Micro\xadsoft-д хөг\xadжим тог&shy;луул", "гучин\xa0таван мян\xadган хүн", script("moŋgol\xa0un nom")]
    plain = ["Microsoft-д хөгжим тоглуул", "гучин таван мянган хүн", script("moŋgol un nom")]
    assert shipped.translate(typed) == shipped.translate(plain)


def test_the_memory_answers_a_source_with_markup_and_gets_its_tags(tmp_path):
    entries = [("Гэрлээ битгий унтраа.", "别关灯。"), ("Багш (Болд) ирсэн.", "老师（宝力德）来了。")]
    translator = Translator.load(tm=toy.write_pairs(tmp_path / "tm.tsv", entries))
    texts = ["Гэрлээ <b>битгий</b> унтраа.", "（一）别关<g1>灯</g1>。", "**Багш** (Болд) ирсэн."]
    found = translator.translate_in_detail(texts)
    assert [one.text for one in found[:2]] == ["<b>别</b>关灯。", "(1) <g1>Гэрлээ</g1> битгий унтраа."]
    assert (found[2].text.replace("**", ""), found[2].text.count("**")) == (entries[1][1], 2)
    assert all(one.is_remembered for one in found)


@pytest.mark.parametrize(
    ("steppe", "name"), [("тал нутаг", "Батболд"), (script("tal^a nutug"), script("batubolod"))], ids=["mn", "mn_Mong"]
)
def test_a_glossary_in_either_script_gives_one_script(tmp_path, steppe, name):
    glossary = toy.write_pairs(tmp_path / "terms.tsv", [(steppe, "草原"), (name, "巴特宝力德")])
    translator, texts = Translator.load(glossary=glossary), ["我们喜欢草原。", "巴特宝力德的书在哪里？"]
    cyrillic, traditional = (" ".join(translator.translate(texts, "zh", target)) for target in ("mn", "mn_Mong"))
    assert "тал нут" in cyrillic and "Батболдын" in cyrillic and not has_script(cyrillic, TRADITIONAL)
    assert script("tal^a nutug") in traditional and script("batubolod_un") in traditional
    assert not has_script(traditional, CYRILLIC)
    assert "巴特宝力德" in translator.translate(script("batubolod_un nom"))


def test_a_memory_in_the_other_script_gives_one_script(tmp_path):
    translator = Translator.load(tm=toy.write_pairs(tmp_path / "tm.tsv", [(script("minu nom᠃"), "我的书。")]))
    assert translator.translate("我的书。") == "Миний ном."
    assert translator.translate("我的书。", target="mn_Mong") == script("minu nom᠃")


def test_the_name_of_a_script_is_refused_with_its_code(shipped):
    with pytest.raises(UserError, match="Give mn_Mong"):
        shipped.translate("你好", target="traditional")
