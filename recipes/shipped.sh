#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<END
Train the small model that comes with the package, on pairs and on the general model's translations.
It trains twice, for 95 and for 19 minutes, and any further options go to both.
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
best=("$BASH" "$RECIPES/best.sh" --langs "mn,zh" --int8 yes --minutes 95) credits=$RECIPES/shipped-credits.md

if [[ ! -d $corpora/chinese ]]; then
    echo "warning: $corpora has no folder chinese/, so the model will learn no everyday sentences." >&2
    exec "${best[@]}" --notes "$credits" --out "$out" \
        --train "$corpora"/{massive/train,software/android,software/django,lexicon/names,lexicon/terms}.tsv \
        --valid "$corpora/massive/valid.tsv" --test "$corpora/massive/test.tsv" \
        --summary "A Cyrillic model for spoken commands and interface strings. It is not for news." "$@"
fi

# teach LANGUAGE FILE
# Have the general model translate a file, as a stage in taught/.
teach() {
    local folder inputs
    folder=$out/taught/$1-$(basename "$2" .txt)
    inputs=$(checksums --mono "$1=$2")
    stage "$folder" "$inputs" run "$PYTHON" -m fairseq_xlm_mnzh.training.general.teaching "$2" --from "$1" \
        --device "$device" --out "$folder/translated-by-general.tsv"
}

[[ -L $out/model || ! -e $out/model ]] || die "$out/model is from another kind of run. Give another folder to write."
own_folder "$out" corpora taught bare
export MNZH_OWNED_FOLDER=$out
choose_corpora "$corpora"
find_device
teach zh "$chosen/chinese/tatoeba.txt"
teach mn "$corpora/mongolian/everyday.txt"
teach mn "$corpora/mongolian/commonvoice.txt"
teach mn "$chosen/massive/localised.txt"

sentences=("$written"/*.tsv "$out"/taught/{mn-commonvoice,mn-everyday,zh-tatoeba}/*.tsv)
strings=("$corpora"/software/{android,django}.tsv)
commands_and_words=("$chosen"/{massive/train,lexicon/{basic,names,terms,wordnet}}.tsv)

# The plan would choose less dropout for so few passes, but the rows that are like the validation set are read dozens of times.
# Its batch would be smaller too, and then a CPU spends much of its time in the optimiser.
best+=(--mt-args "--dropout 0.15 --max-tokens 1500" --test "$corpora/massive/test.tsv" "$written/held-out/test.tsv"
    --summary "A small Cyrillic model for short everyday sentences, spoken commands and interface strings. It is not for news.")

"${best[@]}" --out "$out/first" --train "${sentences[@]}" "${commands_and_words[@]}" "${strings[@]}" \
    --valid "$corpora/massive/valid.tsv" "$written/held-out/valid.tsv" "$@"

# Commands have no capital and no stop, and sentences have both. The model must end by knowing all its text in one form.
closed=("${sentences[@]}" "$out"/taught/mn-localised/*.tsv "${strings[@]}" "$written/held-out/valid.tsv")
inputs=$(checksums --train "${closed[@]}")
stage "$out/bare" "$inputs" run "$PYTHON" -m fairseq_xlm_mnzh.training.general.bare_form "${closed[@]}" --out "$out/bare"
"${best[@]}" --start-from "$out/first/model" --minutes 19 --out "$out/last" --mt-args "--lr 1e-3 --corpus-weights valid:0.4" \
    --train "$out"/bare/{model-written,mn-*,zh-*,software}/*.tsv "${commands_and_words[@]}" \
    --valid "$corpora/massive/valid.tsv" "$out/bare/held-out/valid.tsv" --notes "$credits" "$@"
[[ -L $out/model ]] || ln -s last/model "$out/model"
