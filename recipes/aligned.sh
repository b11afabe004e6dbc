#!/usr/bin/env bash
# Train a translator that reads through a frozen public encoder, with mnzh train --aligned-encoder.
set -euo pipefail
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

[[ " $* " =~ \ (--aligned-encoder[\ =]|--help\ |-h\ ) ]] || die "Give --aligned-encoder hf:NAME, or a folder. See --help."
exec mnzh train "$@"
