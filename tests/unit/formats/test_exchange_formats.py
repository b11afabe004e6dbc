"""TMX, XLIFF, PO and <seg> files as translation tools and evaluation campaigns write them."""

from xml.sax.saxutils import escape

import pytest

from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.formats.references import read_matched_versions, read_versions
from fairseq_xlm_mnzh.formats.sources import ReadingOptions, monolingual_source, parallel_source

ONE, TWO, THREE = ["нэг", "一"], ["хоёр", "二"], ["гурав", "三"]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="a"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return str(tmp_path / name)

    return save


def read(argument, languages=("mn", "zh")):
    source = parallel_source(argument, ReadingOptions(languages))
    return [entry.texts for entry in source.entries], source.notes


def segs(**texts):
    """Each name ends with its segment's id."""
    return "".join(f'<seg id="{name[1:]}">{text}</seg>\n' for name, text in texts.items())


def wmt(*documents):
    return "<dataset>" + "".join(f'<doc id="{n}">{one}</doc>' for n, one in enumerate(documents)) + "</dataset>"


def test_segments_are_paired_by_id(saved):
    source, reference = segs(s1="нэг", s2="хоёр", s3="гурав"), segs(s3="三", s1="一")
    sides = f'<ref lang="zh">{reference}</ref><supplemental>{segs(s2="注")}</supplemental><src lang="mn">{source}</src>'
    assert read(saved(wmt(sides))) == ([ONE, ["хоёр", ""], THREE], {"supplemental segments, not read": 1})
    with pytest.raises(UserError, match="line 5: this sentence lacks translation 1"):
        read_versions(saved(wmt(sides)))
    first = saved(f'<srcset><doc docid="d">{source}</doc></srcset>', "src")
    second = saved(f'<refset><doc docid="d">{segs(s3="三", s1="一", s4="四")}</doc></refset>', "ref")
    rows, notes = read(f"mn={first},zh={second}")
    assert (rows, notes.total()) == ([ONE, THREE], 2)


def test_each_translator_keeps_to_one_reference(saved):
    def document(*translations):
        references = "".join(f'<ref lang="zh" translator="{who}">{segs(s1=text)}</ref>' for who, text in translations)
        return f'<src lang="mn">{segs(s1="нэг")}</src>{references}'

    assert read_versions(saved(wmt(document("A甲", "B乙"), document("B丁", "A丙")))) == [["甲", "丙"], ["乙", "丁"]]
    assert read_versions(saved(wmt(document("A甲"), document("B乙")))) == [["甲", "乙"]]


def test_documents_and_segments_without_distinct_ids_go_by_place(saved):
    first = saved("<srcset><doc><seg>нэг</seg></doc><doc><seg id=1>хоёр</seg><seg id=1>гурав</seg></doc></srcset>", "s")
    second = saved("<refset><doc><seg>一</seg></doc><doc><seg id=1>二</seg><seg id=1>三</seg></doc></refset>", "r")
    assert read(f"mn={first},zh={second}") == ([ONE, TWO, THREE], {})


def test_translations_are_matched_to_references_by_id(saved):
    reference = saved(f"<refset>{segs(s1='一', s2='二')}</refset>", "ref")
    output = saved(f"<tstset>{segs(s2='贰', s1='壹')}</tstset>", "hyp")
    assert read_matched_versions([reference, output])[output] == [["壹", "贰"]]
    with pytest.raises(UserError, match=r"ref, line 2: .*hyp has no <seg> with this id"):
        read_matched_versions([reference, saved(f"<tstset>{segs(s1='壹', s3='叁')}</tstset>", "hyp")])


def unit(source, target, attributes="", more=""):
    return f'<trans-unit id="1"><source>{source}</source>{more}<target {attributes}>{target}</target></trans-unit>'


def xliff_file(units, source="mn", target="zh", name="a"):
    return f'<file original="{name}" source-language="{source}" target-language="{target}"><body>{units}</body></file>'


def xliff(*files):
    return f'<xliff xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0">{"".join(files)}</xliff>'


def marked(*segments):
    return " ".join(f'<mrk mtype="seg" mid="{mid}">{text}</mrk>' for mid, text in segments)


def test_unfinished_targets_are_skipped_and_counted(saved):
    drafts = ['state="needs-translation"', 'state="new"', 'state-qualifier="fuzzy-match"', 'state="fuzzy-match"']
    units = "".join(unit("хоёр", "错", state) for state in drafts) + f'<group translate="no">{unit(*TWO)}</group>'
    units += unit(*ONE, 'state="translated"') + unit(*THREE, 'state="final" state-qualifier="fuzzy-match"')
    path = saved(xliff(xliff_file(units)))
    rows, notes = read(path)
    assert (rows, notes.total()) == ([ONE, THREE], 5)
    assert len(list(monolingual_source(f"mn={path}", ReadingOptions(["mn"])).entries)) == 7
    segments = "".join(
        f'<segment state="{state}"><source>{mn}</source><target>{zh}</target></segment>'
        for state, (mn, zh) in (("initial", TWO), ("final", ONE))
    )
    assert read(saved(f'<xliff><file><unit id="1">{segments}</unit></file></xliff>'))[0] == [ONE]


