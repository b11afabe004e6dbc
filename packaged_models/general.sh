#!/usr/bin/env bash
# Train the general model, which reads through LaBSE.
set -euo pipefail
# shellcheck source=../recipes/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../recipes/lib.sh"

PYTHONPATH=$REPOSITORY${PYTHONPATH:+:$PYTHONPATH} exec "$PYTHON" -m packaged_models.general "$@"
