#!/usr/bin/env bash
# Train the best translator that your files and your time allow.
set -euo pipefail
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

exec mnzh train "$@"
