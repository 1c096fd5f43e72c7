#!/bin/sh
# Usage: run-on-wine.sh OBJECT
# Links OBJECT with driver.cpp, and makes the failing run under Wine.
# Exits with 0 if the run is right, with 1 if it is wrong, and with 125 if it cannot be made.

here=$(cd "$(dirname "$0")" && pwd) && work=$(mktemp -d -p "${EHFUZZ_SCRATCH:-${TMPDIR:-/tmp}}") || exit 125
trap 'rm -rf "$work"' EXIT
trap 'exit 125' HUP INT TERM
cp "$1" "$work/program.obj" && cd "$work" || exit 125

# Prints the path of the program $1, which may have a version in its name.
tool() {
  command -v "$1" && return
  printf '%s\n' "$PATH" | tr : '\n' | while read -r folder; do
    for path in "$folder/$1"-[0-9]*; do [ -x "$path" ] && echo "$path"; done
  done | sort -V | tail -n 1 | grep . || { echo "$1 is not installed" >&2 && false; }
}

wine=$(tool wine) || exit 125
# LINK

export WINEPREFIX="${WINEPREFIX:-${XDG_CACHE_HOME:-$HOME/.cache}/ehfuzz/wine}" WINEDEBUG=-all
export WINEDLLOVERRIDES='mscoree,mshtml=;winedbg.exe=d'
if [ ! -d "$WINEPREFIX/drive_c" ]; then
  mkdir -p "$WINEPREFIX" && "$wine" wineboot --init >/dev/null 2>&1
fi

# Wine may exit with 0 after a crash, so only the output counts. On a busy machine it may fail to start.
for _ in 1 2 3; do
  timeout 30 "$wine" program.exe >raw 2>errors </dev/null
  tr -d '\r' <raw >output
  grep -qx started output || continue
  grep -vx started output
  grep -qx right output && exit 0
  grep -q '^wrong' output || echo 'wrong: the program crashed, or did not end'
  exit 1
done
cat errors >&2
echo 'Wine cannot start programs of this target' >&2
exit 125
