"""mnzh tune chooses the length penalty that every way of translating then uses."""

import re

from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.scoring.scorer import Scorer
from fairseq_xlm_mnzh.storage.checkpoints import read_checkpoint
from running import QUICKLY, interactive, output_lines, run, train


def test_a_tuned_length_penalty_is_the_best_and_the_default_everywhere(corpus, tmp_path):
    train(corpus.bin, "xlm_translation", tmp_path, *QUICKLY, "--max-update", 130, "--disable-validation", "-s", "mn")
    said = run("mnzh", "tune", tmp_path, "--data", corpus.bin).stderr
    last = tmp_path / "checkpoint_last.pt"
    penalty, tuned = read_checkpoint(last).record.length_penalties["mn-zh"], Translator.load(last, data=corpus.bin)
    sources, references = [row[0] for row in corpus.valid], [row[1] for row in corpus.valid]
    outputs = {tried: tuned.translate(sources, length_penalty=tried) for tried in (0.5, 1, 3, penalty)}
    scores = {tried: Scorer("zh").score(lines, references)["bleu"].value for tried, lines in outputs.items()}
    assert all(f"{score:.2f} at {tried:g}" in said for tried, score in scores.items())
    both = {
        float(at): float(plain) + float(long) for plain, at, long in re.findall(r"([\d.]+) at (\S+) \(([\d.]+)\)", said)
    }
    assert both[penalty] == max(both.values()) > min(both.values())
    stock = output_lines(interactive(corpus.bin, last, sources, "--buffer-size", 100, "--batch-size", 100).stdout)
    assert tuned.translate(sources) == stock == outputs[penalty]
