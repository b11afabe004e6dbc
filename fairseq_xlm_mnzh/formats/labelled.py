"""Reads files for classification: labelled sentences, or labelled pairs of sentences in one language, as in XNLI."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import UserError
from ..text.languages import subtags
from ..text.scripts import main_script, scripts_of
from . import headers
from .columns import SKIP
from .entries import SAMPLE_ROWS, CorpusEntry, usual_width
from .file_types import read_tables
from .sources import CorpusSource, ReadingOptions, side_file_prefix
from .table import Row, Table

# The usual names of the columns of an example's first sentence, and of its second.
_SENTENCE_COLUMNS = (("sentence1", "premise", "text_a"), ("sentence2", "hypothesis", "hypo", "text_b"))
_LANGUAGE_COLUMNS = ("language", "lang", "locale")


def labelled_sources(argument: str, options: ReadingOptions) -> list[CorpusSource]:
    """Read LANG=FILE, or COLUMNS=FILE such as label,zh,zh=FILE, as a source for each column of sentences."""
    column_list, _, name = argument.partition("=")
    columns = column_list.split(",")
    named = set(columns) - {SKIP, headers.LABEL}
    if not name or len(named) != 1 or not named <= set(options.languages):
        raise UserError(
            f"{argument}: name the one language of a labelled file, as in {options.languages[0]}=FILE, "
            f"or its columns, as in {headers.LABEL},{SKIP},{options.languages[0]}=FILE."
        )
    (language,) = named
    path = Path(name).expanduser()
    prefix = side_file_prefix(path)
    has_side_file = Path(f"{prefix}.{options.label_extension.lstrip('.')}").is_file()
    if len(columns) == 1 and not has_side_file:
        columns = _columns(path, language, options)
    sentence_columns = [index for index, column in enumerate(columns) if column == language]
    if len(sentence_columns) > 2:
        raise UserError(f"{argument}: an example is one sentence or two. Name no more columns than that.")

    sources = []
    for sentence_column in sentence_columns:
        declared = [SKIP if column == language else column for column in columns]
        declared[sentence_column] = language
        source = CorpusSource.of_file(name, path, [language], declared if len(declared) > 1 else None, 1, options)
        if has_side_file:
            source.add_side_files(prefix)
        source.entries = _labelled(source.entries, source, names_languages=headers.DOCUMENT in columns)
        sources.append(source)
    return sources


def _columns(path: Path, language: str, options: ReadingOptions) -> list[str]:
    """Work out the list of columns that the user did not give, by their names or else by what they hold.

    A column that names each row's language is listed as that of document ids, which labelled files do not use.
    """
    first_line, names, data = _sample(path, language, options)
    columns = itertools.zip_longest(*(row.cells for row in data), fillvalue="")
    cells = [headers.filled(column) for column in columns]
    names += [""] * (len(cells) - len(names))
    filled = {index: column for index, column in enumerate(cells) if column}

    label = _label_column(filled, names, language)
    sentences = [index for known in _SENTENCE_COLUMNS for index in filled if names[index] in known]
    if not sentences:
        sentences = [index for index, column in filled.items() if index != label and _is_text(column, language)]
    if label is None or len(sentences) not in (1, 2) or sentences != sorted(sentences):
        raise UserError(
            f"{path}, line {first_line}: it is not clear which columns hold the label and the one or two sentences "
            f"of {language}. Name them in order, as in {headers.LABEL},{SKIP},{language},{language}=FILE."
        )

    roles = {index: headers.DOCUMENT for index, name in enumerate(names) if name in _LANGUAGE_COLUMNS}
    roles[label] = headers.LABEL
    roles.update(dict.fromkeys(sentences, language))
    width = max(usual_width(data), max(roles) + 1)
    return [roles.get(index, SKIP) for index in range(width)]


def _sample(path: Path, language: str, options: ReadingOptions) -> tuple[int, list[str], list[Row]]:
    """Return the line on which a file's table starts, its columns' names in lower case, and its first rows of data."""
    table = next(read_tables(path, options.encoding, one_language=False, notes=Counter()), Table(str(path), iter(())))
    rows = list(itertools.islice((row for row in table.rows if headers.filled(row.cells)), SAMPLE_ROWS))
    if not rows:
        raise UserError(f"{path} has no text. Check the file, or leave it out.")
    if table.columns is not None:
        return rows[0].line, _lowered(table.columns), rows
    header = headers.find_header(rows, [language], one_column=False)
    if header is not None:
        return rows[0].line, _lowered(rows[header].cells), rows[header + 1 :]
    data = rows[headers.count_titles(rows, [language]) :]
    return data[0].line, [], data


def _lowered(names: Sequence[str]) -> list[str]:
    return [name.strip().lower() for name in names]


def _label_column(cells: dict[int, list[str]], names: list[str], language: str) -> int | None:
    """Return the column that is named as the label or, failing that, the one whose values repeat most."""
    named = [index for index in cells if headers.meaning(names[index], [language]) == headers.LABEL]
    if named:  # XNLI also has each annotator's label, under a name with a number, and those come last
        return min(named, key=lambda index: any(character.isdigit() for character in names[index]))
    distinct = {index: len(set(column)) for index, column in cells.items()}
    repeating = [index for index in cells if distinct[index] <= len(cells[index]) / 2]
    return min(repeating, key=lambda index: distinct[index], default=None)


def _is_text(cells: Sequence[str], language: str) -> bool:
    """Return whether most cells are in a language's script or, if we do not know its script, have several words."""
    scripts = scripts_of(language)
    if scripts:
        fitting = sum(main_script(cell) in scripts for cell in cells)
    else:
        fitting = sum(" " in cell.strip() for cell in cells)
    return fitting > len(cells) / 2


def _labelled(entries: Iterator[CorpusEntry], source: CorpusSource, names_languages: bool) -> Iterator[CorpusEntry]:
    """Yield the rows of the source's language, and refuse one that has no label.

    If the file `names_languages`, each row's language is in its `document` field.
    """
    for entry in entries:
        if entry.fault:
            yield entry
        elif names_languages and subtags(entry.document.strip())[0] != subtags(source.languages[0])[0]:
            source.notes["rows of other languages, not read"] += 1
        elif entry.label.strip():
            yield entry._replace(document="")
        else:
            raise UserError(f"{entry.origin}, line {entry.line}: this row has no label. Give it one, or delete it.")
