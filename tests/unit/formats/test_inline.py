"""The inline codes of TMX and XLIFF."""

from xml.sax.saxutils import escape

import pytest

from exchange_files import read, tmx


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
