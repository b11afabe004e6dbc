"""The language tags of TMX, which XLIFF shares."""

from exchange_files import ONE, THREE, TWO, read, tmx, unit, xliff, xliff_file


def test_the_tags_of_a_language_are_one_column(saved):
    tags = [("mn", "zh-CN"), ("mn-MN", "zh"), ("MN_Cyrl", "zh-Hans-HK")]
    rows = [ONE, TWO, THREE]
    assert read(saved(tmx(*map(zip, tags, rows))))[0] == rows
    files = xliff_file(unit(*ONE)), xliff_file(unit(*TWO), "mn-MN"), xliff_file(unit(*THREE[::-1]), "zh-CN", "mn")
    assert read(saved(xliff(*files)))[0] == rows
    english = tmx([("en-GB", "colour"), ("en-US", "color"), ("zh", "色")])
    assert read(saved(english), ["en_US", "zh"])[0] == [["color", "色"]]
