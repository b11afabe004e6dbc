#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<END
Pretrain, train and score a tiny translator in a few minutes.
It downloads five Python packages, and takes its corpus from their interface strings and names.

usage: $(typed demo) --out DIR [options of $(typed pretrain_translate)]
END
}

# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

if [[ ${1-} == -h || ${1-} == --help ]]; then
    usage
    exit
fi
[[ ${1-} == --out && -n ${2-} ]] || die "Give --out DIR first. See --help."
corpus=$2/corpus

# Download the wheels, and write messages.tsv and names.tsv from their translations.
build_corpus() {
    if ! "$PYTHON" -c 'import pip' 2>/dev/null; then # uv makes environments without it
        die "The demo downloads its corpus with pip. Add pip with: $(quoted "$PYTHON" -m ensurepip)"
    fi
    mkdir -p "$corpus/wheels"
    # The wheels are only read, so the Python that they ask for does not matter.
    run "$PYTHON" -m pip download --quiet --no-deps --only-binary :all: --ignore-requires-python --require-hashes \
        --requirement "$RECIPES/demo-wheels.txt" --dest "$corpus/wheels"
    step demo_corpus "$corpus/wheels" "$corpus"
}

own_folder "$2" corpus data tlm mlm clm mt test
wheels=$(cksum <"$RECIPES/demo-wheels.txt") # and not its path, which depends on the installation
stage "$corpus" -- build_corpus "$wheels"
"$BASH" "$RECIPES/pretrain_translate.sh" --langs mn,zh \
    --train "$corpus/messages.tsv" "$corpus/names.tsv" \
    --arch transformer_xl_tiny --lm-updates 300 --lm-args "--tokens-per-sample 64" \
    --mt-updates 1400 --mt-args "--validate-interval 4" "$@"
