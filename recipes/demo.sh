#!/usr/bin/env bash
# The whole road in a few minutes, on interface strings and names taken from five Python packages.
# usage: recipes/demo.sh --out DIR [options of pretrain_translate.sh]
set -euo pipefail
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

[[ ${1-} == --out && -n ${2-} ]] || die "usage: recipes/demo.sh --out DIR"
corpus=$2/corpus

build_corpus() {
    mkdir -p "$corpus/wheels"
    # The wheels are only read, so the Python that they ask for does not matter.
    run "$PYTHON" -m pip download --quiet --no-deps --only-binary :all: --ignore-requires-python --require-hashes \
        --requirement "$REPOSITORY/recipes/demo-wheels.txt" --dest "$corpus/wheels"
    run "$PYTHON" -m fairseq_xlm_mnzh.workflows.demo_corpus "$corpus/wheels" "$corpus"
}

own_folder "$2" corpus data tlm mt test
inputs=$(cksum <"$REPOSITORY/recipes/demo-wheels.txt")
stage "$corpus" "$inputs" build_corpus
MNZH_OWNED_FOLDER=$2 "$REPOSITORY/recipes/pretrain_translate.sh" --langs mn,zh \
    --train "$corpus/messages.tsv" "$corpus/names.tsv" \
    --arch transformer_xl_tiny --lm-updates 300 --lm-args "--tokens-per-sample 64" \
    --mt-updates 1400 --mt-args "--validate-interval 4" "$@"
