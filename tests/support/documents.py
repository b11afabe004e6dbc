"""Translates a document with a stand-in for a model, whose translations can be foreseen, and runs its readers."""

import io
import re
import shutil
import subprocess
import zipfile

import pytest

from fairseq_xlm_mnzh.formats.documents.choosing import format_of, open_document
from fairseq_xlm_mnzh.formats.documents.document import Target
from fairseq_xlm_mnzh.formats.documents.tagging import Tagged

CHINESE = Target("zh", source="mn")
WORDS = {"нэг": "一", "хоёр": "二", "гурав": "三", "дөрөв": "四", "тэнцүү": "=1+1", "од": "*<&"}


def word_for_word(line):
    return re.sub("[а-яөүё]+", lambda word: WORDS.get(word[0], word[0]), line)


def reversed_words(line, translate=word_for_word, space=""):
    """Translate word for word into the opposite order, also within each pair of tags. No word passes a break."""
    translated = []
    for index, part in enumerate(re.split(r'(<br id="\d+"/>)', line)):
        words = []
        for word in re.finditer(r"(<g(\d+)>)(.*?)(</g\2>)|<[^>]+>|[^\s<]+", part):
            inner = word[1] and word[1] + reversed_words(word[3], translate, space) + word[4]
            words.append(inner or translate(word[0]))
        translated.append(part if index % 2 else space.join(reversed(words)))
    return "".join(translated)


def translated(path, translate=word_for_word, target=CHINESE):
    """Return the bytes of the translated file, and the document."""
    document = open_document(path, format_of(path))
    for passage in document.passages:
        tagged = Tagged(passage.content)
        passage.translation = tagged.read(translate(tagged.line))
    return document.written(target), document


def lines_of(path):
    """Return what a translator is given of a file."""
    return [Tagged(passage.content).line for passage in open_document(path, format_of(path)).passages]


def skipped(document):
    return [(one.reason.name, one.text.strip()) for one in document.skipped if not one.text.isascii()]


def written(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def with_parts(path, changes):
    """Change the parts of an Office file. Each change is a new text, or a function of the old one."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name in parts | changes:
            change = changes.get(name, parts.get(name))
            archive.writestr(name, change(parts[name].decode()) if callable(change) else change)
    return path


def part(content, name):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return archive.read(name).decode()


def program(name, *arguments):
    """Run another program, and return what it prints."""
    if shutil.which(name) is None:
        pytest.skip(f"needs {name}")
    done = subprocess.run([name, *map(str, arguments)], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def through_libreoffice(extension, *paths):
    """Have LibreOffice open files and save them in a format, and return the new files."""
    folder = paths[0].parent
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    program("soffice", profile, "--headless", "--convert-to", extension, "--outdir", folder / "saved", *paths)
    return [folder / "saved" / f"{path.stem}.{extension}" for path in paths]
