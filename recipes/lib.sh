# shellcheck shell=bash
# What the recipes share. Source it from a script that has run: set -euo pipefail

REPOSITORY=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
PLUGIN=(--user-dir fairseq_xlm_mnzh)
export PYTHONUTF8=1 PYTHONUNBUFFERED=1

# Fall back on the environment that the Makefile builds.
if ! command -v mnzh >/dev/null; then
    PATH="$REPOSITORY/.venv/bin:$PATH"
fi

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

command -v mnzh >/dev/null || die "mnzh is not installed. Run 'make install', or activate its environment."
# shellcheck disable=SC2034 # for the recipes
PYTHON=$(dirname "$(command -v mnzh)")/python

# shellcheck source=training.sh
source "$(dirname "${BASH_SOURCE[0]}")/training.sh"

# to_array NAME TEXT
# Split TEXT at spaces and line ends. read fails at the text's end, having set the array.
to_array() {
    read -r -d '' -a "$1" <<<"$2" || true
}

# Print a command as it could be typed.
quoted() {
    local word line=""
    for word in "$@"; do
        [[ $word =~ ^[[:alnum:]_./=,:@%+-]+$ ]] || word=$(printf '%q' "$word")
        line+="${line:+ }$word"
    done
    printf '%s\n' "$line"
}

# Print a command, then run it.
run() {
    printf '+ %s\n' "$(quoted "$@")" >&2
    "$@"
}

# Run one of fairseq's commands without the routine part of its log.
quietly() {
    { run "$@" 2>&1 >&3 | { grep --line-buffered -v '| INFO |' || true; } >&2; } 3>&1
}

# stage FOLDER INPUTS COMMAND...
# Run the command, unless FOLDER was finished by the same one. INPUTS is any text that identifies what it reads.
stage() {
    local folder=$1 inputs=$2 description
    shift 2
    description=$(quoted "$@" && printf '%s' "$inputs")
    if [[ ! -f $folder/finished ]]; then
        "$@"
        printf '%s\n' "$description" >"$folder/finished"
    elif [[ $(<"$folder/finished") == "$description" ]]; then
        printf '%s is finished: skipped\n' "$folder" >&2
    else
        die "$folder was made from other options or inputs (see $folder/finished)." \
            "Choose another --out, or delete that folder to make it again."
    fi
}

# cheap_stage FOLDER FILE COMMAND...
# A stage that is made again without asking when FILE is newer.
cheap_stage() {
    [[ $1/finished -nt $2 ]] || rm -f "$1/finished"
    stage "$1" "" "${@:3}"
}

# A checksum of each file that the arguments name, and of those beside it that hold its other side, documents or labels.
# They name files as FILE, PREFIX, LABEL=FILE, LANG=KIND:FILE or LANG=FILE,LANG=FILE.
checksums() {
    local argument name file names
    for argument in "$@"; do
        IFS=',=:' read -r -a names <<<"$argument"
        for name in "$argument" "${argument#*=}" ${names[@]+"${names[@]}"}; do
            if [[ -f $name ]]; then
                name=${name%.gz}
                for file in "$name" "$name.gz" "${name%.*}".{docid,label}; do
                    if [[ -f $file ]]; then cksum <"$file"; fi
                done
            elif [[ $name == "${argument#*=}" ]]; then
                for file in "$name".*; do
                    if [[ -f $file ]]; then cksum <"$file"; fi
                done
            fi
        done
    done | uniq
}

# write_table FILE TITLES ROW...
# Write a Markdown table and print it. The titles and each row have " | " between their cells.
write_table() {
    local file=$1 titles=$2
    shift 2
    printf '| %s |\n' "$titles" "$(printf '%s' "$titles" | tr -cd '|' | sed 's/|/--- | /g')---" "$@" >"$file.partial"
    mv "$file.partial" "$file"
    cat "$file"
}

# has_pairs DATA SPLIT SOURCE TARGET
has_pairs() {
    local corpus
    for corpus in "$1"/*/; do
        if [[ -f $corpus$2.$3.bin && -f $corpus$2.$4.bin ]]; then return 0; fi
    done
    return 1
}

# generated_lines LOG KIND FIRST_TEXT_COLUMN
# One kind of line (S, T or D) from fairseq-generate, in the order of the test set.
generated_lines() {
    LC_ALL=C sed -n "s/^$2-//p" "$1" | LC_ALL=C sort -s -n -k 1,1 | cut -f "$3-"
}

# evaluate DATA CHECKPOINT SOURCE TARGET FOLDER
# Translate the test set, and write source.txt, reference.txt, translation.txt and score.txt.
evaluate() {
    local data=$1 checkpoint=$2 source=$3 target=$4 folder=$5
    local log=$folder/generate-test.txt
    quietly fairseq-generate "$data" "${PLUGIN[@]}" --task xlm_translation --path "$checkpoint" \
        -s "$source" -t "$target" --beam 5 --results-path "$folder"
    generated_lines "$log" S 2 >"$folder/source.txt"
    generated_lines "$log" T 2 >"$folder/reference.txt"
    generated_lines "$log" D 3 >"$folder/translation.txt"
    run mnzh score --lang "$target" --ref "$folder/reference.txt" --hyp "$folder/translation.txt" --intervals \
        >"$folder/score.txt"
}

# show_results FOLDER
# The scores, and some translations from even steps through the test set.
show_results() {
    local lines step line
    lines=$(wc -l <"$1/source.txt")
    step=$(((lines + 4) / 5))
    printf '\n== %s: %d test sentences ==\n' "$(basename "$1")" "$lines"
    for ((line = 1; line <= lines; line += step)); do
        printf 'source       %s\nreference    %s\ntranslation  %s\n\n' "$(sed -n "${line}p" "$1/source.txt")" \
            "$(sed -n "${line}p" "$1/reference.txt")" "$(sed -n "${line}p" "$1/translation.txt")"
    done
    cat "$1/score.txt"
}
