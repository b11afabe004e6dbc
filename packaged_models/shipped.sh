#!/usr/bin/env bash
# Train the small model that comes with the package, on pairs and on the general model's translations.
set -euo pipefail
# shellcheck source=../recipes/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../recipes/lib.sh"

PYTHONPATH=$REPOSITORY${PYTHONPATH:+:$PYTHONPATH} exec "$PYTHON" -m packaged_models.shipped "$@"
