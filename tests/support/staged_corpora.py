"""Untidy rows, and staged corpora made of lines of text."""

import toy
from fairseq_xlm_mnzh.corpus.cleaning import Cleaner
from fairseq_xlm_mnzh.corpus.staged_corpus import TRAIN, StagedCorpus
from fairseq_xlm_mnzh.formats.sources import ReadingOptions, monolingual_source, parallel_source
from untidy import script

OPTIONS = ReadingOptions(["mn", "zh"])
DIRTY = {
    "ном\t书": "",
    "хоосон\t": "empty",
    "\u200b\t空": "empty",
    "Wi-Fi\twi-fi": "untranslated",
    "蒙古\t蒙古国": "wrong-script",
    "Open the file\t打开文件": "wrong-script",
    "ном\tbook": "wrong-script",
    "тийм\t" + "是的没错" * 5: "proportion",
    "Америкийн Нэгдсэн Улс\t美国": "",
    "Google Drive-д хадгал\t保存到 Google Drive": "",
    "нэг мөр": "too few columns",
    " Hом\t書": "duplicate",
    "ном\t书本": "",
    script("ügei nom_un\t没有"): "",
    script("öhey nom^u¹n\t没 有"): "duplicate",
    script("nom \ue315\ue27b\t书的"): "",
}


def staged(tmp_path, name, lines, split=TRAIN, language=None, **cleaning):
    path = toy.write_lines(tmp_path / name, lines)
    source = monolingual_source(f"{language}={path}", OPTIONS) if language else parallel_source(str(path), OPTIONS)
    return StagedCorpus(f"corpus-{name}", source, split, tmp_path, Cleaner(**cleaning))
