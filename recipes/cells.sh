# shellcheck shell=bash
# These functions are for experiments that train a translator in several ways, and compare the results on the test set.
# Each way is a cell of the table.

# shellcheck source=stages.sh
source "$(dirname "${BASH_SOURCE[0]}")/stages.sh"

cells="" seeds=""

# check_cells "KNOWN..."
# Check --langs, --seeds and --cells. The seeds default to that of --seed.
check_cells() {
    [[ ${#languages[@]} == 2 ]] || die "This experiment takes two languages, not $langs."
    seeds=${seeds:-$seed}
    [[ $seeds =~ ^[0-9\ ]+$ ]] || die "--seeds takes numbers with spaces between, not '$seeds'."
    check_choices --cells "$cells" "$1"
}

# prepare_scored_data NAME...
# Claim --out and prepare the data, which must have test pairs. The names are the stages that cells may start from.
prepare_scored_data() {
    claim "$@" cells results.md results.json results.png
    prepare_data
    has_pairs "$data" test "${languages[@]}" || die "The cells are scored on test pairs. Give --test FILE."
}

# test_perplexity FOLDER
# Write fairseq's figures for the translator on the test set, as FOLDER/test/figures.json.
test_perplexity() {
    quietly fairseq-validate "$data" "${PLUGIN[@]}" --task xlm_translation --path "$1/model.pt" --valid-subset test \
        --log-format json | sed -n 's/.* | test | //p' >"$1/test/figures.json"
    [[ -s $1/test/figures.json ]] || die "fairseq-validate printed no figures for $1/model.pt."
}

# run_cell CELL TASK INPUT OPTION...
# Train and score one cell with the seed $seed. The arguments after CELL are those of train_translator.
run_cell() {
    local name=cells/$1/seed$seed
    train_translator "$name" "${@:2}"
    test_translator "$name" "$out/$name/test" >/dev/null
    cheap_stage "$out/$name/test" "$out/$name"/{finished,model.pt} -- test_perplexity "$out/$name"
}

# write_cells_table "CELL..." "BASELINE..."
# Write the table and the plot of the finished cells, with the gain of each over each baseline.
write_cells_table() {
    local direction all=()
    while read -r direction; do all+=("$direction"); done < <(directions)
    step grid_table "$out" --cells "$1" --baselines "$2" --directions "${all[@]}"
}
