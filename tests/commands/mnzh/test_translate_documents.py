"""mnzh translate on whole documents, with the shipped model. The sentences are model-written."""

import docx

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
    assert "--format text" in refusal("mnzh", "translate", given, "--json")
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
