"""The <seg> files of evaluation campaigns."""

import pytest

from exchange_files import ONE, THREE, TWO, read, versions_in
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.formats.references import read_matched_versions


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
        versions_in(saved(wmt(sides)))
    first = saved(f'<srcset><doc docid="d">{source}</doc></srcset>', "src")
    second = saved(f'<refset><doc docid="d">{segs(s3="三", s1="一", s4="四")}</doc></refset>', "ref")
    rows, notes = read(f"mn={first},zh={second}")
    assert (rows, notes.total()) == ([ONE, THREE], 2)


def test_each_translator_keeps_to_one_reference(saved):
    def document(*translations):
        references = "".join(f'<ref lang="zh" translator="{who}">{segs(s1=text)}</ref>' for who, text in translations)
        return f'<src lang="mn">{segs(s1="нэг")}</src>{references}'

    assert versions_in(saved(wmt(document("A甲", "B乙"), document("B丁", "A丙")))) == [["甲", "丙"], ["乙", "丁"]]
    assert versions_in(saved(wmt(document("A甲"), document("B乙")))) == [["甲", "乙"]]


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


def test_comments_and_sections_that_never_close(tmp_path):
    sections, digits = "<![CDATA[" * 100_000, "&#" + "1" * 5000 + ";"
    content = f"<refset><!-- <seg>零</seg> -->{'<!--' * 200_000}<seg>{digits}一{sections}</seg></refset>"
    (tmp_path / "a.xml").write_text(content, encoding="utf-8")
    assert versions_in(str(tmp_path / "a.xml")) == [[f"{digits}一{sections}"]]
