# shellcheck shell=bash
# These are the functions that all recipes share. Source this file from a script that has run: set -euo pipefail

RECIPES=$(CDPATH="" cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
REPOSITORY=$(dirname "$RECIPES") # in a wheel, this is the package
PLUGIN=(--user-dir fairseq_xlm_mnzh)
export PYTHONUTF8=1 PYTHONUNBUFFERED=1
export PYTHONSAFEPATH=1 # python -m would otherwise prefer a file of the user's, such as tokenize.py, to a library

# die MESSAGE...
# Print an error and end the recipe.
die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

# Set $PYTHON to the interpreter of the mnzh on the PATH or, if there is none, of the one that the Makefile installs.
find_python() {
    local mnzh
    if ! command -v mnzh >/dev/null; then
        PATH="$REPOSITORY/.venv/bin:$PATH"
    fi
    mnzh=$(command -v mnzh) || die "mnzh is not installed. Run 'make install', or activate its environment."
    if [[ -L $mnzh ]]; then # pipx and uv tool link to mnzh alone, and fairseq's commands lie beside the real one
        mnzh=$(readlink -f "$mnzh")
        PATH="$(dirname "$mnzh"):$PATH"
    fi
    PYTHON=$(dirname "$mnzh")/python
}

# mnzh train and mnzh recipe name their own Python, and put its commands first on the PATH.
if [[ -n ${MNZH_PYTHON-} ]]; then
    PYTHON=$MNZH_PYTHON
else
    find_python
fi

# typed NAME
# Print the command for a recipe in the form that the user is using: through mnzh, or as a script.
typed() {
    if [[ -z ${MNZH_PYTHON-} ]]; then
        echo "recipes/$1.sh"
    elif [[ $1 == best ]]; then
        echo "mnzh train"
    else
        echo "mnzh recipe $1"
    fi
}

# shellcheck source=training.sh
source "$(dirname "${BASH_SOURCE[0]}")/training.sh"

# to_array NAME TEXT
# Split TEXT into words at spaces and line ends. Quotes and backslashes hold as in a shell, but nothing is expanded.
to_array() {
    local word split=()
    LC_ALL=C xargs true <<<"$2" &>/dev/null ||
        die "A quotation mark is not closed in: $2"$'\n'"Close it on the same line, or put a backslash before it."
    # printf writes its format even for no words, so it is given a first one, which is then dropped.
    while IFS= read -r -d '' word; do split+=("$word"); done < <(LC_ALL=C xargs printf '%s\0' <<<"first $2")
    eval "$1"'=("${split[@]:1}")'
}

# Print a command as it could be typed.
quoted() {
    local word line=""
    for word in "$@"; do
        if [[ ! $word =~ ^[[:alnum:]_./=,:@%+-]+$ ]]; then
            word=$(printf '%q' "$word")
        fi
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
# Descriptor 3 carries its output past grep, which so reads only its standard error.
quietly() {
    { run "$@" 2>&1 >&3 | { grep --line-buffered -v '| INFO |' || true; } >&2; } 3>&1
}

# workflow COMMAND ARGUMENT...
# Run one of the commands of fairseq_xlm_mnzh/training/stages.py.
workflow() {
    "$PYTHON" -m fairseq_xlm_mnzh.training.stages "$@"
}

# own_folder OUT NAME...
# Keep other commands out of OUT until this script ends, and refuse it if a NAME in it holds anything of the user's.
# A process holds the lock for as long as descriptor 8 is open, so a bare `wait` would never end.
own_folder() {
    if [[ ${MNZH_OWNED_FOLDER-} == "$1" ]]; then # by the recipe that runs this one
        workflow check "$@"
    else
        exec 8< <(exec "$PYTHON" -m fairseq_xlm_mnzh.training.stages own "$@")
        read -r _ <&8 || exit 1
    fi
}

# stage FOLDER INPUTS COMMAND...
# Run the command, unless FOLDER was finished by the same one. INPUTS is any text that identifies what it reads.
# Bash overlooks failures in a condition, left of && or ||, and in an argument's $(...). So call this as a plain
# command, and assign INPUTS to a variable first.
stage() {
    stage_after "" "$@"
}

# cheap_stage FOLDER FILE COMMAND...
# Run a stage that is made again without asking when FILE is newer, or when its command has changed.
cheap_stage() {
    stage_after "$2" "$1" "" "${@:3}"
}

# stage_after FILE FOLDER INPUTS COMMAND...
# Run a cheap stage that has inputs or, if FILE is empty, a plain stage.
# The command can see these local variables, so their names are ones that it will not use.
stage_after() {
    local stage_folder=$2 stage_description stage_state
    stage_description=$(quoted "${@:4}")$'\n'$3
    stage_state=$(workflow begin "$stage_folder" - "$1" <<<"$stage_description")
    if [[ $stage_state == finished ]]; then
        printf '%s is finished: skipped\n' "$stage_folder" >&2
    else
        "${@:4}"
        workflow record "$stage_folder/finished" - <<<"$stage_description"
    fi
}

# checksums OPTION...
# Print a checksum of each file that these options of mnzh prepare name, and of the files beside it that hold its other
# side, documents or labels.
checksums() {
    workflow checksums "$@"
}

# write_table FILE TITLES ROW...
# Write a Markdown table and print it. The titles and each row have " | " between their cells.
write_table() {
    workflow table "$@"
}

# has_pairs DATA SPLIT SOURCE TARGET
# Succeed if the prepared folder has pairs of these languages in this split.
has_pairs() {
    local corpus
    for corpus in "$1"/*/; do
        if [[ -f $corpus$2.$3.bin && -f $corpus$2.$4.bin ]]; then return 0; fi
    done
    return 1
}

# generated_lines LOG KIND FIRST_TEXT_COLUMN
# Print one kind of line (S, T or D) from fairseq-generate, in the order of the test set.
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
# Print five translations from even steps through the test set, and then the scores.
show_results() {
    local lines step line name
    lines=$(wc -l <"$1/source.txt")
    step=$(((lines + 4) / 5))
    printf '\n== %s: %d test sentences ==\n' "$(basename "$1")" "$lines"
    for ((line = 1; line <= lines; line += step)); do
        for name in source reference translation; do
            printf '%-13s' "$name"
            sed -n "${line}p" "$1/$name.txt"
        done
        echo
    done
    cat "$1/score.txt"
}
