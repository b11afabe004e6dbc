"""XLIFF as translation tools write it."""

from exchange_files import ONE, THREE, TWO, read, unit, xliff, xliff_file
from fairseq_xlm_mnzh.formats.sources import ReadingOptions, monolingual_source


def marked(*segments):
    return " ".join(f'<mrk mtype="seg" mid="{mid}">{text}</mrk>' for mid, text in segments)


def test_unfinished_targets_are_skipped_and_counted(saved):
    drafts = ['state="needs-translation"', 'state="new"', 'state-qualifier="fuzzy-match"', 'state="fuzzy-match"']
    units = "".join(unit("хоёр", "错", state) for state in drafts) + f'<group translate="no">{unit(*TWO)}</group>'
    units += unit(*ONE, 'state="translated"') + unit(*THREE, 'state="final" state-qualifier="fuzzy-match"')
    path = saved(xliff(xliff_file(units)))
    rows, notes = read(path)
    assert (rows, notes.total()) == ([ONE, THREE], 5)
    assert len(list(monolingual_source(f"mn={path}", ReadingOptions(["mn"])).entries)) == 7
    segments = "".join(
        f'<segment state="{state}"><source>{mn}</source><target>{zh}</target></segment>'
        for state, (mn, zh) in (("initial", TWO), ("final", ONE))
    )
    assert read(saved(f'<xliff><file><unit id="1">{segments}</unit></file></xliff>'))[0] == [ONE]


def test_trados_segments_are_paired_without_drafts_and_deletions(saved):
    source = f"<seg-source><g>{marked((1, 'нэг'), (2, 'хоёр'), (3, 'гурав<x id=%s/>'))}</g></seg-source>" % '"7"'
    levels = '<sdl:seg-defs><sdl:seg id="1" conf="Translated"/><sdl:seg id="2" conf="Draft"/></sdl:seg-defs>'
    changed = '<mrk mtype="x-sdl-deleted">错</mrk><mrk mtype="x-sdl-added">一</mrk>'
    target = marked((3, '三<x id="7"/>'), (2, "错"), (1, changed))
    header = '<header><sdl:tag-defs><sdl:tag id="7"><sdl:ph>{0}</sdl:ph></sdl:tag></sdl:tag-defs></header><body>'
    rows, notes = read(saved(xliff(xliff_file(unit("бүгд", target, more=source + levels)).replace("<body>", header))))
    assert (rows, list(notes.values())) == ([ONE, ["гурав{0}", "三{0}"]], [1, 1])


def test_equal_ids_in_two_files_stay_apart(saved):
    def catalogue(language, *files):
        return saved(xliff(*(xliff_file(unit("Open", text), "en", language, name) for name, text in files)), language)

    mongolian, chinese = (
        catalogue("mn", ("a", "Нээх"), ("b", "Нээлттэй")),
        catalogue("zh", ("b", "开放"), ("a", "打开")),
    )
    assert read(f"mn={mongolian},zh={chinese}") == ([["Нээх", "打开"], ["Нээлттэй", "开放"]], {})
