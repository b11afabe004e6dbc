"""The plural forms of PO catalogues."""

import pytest

from exchange_files import read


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
