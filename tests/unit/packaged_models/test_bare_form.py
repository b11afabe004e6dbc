"""The form in which the small model ends its training. The sentences are model-written."""

from packaged_models.bare_form import write_bare_form

ROWS = {
    "Би Дарханд очсон.\t我去了达尔汗。": "би Дарханд очсон\t我去了达尔汗",
    "Дарханд бороо орсон уу?!\t达尔汗下雨了吗？！": "Дарханд бороо орсон уу\t达尔汗下雨了吗",
    "Тийм. Би ирнэ.\t是的。我会来。": "тийм. Би ирнэ\t是的。我会来",
    "АНУ том.\tWindows很大": "АНУ том\tWindows很大",
    "Bluetooth асаах\t“打开蓝牙。”": "Bluetooth асаах\t“打开蓝牙。”",
}


def test_stops_and_opening_capitals_go_and_those_of_names_stay(tmp_path):
    pairs = tmp_path / "mine/pairs.tsv"
    pairs.parent.mkdir()
    pairs.write_text("\n".join(ROWS), encoding="utf-8")
    write_bare_form([pairs], tmp_path / "bare")
    assert (tmp_path / "bare/mine/pairs.tsv").read_text(encoding="utf-8").splitlines() == list(ROWS.values())
