#!/usr/bin/env bash
# Adapt a trained translator to your pairs, with mnzh train --start-from.
set -euo pipefail
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

[[ " $* " =~ \ (--start-from[\ =]|--help\ |-h\ ) ]] || die "Give --start-from, --train and --out. See --help."
exec mnzh train "$@"
