#!/usr/bin/env bash
# Train on the pairs in traditional script for the same time, with and without help from Cyrillic, and score each model.
# usage: benchmarks/other_script.sh CORPORA OUT MINUTES ROW...
# The first row is the baseline of the paired bootstrap.
set -euo pipefail
# shellcheck source=../recipes/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../recipes/lib.sh"

(($# > 3)) || die "usage: benchmarks/other_script.sh CORPORA OUT MINUTES ROW..."
corpora=$1 results=$2 minutes=$3 baseline=$4
shift 3

# train_with OPTION...
train_with() {
    model=$out/run/model
    run mnzh train --train "$corpora/traditional/train.tsv" "$@" --valid "$corpora/traditional/valid.tsv" \
        --test "$corpora/traditional/test.tsv" --minutes "$minutes" --out "$out/run"
}

# score NAME FILE
# Score both directions on the references as they are, so that a Cyrillic model pays for the converter's errors.
score() {
    local source target from_column to_column name compared
    while read -r source target from_column to_column <&4; do
        name=$1.$source-$target compared=(--intervals)
        if [[ $out != "$results/$baseline" ]]; then compared=(--baseline "$results/$baseline/$name.translation"); fi
        cut -f "$to_column" "$2" >"$out/$name.reference"
        cut -f "$from_column" "$2" |
            mnzh translate --model "$model" --from "$source" --to "$target" --no-confidence >"$out/$name.translation"
        mnzh score --lang "${target%_*}" --ref "$out/$name.reference" --hyp "$out/$name.translation" "${compared[@]}" \
            >"$out/$name.score"
    done 4< <(printf '%s\n' "mn zh 1 2" "zh mn_Mong 2 1")
}

measure() {
    local model=$1
    mkdir -p "$out"
    case $1 in
    alone) train_with --langs mn,zh ;;
    converted-data) train_with "$corpora"/software/{android,django,gnome}.tsv --langs mn,zh --script traditional ;;
    from-shipped | from-general) train_with --start-from "${1#from-}" --script cyrillic ;;
    shipped | general) ;;
    *) die "There is no row '$1'." ;;
    esac
    score strings "$corpora/traditional/test.tsv"
    if [[ $1 == alone || $1 == general ]]; then
        score flores "$corpora/news/flores-dev.traditional.tsv"
    fi
}

for row in "$@"; do
    out=$results/$row
    stage "$out" -- measure "$row"
    tail -n +1 "$out"/*.score
done
