"""Files of labelled sentences, or of labelled pairs of sentences in one language, as in XNLI."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import UserError
from ..text.languages import subtags
from ..text.scripts import main_script, scripts_of
from . import headers
from .columns import SKIP
from .entries import SAMPLE_ROWS, Entry
from .file_types import read_tables
from .sources import ReadingOptions, Source, file_entries, with_side_files

_SENTENCE_COLUMNS = (("sentence1", "premise", "text_a"), ("sentence2", "hypothesis", "hypo", "text_b"))
_LANGUAGE_COLUMNS = ("language", "lang", "locale")


def labelled_sources(argument: str, options: ReadingOptions) -> list[Source]:
    """Read LANG=FILE or COLUMNS=FILE, such as label,zh,zh=FILE. There is a source for each column of sentences."""
    prefix, _, name = argument.partition("=")
    columns, path = prefix.split(","), Path(name).expanduser()
    named = set(columns) - {SKIP, headers.LABEL}
    if not name or len(named) != 1 or not named <= set(options.languages):
        raise UserError(
            f"{argument}: name the one language of a labelled file, as in {options.languages[0]}=FILE, "
            f"or its columns, as in {headers.LABEL},{SKIP},{options.languages[0]}=FILE."
        )
    (language,), stem = named, Path(str(path).removesuffix(".gz")).with_suffix("")
    has_side_file = Path(f"{stem}.{options.label_extension.lstrip('.')}").is_file()
    if len(columns) == 1 and not has_side_file:
        columns = _columns(path, language, options)
    places = [index for index, column in enumerate(columns) if column == language]
    if len(places) > 2:
        raise UserError(f"{argument}: an example is one sentence or two. Name no more columns than that.")
    sources = [Source(name, [path], options) for _ in places]
    for place, source in zip(places, sources, strict=True):
        own = [SKIP if column == language and index != place else column for index, column in enumerate(columns)]
        source.languages, entries = file_entries(path, [language], own if len(own) > 1 else None, 1, source)
        entries = with_side_files(entries, stem, source) if has_side_file else entries
        source.entries = _labelled(entries, source, headers.DOCUMENT in columns)
    return sources


def _columns(path: Path, language: str, options: ReadingOptions) -> list[str]:
    """By their names or, with none, by what they hold. A column of languages is read in place of document ids."""
    table = next(read_tables(path, options.encoding, False, Counter()), None)
    rows = list(itertools.islice((r for r in table.rows if headers.filled(r.cells)), SAMPLE_ROWS)) if table else []
    if table is None or not rows:
        raise UserError(f"{path} has no text. Check the file, or leave it out.")
    header = headers.find_header(rows, [language], False) if table.columns is None else None
    if header is None and table.columns is None:
        rows = rows[headers.count_titles(rows, [language]) :]
    names = [name.strip().lower() for name in table.columns or (() if header is None else rows[header].cells)]
    data = rows if header is None else rows[header + 1 :]
    cells = [headers.filled(column) for column in itertools.zip_longest(*(row.cells for row in data), fillvalue="")]
    names += [""] * (len(cells) - len(names))
    filled = [index for index, column in enumerate(cells) if column]

    labels = [index for index in filled if headers.meaning(names[index], [language]) == headers.LABEL]
    labels.sort(key=lambda index: any(map(str.isdigit, names[index])))  # XNLI has each annotator's too
    repeating = [index for index in filled if 2 * len(set(cells[index])) <= len(cells[index])]
    label = next(iter(labels or sorted(repeating, key=lambda index: len(set(cells[index])))), None)
    sentences = [index for known in _SENTENCE_COLUMNS for index in filled if names[index] in known]
    sentences = sentences or [index for index in filled if index != label and _is_text(cells[index], language)]
    if label is None or not 1 <= len(sentences) <= 2 or sentences != sorted(sentences):
        raise UserError(
            f"{path}, line {rows[0].line}: it is not clear which columns hold the label and the one or two sentences "
            f"of {language}. Name them in order, as in {headers.LABEL},{SKIP},{language},{language}=FILE."
        )
    roles = {index: headers.DOCUMENT for index, name in enumerate(names) if name in _LANGUAGE_COLUMNS}
    roles |= {label: headers.LABEL, **dict.fromkeys(sentences, language)}
    usual_width = Counter(len(row.cells) for row in data).most_common(1)[0][0]
    return [roles.get(index, SKIP) for index in range(max(usual_width, max(roles) + 1))]


def _is_text(cells: Sequence[str], language: str) -> bool:
    scripts = scripts_of(language)
    fitting = sum(main_script(cell) in scripts if scripts else " " in cell.strip() for cell in cells)
    return 2 * fitting > len(cells)


def _labelled(entries: Iterator[Entry], source: Source, names_languages: bool) -> Iterator[Entry]:
    for entry in entries:
        if entry.fault:
            yield entry
        elif names_languages and subtags(entry.document.strip())[0] != subtags(source.languages[0])[0]:
            source.notes["rows of other languages, not read"] += 1
        elif entry.label.strip():
            yield entry._replace(document="")
        else:
            raise UserError(f"{entry.origin}, line {entry.line}: this row has no label. Give it one, or delete it.")
