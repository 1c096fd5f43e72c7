here=$(cd "$(dirname "$0")" && pwd) && work=$(mktemp -d) || exit 125
trap 'rm -rf "$work"' EXIT
trap 'exit 125' HUP INT TERM

# Prints a path of the program $1 that holds in any folder.
absolute() {
  case $(command -v "$1") in
    /*) command -v "$1" ;;
    '') printf '%s\n' "$1" ;;
    *) printf '%s\n' "$PWD/$(command -v "$1")" ;;
  esac
}
