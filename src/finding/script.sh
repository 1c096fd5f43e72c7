here=$(cd "$(dirname "$0")" && pwd) && work=$(mktemp -d -p "${EHFUZZ_SCRATCH:-${TMPDIR:-/tmp}}") || exit 125
trap 'rm -rf "$work"' EXIT
trap 'exit 125' HUP INT TERM

# Prints a path of the program $1 that holds in any folder.
absolute() {
    path=$(command -v "$1") || path=$1
  case $path in
    [!/]*/*) printf '%s\n' "$PWD/$path" ;;
    *) printf '%s\n' "$path" ;;
  esac
}
