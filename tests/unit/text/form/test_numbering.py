"""A list's numbering in the other language. The examples are model-written."""

import pytest

from fairseq_xlm_mnzh.text.form.codes import take_codes


@pytest.mark.parametrize(
    ("raw", "target", "front", "text"),
    [
        ("（一）打开灯", "mn", "(1) ", "打开灯"),
        ("二十三、一般规定", "mn", "23. ", "一般规定"),
        ("一、三个问题", "mn", "1. ", "三个问题"),
        ("1、2024年的工作", "mn", "1. ", "2024年的工作"),
        ("（１２）总则", "mn", "(12) ", "总则"),
        ("㈢总则", "mn", "(3) ", "总则"),
        ("贰、总则", "mn", "2. ", "总则"),
        ('<b title="（一）">一、总则</b>', "mn", '<b title="（一）">1. ', "总则"),
        ("<b>一、打开</b>灯", "mn", "1. ", "打开灯"),
        ("一、二月很冷", "mn", "", "一、二月很冷"),
        ("3、5、7号", "mn", "", "3、5、7号"),
        ("б) гэрэл", "zh", "b) ", "гэрэл"),
        ("(2) гэрэл", "zh", "(2) ", "гэрэл"),
        ("[00:01.20]打开灯", "mn", "[00:01.20]", "打开灯"),
        ("00:00:02,000 --> 00:00:04,500 гэрэл", "zh", "00:00:02,000 --> 00:00:04,500 ", "гэрэл"),
    ],
)
def test_a_marker_goes_in_front_in_the_targets_numbering(raw, target, front, text):
    assert take_codes(raw, target=target)[:2] == (front, text)
