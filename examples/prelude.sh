# What the shell examples share. Their argument, the path of the program, becomes `keyless`, run in a scratch folder.
set -eu
program=$(realpath "${1:?give the path of the keyless program}")
keyless() { "$program" "$@"; }
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

# Prints a command line, and runs it.
show() {
    printf '\n$ %s\n' "$1"
    eval "$1"
}
