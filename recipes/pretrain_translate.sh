#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<END
Pretrain language models, and train a translator that starts from them.
It prepares the corpus first, and ends with test scores.

usage: $(typed pretrain_translate) --langs mn,zh --train FILE... --out DIR [options]

  --encoder KIND      what the encoder starts from: tlm, mlm, clm or none (default: tlm)
  --decoder KIND      what the decoder starts from (default: tlm)
  --from L, --to L    train only this direction (default: all)
END
}

# shellcheck source=stages.sh
source "$(dirname "${BASH_SOURCE[0]}")/stages.sh"
read_options "encoder decoder from to" "$@"

claim "$encoder" "$decoder" mt test
prepare_data
pretrain_starts
train_translator mt xlm_translation none
test_translator mt "$out/test" supervised
conclude mt
