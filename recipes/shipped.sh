#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<END
Train the model that comes with the package.
To ship it, copy OUT/model to fairseq_xlm_mnzh/inference/shipped in the source.

usage: $(typed shipped) CORPORA OUT [options of $(typed best)]

CORPORA holds these files, each with Mongolian, a tab and Chinese on a line.
  massive/{train,valid,test}.tsv   software/{android,django}.tsv   lexicon/{names,terms}.tsv
$RECIPES/shipped-credits.md says where they are from.
END
}

# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

if [[ ${1-} == -h || ${1-} == --help ]]; then
    usage
    exit
fi
(($# >= 2)) || die "Give the folder of the corpora, and then the folder to write. See --help."
corpora=$1 out=$2
shift 2

# Only these corpora have licences that ask for no more than credit.
exec "$BASH" "$RECIPES/best.sh" --langs mn,zh --minutes 118 --int8 yes --out "$out" \
    --train "$corpora"/{massive/train,software/android,software/django,lexicon/names,lexicon/terms}.tsv \
    --valid "$corpora/massive/valid.tsv" --test "$corpora/massive/test.tsv" --notes "$RECIPES/shipped-credits.md" \
    --summary "A Cyrillic model for spoken commands and interface strings. It is not for news." \
    "$@"
