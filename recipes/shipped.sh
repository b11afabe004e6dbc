#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<END
Train the small model that comes with the package, on pairs and on the general model's translations.
To ship it, copy OUT/model to fairseq_xlm_mnzh/inference/shipped in the source.

usage: $(typed shipped) CORPORA OUT [options of $(typed best)]

CORPORA holds the files that $RECIPES/shipped-credits.md names, with where they are from.
If it has no folder chinese/, the model learns only spoken commands and interface strings, from these files:
  massive/{train,valid,test}.tsv   software/{android,django}.tsv   lexicon/{names,terms}.tsv
END
}

# shellcheck source=general_stages.sh
source "$(dirname "${BASH_SOURCE[0]}")/general_stages.sh"

if [[ ${1-} == -h || ${1-} == --help ]]; then
    usage
    exit
fi
(($# >= 2)) || die "Give the folder of the corpora, and then the folder to write. See --help."
corpora=$1 out=$2 chosen=$2/corpora
shift 2
best=("$BASH" "$RECIPES/best.sh" --langs "mn,zh" --minutes 95 --int8 yes --out "$out" --notes "$RECIPES/shipped-credits.md")

if [[ ! -d $corpora/chinese ]]; then
    echo "warning: $corpora has no folder chinese/, so the model will learn no everyday sentences." >&2
    exec "${best[@]}" --train "$corpora"/{massive/train,software/android,software/django,lexicon/names,lexicon/terms}.tsv \
        --valid "$corpora/massive/valid.tsv" --test "$corpora/massive/test.tsv" \
        --summary "A Cyrillic model for spoken commands and interface strings. It is not for news." "$@"
fi

# teach LANGUAGE FILE
# Have the general model translate a file, as a stage in taught/.
teach() {
    local folder inputs
    folder=$out/taught/$1-$(basename "$2" .txt)
    inputs=$(checksums --mono "$1=$2")
    stage "$folder" "$inputs" run "$PYTHON" -m fairseq_xlm_mnzh.workflows.general.teaching "$2" --from "$1" \
        --device "$device" --out "$folder/translated-by-general.tsv"
}

own_folder "$out" corpora taught
export MNZH_OWNED_FOLDER=$out
choose_corpora "$corpora"
find_device
teach zh "$chosen/chinese/tatoeba.txt"
teach mn "$corpora/mongolian/everyday.txt"
teach mn "$corpora/mongolian/commonvoice.txt"

# The plan would choose less dropout for so few passes, but the rows that are like the validation set are read dozens of times.
# Its batch would be smaller too, and then a CPU spends much of its time in the optimiser.
"${best[@]}" --mt-args "--dropout 0.15 --max-tokens 1500" \
    --train "$written"/*.tsv "$out"/taught/*/*.tsv "$chosen"/{massive/train,lexicon/{basic,names,terms,wordnet}}.tsv \
    "$corpora"/software/{android,django}.tsv \
    --valid "$corpora/massive/valid.tsv" "$written/held-out/valid.tsv" \
    --test "$corpora/massive/test.tsv" "$written/held-out/test.tsv" \
    --summary "A small Cyrillic model for short everyday sentences, spoken commands and interface strings. It is not for news." \
    "$@"
