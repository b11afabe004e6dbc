#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<END
Train a translator on monolingual text alone.
It pretrains a masked language model, and then trains on denoising and back-translation.

usage: $(typed unsupervised) --langs mn,zh --mono mn=FILE zh=FILE [--dictionary FILE] [--test FILE] --out DIR

  --dictionary FILE   words and their translations, which are swapped into the input. Without one, languages that
                      share no words are unlikely to be learned
  --encoder KIND      what the encoder starts from: mlm, clm or none (default: mlm)
  --decoder KIND      what the decoder starts from (default: mlm)
END
}

# shellcheck source=stages.sh
source "$(dirname "${BASH_SOURCE[0]}")/stages.sh"
encoder=mlm decoder=mlm
read_options "encoder decoder dictionary" "$@"

claim "$encoder" "$decoder" mt test
prepare_data
pretrain_starts
train_translator mt xlm_unmt none
test_translator mt "$out/test"
conclude mt
