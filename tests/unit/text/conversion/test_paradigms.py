"""The forms that the rules make from a headword in both scripts. The expected forms are model-written."""

import pytest

from fairseq_xlm_mnzh.text.conversion.paradigms import forms_of

FORMS = {
    ("ном", "nom"): "номын nom-un; номд nom-du; номоос nom-ača; номтой nom-tai; номоо nom-iyan; номууд nom-ud",
    ("гэр", "ger"): "гэрийн ger-ün; гэрт ger-tü; гэрээр ger-iyer; гэртээ ger-tü-ben",
    ("ажил", "ajil"): "ажлын ajil-un; ажилд ajil-du; ажилгүй ajil ügei",
    ("морь", "mori"): "морийг mori-yi; мориор mori-bar; морины morin-u",
    ("сан", "saN"): "сангийн saN-un; сангаас saN-ača",
    ("явах", "yabuhu"): "явна yabun_a; явсан yabugsan; явж yabuju; яваад yabugad; явахгүй yabuhu ügei",
    ("ирэх", "irehü"): "ирлээ irel_e; ирдэг iredeg; ирвэл irebel",
    ("авах", "abhu"): "авч abču; авна abun_a; авсныг abugsan-i",
}


@pytest.mark.parametrize("headword", FORMS)
def test_a_headword_has_these_forms(headword):
    expected = {tuple(form.strip().split(" ", 1)) for form in FORMS[headword].split(";")}
    assert expected <= {form[:2] for form in forms_of(*headword)}
