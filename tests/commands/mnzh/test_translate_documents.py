"""mnzh translate on whole documents, with the shipped model. The sentences are model-written."""

import re

import docx
import pytest

import toy
from fairseq_xlm_mnzh import Translator
from running import refusal, run

NEWS = "Эрдэмтэд говийн элсэн манхнаас цэрдийн галавын үлэг гүрвэлийн чулуужсан яс олжээ."


def test_a_word_file_comes_back_as_one_with_a_report(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("Гал тогооны ")
    paragraph.add_run("гэрлийг").bold = True
    paragraph.add_run(" унтраа.")
    for text in ("Хавсралт 7", "这一段已经是中文。", NEWS, "2026-01-05"):
        document.add_paragraph(text)
    document.save(given := tmp_path / "a.docx")
    memory = toy.write_pairs(tmp_path / "memory.tsv", [("Хавсралт 1", "附件1")])
    said = run("mnzh", "translate", given, "--tm", memory, "--out", tmp_path / "b.docx").stderr
    first, remembered, finished, _, date = docx.Document(tmp_path / "b.docx").paragraphs
    assert "厨房" in first.text and [run.text for run in first.runs if run.bold] == ["灯"]
    assert (remembered.text, finished.text, date.text) == ("附件7", "这一段已经是中文。", "2026-01-05")
    assert (
        "3 passages from mn to zh, 1 of them from the translation memory" in said
        and "not in mn, left as they are: 1" in said
    )
    assert "a.docx, paragraph 4: This translation is doubtful" in said and said.endswith(
        "1 of 3 passages are doubtful.\n"
    )

    report = Translator.load(tm=memory).translate_document(given, tmp_path / "c.docx")
    assert (report.passages, [doubt.place for doubt in report.doubts]) == (3, ["paragraph 4"])
    assert (tmp_path / "c.docx").read_bytes() == (tmp_path / "b.docx").read_bytes()

    assert "cannot be printed" in refusal("mnzh", "translate", given)
    assert "Leave them out." in refusal("mnzh", "translate", given, "--json", "--out", tmp_path / "d.docx")
    assert "would be a docx file" in refusal("mnzh", "translate", given, "--out", tmp_path / "b.txt")
    assert "traditional script" in refusal("mnzh", "translate", given, "--vertical", "--out", tmp_path / "d.docx")
    assert not (tmp_path / "d.docx").exists()


def test_a_format_can_be_named_for_a_pipe_or_turned_off(tmp_path):
    page = "<pre>\nхөгжим тоглуул\n</pre><p>хөгжим тоглуул</p>\n"
    assert run("mnzh", "translate", "--format", "html", stdin=page).stdout == page.replace(
        "<p>хөгжим тоглуул", "<p>播放音乐"
    )
    (tmp_path / "a.html").write_text(page)
    assert run("mnzh", "translate", tmp_path / "a.html", "--format", "text").stdout.count("播放音乐") == 2


def test_a_real_model_keeps_the_headings_the_numbers_and_the_menu_of_a_page(tmp_path):
    page = (
        "<h1>Цаг агаар</h1><h2>Хөгжим тоглуул</h2><nav><a href=a>Мэдээ</a> <a href=b>Ном</a></nav>\n"
        "<p>Бид 10<sup>6</sup> тонн нүүрсийг <del>500</del><ins>400</ins> төгрөгөөр авсан.<!-- ноорог --></p>"
    )
    done = run("mnzh", "translate", "--format", "html", stdin=page)
    assert re.fullmatch(
        "<h1>天气</h1><h2>播放音乐</h2><nav><a href=a>.+</a> <a href=b>.+</a></nav>", done.stdout.split("\n")[0]
    )
    assert "10<sup>6</sup>" in done.stdout and "<del>500</del><ins>400</ins>" in done.stdout
    assert "left as they are: 1\n    line 2: ноорог\n" in done.stderr


def test_a_document_is_converted_as_one(tmp_path):
    page = '<meta charset=windows-1251><script>a = "ном"</script><p><img src="ном.png"><b>Н</b>ом 10<sup>6</sup>'
    (tmp_path / "a.html").write_bytes(page.encode("cp1251"))
    done = run("mnzh", "convert", tmp_path / "a.html", "--to", "mn_Mong")
    assert done.stdout == page.replace("windows-1251", '"utf-8"').replace("<b>Н</b>ом", "<b>ᠨᠣᠮ</b>")
    assert "pieces of code" in done.stderr and "warning" not in done.stderr

    document = docx.Document()
    document.add_paragraph("医院")
    document.save(tmp_path / "a.docx")
    run("mnzh", "convert", tmp_path / "a.docx", "--to", "zh_Hant", "--out", tmp_path / "b.docx")
    assert docx.Document(tmp_path / "b.docx").paragraphs[0].text == "醫院"


@pytest.mark.parametrize("command", [["translate"], ["convert", "--to", "zh_Hant"]])
def test_each_refusal_has_a_remedy_that_works(tmp_path, command):
    text = tmp_path / "a.txt"
    for word in ("医院", "谢谢"):
        text.write_bytes(word.encode("gb18030"))
        assert "a.txt, line 1" in (said := refusal("mnzh", *command, text)) and "--encoding, such as gb18030" in said
    assert run("mnzh", *command, text, "--encoding", "gb18030").stdout.lower().startswith(("謝謝", "баярлалаа"))
    assert "o.txt" in refusal("mnzh", *command, text, "--out", tmp_path / "o.docx")
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.4")
    assert "--format" not in refusal("mnzh", *command, tmp_path / "a.pdf")
    (tmp_path / "a.csv").write_text("谢谢\n")
    assert "--format text" in refusal("mnzh", *command, tmp_path / "a.csv")
    assert run("mnzh", *command, tmp_path / "a.csv", "--format", "text").stdout.count("\n") == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "a.pdf", "a.txt"]
