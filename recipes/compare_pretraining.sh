#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<END
Compare supervised translation from each kind of pretraining and masking.
It ends with a table and a plot.

usage: $(typed compare_pretraining) --langs mn,zh --train FILE... --out DIR [options]

  --cells "..."       which to run (default: all): none, clm, mlm, tlm; mlm-mask, where every chosen token becomes the
                      mask; and mlm-mask-random, where a tenth become random tokens. In mlm, another tenth stay
  --seeds "..."       the translators' seeds (default: that of --seed). Language models are trained once
  --masked-args "..." more options for fairseq-train, for the masked LMs alone
  --from L, --to L    train only this direction (default: both)
END
}

# shellcheck source=cells.sh
source "$(dirname "${BASH_SOURCE[0]}")/cells.sh"
all_cells="none clm mlm-mask mlm-mask-random mlm tlm"
cells=$all_cells masked_args=""
read_options "cells seeds masked-args from to" "$@"
check_cells "$all_cells"
to_array masked_preset "$masked_args"

prepare_scored_data clm mlm-mask mlm-mask-random mlm tlm
for cell in $cells; do
    encoder=$cell decoder=$cell
    case $cell in
    mlm-mask) pretrain "$cell" mlm none --mask-proportions 1,0,0 ;;
    mlm-mask-random) pretrain "$cell" mlm none --mask-proportions 0.9,0.1,0 ;;
    *) pretrain_starts ;;
    esac
    for own_seed in $seeds; do
        seed=$own_seed run_cell "$cell" xlm_translation none
    done
done
write_cells_table "$all_cells" none
