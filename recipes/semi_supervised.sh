#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<END
Train a translator on some pairs and on monolingual text.
It pretrains with MLM + TLM, and then trains on the pairs, denoising and back-translation.

usage: $(typed semi_supervised) --langs mn,zh --train FILE... --mono mn=FILE zh=FILE --out DIR [options]

  --dictionary FILE   words and their translations, which are swapped into the input
  --encoder KIND      what the encoder starts from: tlm, mlm, clm or none (default: tlm)
  --decoder KIND      what the decoder starts from (default: tlm)
END
}

# shellcheck source=stages.sh
source "$(dirname "${BASH_SOURCE[0]}")/stages.sh"
read_options "encoder decoder dictionary" "$@"

claim "$encoder" "$decoder" mt test
prepare_data
pretrain_starts
train_translator mt xlm_unmt none --parallel-weight 1
test_translator mt "$out/test"
conclude mt
