"""Parts of TMX and XLIFF files as translation tools write them, and reading them back."""

from fairseq_xlm_mnzh.formats.references import read_matched_versions
from fairseq_xlm_mnzh.formats.sources import ReadingOptions, parallel_source

ONE, TWO, THREE = ["нэг", "一"], ["хоёр", "二"], ["гурав", "三"]


def read(argument, languages=("mn", "zh")):
    source = parallel_source(argument, ReadingOptions(languages))
    return [entry.texts for entry in source.entries], source.notes


def unit(source, target, attributes="", more=""):
    return f'<trans-unit id="1"><source>{source}</source>{more}<target {attributes}>{target}</target></trans-unit>'


def xliff_file(units, source="mn", target="zh", name="a"):
    return f'<file original="{name}" source-language="{source}" target-language="{target}"><body>{units}</body></file>'


def xliff(*files):
    return f'<xliff xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0">{"".join(files)}</xliff>'


def tmx(*units):
    variants = ("".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in one) for one in units)
    return "<tmx><body>" + "".join(f"<tu>{one}</tu>" for one in variants) + "</body></tmx>"


def versions_in(path):
    """Return each whole translation that a file for scoring holds."""
    return read_matched_versions([path])[path]