def test_trados_segments_are_paired_without_drafts_and_deletions(saved):
    source = f"<seg-source><g>{marked((1, 'нэг'), (2, 'хоёр'), (3, 'гурав<x id=%s/>'))}</g></seg-source>" % '"7"'
    levels = '<sdl:seg-defs><sdl:seg id="1" conf="Translated"/><sdl:seg id="2" conf="Draft"/></sdl:seg-defs>'
    changed = '<mrk mtype="x-sdl-deleted">错</mrk><mrk mtype="x-sdl-added">一</mrk>'
    target = marked((3, '三<x id="7"/>'), (2, "错"), (1, changed))
    header = '<header><sdl:tag-defs><sdl:tag id="7"><sdl:ph>{0}</sdl:ph></sdl:tag></sdl:tag-defs></header><body>'
    rows, notes = read(saved(xliff(xliff_file(unit("бүгд", target, more=source + levels)).replace("<body>", header))))
    assert (rows, list(notes.values())) == ([ONE, ["гурав{0}", "三{0}"]], [1, 1])


def test_equal_ids_in_two_files_stay_apart(saved):
    def catalogue(language, *files):
        return saved(xliff(*(xliff_file(unit("Open", text), "en", language, name) for name, text in files)), language)

    mongolian, chinese = (
        catalogue("mn", ("a", "Нээх"), ("b", "Нээлттэй")),
        catalogue("zh", ("b", "开放"), ("a", "打开")),
    )
    assert read(f"mn={mongolian},zh={chinese}") == ([["Нээх", "打开"], ["Нээлттэй", "开放"]], {})


def tmx(*units):
    variants = ("".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in one) for one in units)
    return "<tmx><body>" + "".join(f"<tu>{one}</tu>" for one in variants) + "</body></tmx>"


def test_the_tags_of_a_language_are_one_column(saved):
    tags = [("mn", "zh-CN"), ("mn-MN", "zh"), ("MN_Cyrl", "zh-Hans-HK")]
    rows = [ONE, TWO, THREE]
    assert read(saved(tmx(*map(zip, tags, rows))))[0] == rows
    files = xliff_file(unit(*ONE)), xliff_file(unit(*TWO), "mn-MN"), xliff_file(unit(*THREE[::-1]), "zh-CN", "mn")
    assert read(saved(xliff(*files)))[0] == rows
    english = tmx([("en-GB", "colour"), ("en-US", "color"), ("zh", "色")])
    assert read(saved(english), ["en_US", "zh"])[0] == [["color", "色"]]


def code(name, native):
    return f"<{name}>{escape(native)}</{name}>"


RTF_BOLD, RTF_LINE = "{\\b ", "\\line "
INLINE = {
    f"нэг {code('bpt', RTF_BOLD)}хо{code('ept', '}')}ёр": "нэг хоёр",
    f"{code('bpt', '<b>')}нэг{code('ept', '</b>')}{code('ph', '<br/>')}хоёр": "нэг хоёр",
    f"нэг.{code('ph', RTF_LINE)}хо{code('ph', RTF_BOLD)}ёр{code('ph', '}')}": "нэг. хоёр",
    f"нэг{code('ept', '</li>')}{code('bpt', '<li>')}хоёр{code('ph', '<img src=a>')}.": "нэг хоёр.",
    f"{code('ph', '%1$s')}-д {code('ph', '{0}')} {code('ph', '{}')} {code('ph', '<file>')}": "%1$s-д {0} {} <file>",
    "нэг <bpt>&lt;a title=<sub>тайлбар</sub>&gt;</bpt><hi>хоёр</hi><!-- x -->": "нэг хоёр",
    'нэг<x ctype="lb"/>хоёр<x id="1"/>гурав <x equiv-text="{{ name }}"/>': "нэг хоёр гурав {{ name }}",
    'нэг<cp hex="000B"/>хоёр <ph dataRef="d1"/> <pc dataRefStart="d2">гу</pc>рав': "нэг хоёр %s гурав",
    'нэг<ph dataRef="d2"/>хоёр <ph disp="{n}"/>': "нэгхоёр {n}",
}


@pytest.mark.parametrize("given", INLINE)
def test_formatting_goes_placeholders_stay_and_words_stay_apart(saved, given):
    data = '<originalData><data id="d1">%s</data><data id="d2">&lt;b&gt;</data></originalData>'
    segment = f"<segment><source>{given}</source><target>一</target></segment>"
    assert read(saved(f"<xliff><file><unit>{data}{segment}</unit></file></xliff>"))[0] == [[INLINE[given], "一"]]
    if "dataRef" not in given:
        assert read(saved(tmx([("mn", given), ("zh", "一")])))[0] == [[INLINE[given], "一"]]


def plural(singular, several, *forms):
    return f'msgid "{singular}"\nmsgid_plural "{several}"\n' + "".join(
        f'msgstr[{number}] "{form}"\n' for number, form in enumerate(forms)
    )


@pytest.mark.parametrize("chinese", [["%d 个文件"], ["%d 个文件", ""], ["%d 个文件"] * 2])
def test_a_plural_is_paired_with_a_plural(saved, chinese):
    mongolian, expected = ["нэг файл", "%d файл"], [["%d файл", "%d 个文件"]]
    assert read(saved(plural(*mongolian, *chinese)))[0] == expected
    assert read(saved(plural(chinese[0], chinese[0], *mongolian)))[0] == expected
    first, second = saved(plural("a", "%d", *mongolian), "mn"), saved(plural("a", "%d", *chinese), "zh")
    assert read(f"mn={first},zh={second}")[0] == expected


def test_a_singular_is_read_where_both_languages_have_one(saved):
    path = saved(plural("a file", "%d files", "нэг файл", "%d файл"))
    assert read(path, ["mn", "en"])[0] == [["нэг файл", "a file"], ["%d файл", "%d files"]]
