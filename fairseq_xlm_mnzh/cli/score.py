"""Print BLEU and chrF with sacrebleu's signatures, or compare two systems."""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..formats.plain_text import STANDARD_INPUT, display_name
from ..text.languages import is_chinese, is_mongolian
from ..text.scripts import CYRILLIC, HAN, TRADITIONAL, main_script
from . import options

_MONGOLIAN_LETTERS = "өүӨҮ"  # Russian has neither


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options of mnzh score."""
    parser.add_argument("--lang", required=True, help="the language of the text, which picks the tokeniser")
    parser.add_argument(
        "--ref",
        required=True,
        nargs="+",
        action="extend",
        metavar="FILE",
        help="the reference translations, as lines of text or as <seg> XML",
    )
    parser.add_argument(
        "--hyp", default=STANDARD_INPUT, metavar="FILE", help="the translations to score (default: standard input)"
    )
    parser.add_argument(
        "--baseline", metavar="FILE", help="another system's translations, to compare with by paired bootstrap"
    )
    parser.add_argument(
        "--page", type=Path, metavar="FILE", help="write an HTML page that sets --hyp beside --baseline"
    )
    parser.add_argument("--src", metavar="FILE", help="the source sentences, to show on the page that --page writes")
    parser.add_argument(
        "--intervals", action="store_true", help="add 95%% confidence intervals, by bootstrap over the sentences"
    )
    parser.add_argument(
        "--ccmt", action="store_true", help="add CCMT's character BLEU-5, with its strict brevity penalty"
    )
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    options.add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    """Score the translations, and print the scores as lines of text or as JSON."""
    from ..scoring.scorer import BOOTSTRAP_SAMPLES, Scorer

    options.check_one_language(args.lang)
    if args.page and not args.baseline:
        raise UserError("--page sets two systems side by side. Name the second with --baseline.")
    if args.src and not args.page:
        raise UserError("--src is only shown on the page. Give --page FILE, or leave it out.")
    hypotheses, baseline, references, sources = _read(args)
    _check_language(args, hypotheses, references[0])
    scorer = Scorer(args.lang, args.ccmt)
    scores = scorer.score(hypotheses, *references)
    # Both forms of the output are built together: `content` for --json, and otherwise `lines`.
    content: dict[str, dict[str, Any]] = {
        name: {"score": score.value, "signature": score.signature} for name, score in scores.items()
    }
    lines = [score.description for score in scores.values()]
    if baseline is not None:
        lines.append(
            f"against {args.baseline}, by paired bootstrap of {BOOTSTRAP_SAMPLES:,} samples, with 95% intervals:"
        )
        for name, found in scorer.compare(hypotheses, baseline, *references).items():
            content[name] |= {field: value for field, value in found._asdict().items() if field != "name"}
            lines.append(
                f"{found.name} = {found.score:.2f} ± {found.interval:.2f} against "
                f"{found.baseline:.2f} ± {found.baseline_interval:.2f}, p = {found.p_value:.4f}"
            )
    elif args.intervals:
        lines.append(f"95% intervals, by bootstrap of {BOOTSTRAP_SAMPLES:,} samples:")
        for name, found in scorer.compare(hypotheses, hypotheses, *references).items():
            content[name]["interval"] = found.interval
            lines.append(f"{found.name} = {found.score:.2f} ± {found.interval:.2f}")
    if baseline is not None and args.page:
        _write_page(args, lines, (hypotheses, baseline), references, sources)
    print(json.dumps(content) if args.json else "\n".join(lines))


def _write_page(
    args: argparse.Namespace,
    summary: list[str],
    systems: tuple[list[str], list[str]],
    references: list[list[str]],
    sources: list[str] | None,
) -> None:
    from ..scoring.comparison_page import System, comparison_page
    from ..storage.outputs import output_file

    first, second = (
        System(display_name(name), own) for name, own in zip((args.hyp, args.baseline), systems, strict=True)
    )
    with output_file(args.page, [*args.ref, args.hyp, args.baseline, args.src]) as path:
        page = comparison_page(first, second, references, sources, args.lang, summary)
        path.write_text(page, encoding="utf-8", errors="replace")


def _check_language(args: argparse.Namespace, hypotheses: list[str], references: list[str]) -> None:
    """Refuse a --lang whose tokeniser cannot cut the references, since the score would look real and mean nothing."""
    script = _commonest_script(references)
    name = display_name(args.ref[0])
    fits = {
        HAN: is_chinese(args.lang),
        TRADITIONAL: is_mongolian(args.lang),
        CYRILLIC: not is_chinese(args.lang),
    }
    if script in fits and not fits[script]:
        fitting = "zh" if script == HAN else "mn"
        raise UserError(f"--lang {args.lang} does not fit {name}, whose script is {script}. Give --lang {fitting}.")
    # Other languages are written in Cyrillic too, so this can only be a warning.
    has_mongolian_letters = any(letter in line for line in references for letter in _MONGOLIAN_LETTERS)
    if script == CYRILLIC and has_mongolian_letters and not is_mongolian(args.lang):
        options.warn(f"{name} looks like Mongolian. If it is, give --lang mn, which tokenises differently.")
    hypothesis_script = _commonest_script(hypotheses)
    if script and hypothesis_script and hypothesis_script != script:
        options.warn(f"the script of {display_name(args.hyp)} is {hypothesis_script}, but that of {name} is {script}.")


def _commonest_script(lines: list[str]) -> str | None:
    counts = Counter(script for script in map(main_script, lines) if script is not None)
    return max(counts, key=lambda script: counts[script], default=None)


def _read(args: argparse.Namespace) -> tuple[list[str], list[str] | None, list[list[str]], list[str] | None]:
    """Return the lines of the hypotheses, of any baseline, of each reference, and of any sources."""
    from ..formats.references import read_matched_versions

    paths = [*args.ref, args.hyp, *filter(None, (args.baseline, args.src))]
    if paths.count(STANDARD_INPUT) > 1:
        raise UserError(
            "Only one of --ref, --hyp, --baseline and --src can be standard input. Name a file for the others."
        )
    versions = read_matched_versions(paths, args.encoding)
    expected = len(versions[paths[0]][0])
    if not expected:
        raise UserError(f"{display_name(paths[0])} is empty. Give one reference a line.")
    for path, (lines, *_) in versions.items():
        if len(lines) != expected:
            raise UserError(
                f"{display_name(path)} has {len(lines):,} lines but {display_name(paths[0])} has "
                f"{expected:,}. Give one translation for each reference, in the same order."
            )
    baseline = versions[args.baseline][0] if args.baseline else None
    references = [lines for path in args.ref for lines in versions[path]]
    return versions[args.hyp][0], baseline, references, versions[args.src][0] if args.src else None
