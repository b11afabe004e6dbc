#!/usr/bin/env bash
# From raw text to binary data. Takes the options of mnzh prepare, which ends by running fairseq-preprocess.
set -euo pipefail
# shellcheck source=../recipes/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../recipes/lib.sh"

run mnzh prepare "$@"
