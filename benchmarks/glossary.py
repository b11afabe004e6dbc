"""Measure the glossary through fairseq-interactive: unseen names, false matches, the plain score, and speed."""

import argparse
import random
import re
import statistics
import subprocess
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from fairseq_xlm_mnzh.formats.glossaries import read_glossary
from fairseq_xlm_mnzh.scoring.scorer import Scorer
from fairseq_xlm_mnzh.storage.prepared_folder import PreparedFolder
from fairseq_xlm_mnzh.text.normalising.normalize import normalize
from fairseq_xlm_mnzh.text.terms.glossary import Glossary
from fairseq_xlm_mnzh.text.tokenising.segmenters import Jieba

FORMS = ("plain", "genitive", "dative", "ablative", "accusative", "directional", "misspelt")
NAMES_A_FRAME = 15
LARGE_GLOSSARY = 30_000
# jieba calls these everyday words names.
NOT_NAMES = {"东西", "地理", "明白", "智能", "深度", "城市", "温度", "下雨", "雪", "周一", "周五", "周末", "本周"}


class Case(NamedTuple):
    sentence: str
    translation: str  # of its name
    place: str
    form: str


def table(name: str) -> list[list[str]]:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


def make_cases(folder: PreparedFolder, entries: list[tuple[str, str]], split: str) -> list[Case]:
    translations, words = dict(reversed(entries)), folder.pipeline.languages["mn"].words

    def was_seen(forms: list[str]) -> bool:
        return any(words.count(re.split("[ -]", form.lower())[0]) for form in forms)

    names = [forms for forms in table("glossary_names.tsv") if forms[0] in translations and not was_seen(forms)]
    print(f"{len(names)} names are in the glossary, and in no form in the training text")
    rng = random.Random(0)
    cases: list[Case] = []
    for _, frame, place in (row for row in table("glossary_frames.tsv") if row[0] == split):
        form = next(form for form in FORMS if f"{{{form}}}" in frame)
        for forms in rng.sample(names, min(len(names), NAMES_A_FRAME)):
            sentence = frame.format(**{form: forms[FORMS.index(form)]})
            cases.append(Case(sentence.lower() if len(cases) % 2 else sentence, translations[forms[0]], place, form))
    return cases


def translate(args: argparse.Namespace, lines: list[str], *flags: str | Path) -> tuple[list[str], float]:
    command = ["fairseq-interactive", args.data, "--user-dir", "fairseq_xlm_mnzh", "--task", "xlm_translation"]
    command += ["--path", args.model, "-s", "mn", "-t", "zh", "--buffer-size", "2000", "--batch-size", "64", *flags]
    start = time.monotonic()
    result = subprocess.run(command, input="\n".join(lines) + "\n", capture_output=True, encoding="utf-8")
    if result.returncode:
        raise SystemExit(result.stderr[-3000:])
    seconds = time.monotonic() - start
    return [line.split("\t")[2] for line in result.stdout.split("\n") if line.startswith("D-")], seconds


def verdict(case: Case, output: str, jieba: Jieba) -> str:
    if output.count(case.translation) != 1:
        return "missing or repeated"
    marked = output.replace(case.translation, "@")
    if any(
        tag.startswith(("ns", "nr")) and len(word) > 1 and word not in NOT_NAMES for word, tag in jieba.tagged(marked)
    ):
        return "beside another name"
    return "right" if re.search(case.place.replace("{}", "@"), marked) else "out of place"


def report_names(args: argparse.Namespace, cases: list[Case], label: str, outputs: list[str]) -> None:
    jieba = Jieba()
    verdicts = [verdict(case, output, jieba) for case, output in zip(cases, outputs, strict=True)]
    counts = ", ".join(f"{name} {count}" for name, count in Counter(verdicts).most_common())
    print(f"names {label}: {verdicts.count('right') / len(cases):.1%} of {len(cases)} right ({counts})")
    rows = (f"{v}\t{case.sentence}\t{output}\n" for v, case, output in zip(verdicts, cases, outputs, strict=True))
    (args.out / f"names {label}.tsv").write_text("".join(rows), encoding="utf-8")


def report_matches(args: argparse.Namespace, glossary: Glossary, sources: list[str], references: list[str]) -> None:
    """A match that the reference does not confirm is false, or the reference has another name or wording."""
    rows, kinds = [], Counter[str]()
    for source, reference in zip(sources, references, strict=True):
        text = normalize(source, "mn")
        for span in glossary.find(text):
            is_confirmed = normalize(span.value, "zh") in normalize(reference, "zh")
            kinds[f"{span.kind} {'confirmed' if is_confirmed else 'unconfirmed'}"] += 1
            rows.append(
                f"{is_confirmed}\t{span.kind}\t{text[span.start : span.end]}\t{span.value}\t{text}\t{reference}\n"
            )
    (args.out / "matches.tsv").write_text("".join(sorted(rows)), encoding="utf-8")
    print(f"matches in {len(sources):,} plain sentences: {dict(sorted(kinds.items()))}")


def write_large_glossary(path: Path, entries: list[tuple[str, str]]) -> None:
    rng, filled = random.Random(0), dict(reversed(entries))
    while len(filled) < LARGE_GLOSSARY:
        words = [
            "".join(rng.choice("бвгджзклмнпрстфхцчш") + rng.choice("аеиоуэ") for _ in range(rng.randint(3, 5)))
            for _ in range(rng.choice([1, 1, 2]))
        ]
        filled[" ".join(words).title()] = "".join(
            rng.choices("阿巴卡达拉马纳萨塔瓦伊尔斯克特德罗诺利里", k=rng.randint(3, 6))
        )
    path.write_text("".join(f"{term}\t{translation}\n" for term, translation in filled.items()), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, type=Path, help="a bin folder of mn and zh, prepared with no glossary")
    parser.add_argument("--model", required=True, type=Path)
    parser.add_argument("--glossary", required=True, help="CLDR's names of places and languages")
    parser.add_argument("--split", choices=["valid", "test"], default="test")
    parser.add_argument("--rounds", type=int, default=3, help="of timing, which alternates with and without")
    parser.add_argument("--out", required=True, type=Path, help="gets each verdict and each match, to read")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    folder = PreparedFolder(args.data)
    entries = read_glossary(args.glossary, folder.languages, "mn", "zh")
    cases = make_cases(folder, entries, args.split)
    corpora = folder.parallel(args.split, "mn", "zh")
    sources, references = (folder.references(corpora, args.split, language) for language in ("mn", "zh"))

    for label, flags in (("with the glossary", ["--glossary", args.glossary]), ("without", ["--no-glossary"])):
        outputs, _ = translate(args, [case.sentence for case in cases] + sources, *flags)
        report_names(args, cases, label, outputs[: len(cases)])
        print(
            f"plain sentences {label}: BLEU {Scorer('zh').score(outputs[len(cases) :], references)['bleu'].value:.2f}"
        )
    report_matches(args, Glossary(entries, folder.pipeline.languages["mn"]), sources, references)

    write_large_glossary(large := args.out / "large.tsv", entries)
    times = [
        (translate(args, sources, "--no-glossary")[1], translate(args, sources, "--glossary", large)[1])
        for _ in range(args.rounds)
    ]
    if times:
        ratio = statistics.median(with_it / without for without, with_it in times)
        listed = ", ".join(f"{without:.1f} and {with_it:.1f}" for without, with_it in times)
        print(f"{LARGE_GLOSSARY:,} entries take {ratio:.3f} times as long, loading included (seconds: {listed})")


if __name__ == "__main__":
    main()
