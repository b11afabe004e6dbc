#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<'END'
Train the model that comes with the package. To ship it, copy OUT/model to fairseq_xlm_mnzh/inference/shipped.

usage: recipes/shipped.sh CORPORA OUT [options of best.sh]

CORPORA holds these files, each with Mongolian, a tab and Chinese on a line. shipped-credits.md says where they are from.
  massive/{train,valid,test}.tsv   software/{android,django}.tsv   lexicon/{names,terms}.tsv
END
}

[[ ${1:-} != -h && ${1:-} != --help ]] || { usage && exit; }
(($# >= 2)) || { usage >&2 && exit 1; }
corpora=$1 out=$2 recipes=$(dirname "${BASH_SOURCE[0]}")
shift 2

# Only these corpora have licences that ask for no more than credit.
exec "$recipes/best.sh" --langs mn,zh --minutes 118 --int8 yes --out "$out" \
    --train "$corpora"/{massive/train,software/android,software/django,lexicon/names,lexicon/terms}.tsv \
    --valid "$corpora/massive/valid.tsv" --test "$corpora/massive/test.tsv" --notes "$recipes/shipped-credits.md" \
    --summary "A Cyrillic model for spoken commands and interface strings. It is not for news, or for traditional script." \
    "$@"
