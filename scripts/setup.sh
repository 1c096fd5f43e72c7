#!/usr/bin/env bash
# Installs the system packages that a make target needs, if they are missing.
#   setup.sh build|test|wine32|bench
set -euo pipefail

build=(build-essential cmake libclang-dev libz3-dev pkg-config)
test=(clang-22 lld-22 llvm-22 llvm-19 llvm-16 wine wine64 g++-mingw-w64-x86-64
  libxml2-utils parallel shellcheck)

case ${1:-} in
  build) wanted=("${build[@]}") ;;
  test) wanted=("${build[@]}" "${test[@]}") ;;
  wine32) wanted=("${build[@]}" "${test[@]}" wine32:i386) ;;
  bench) wanted=("${build[@]}" "${test[@]}" csmith libcsmith-dev) ;;
  *)
    echo "usage: $0 build|test|wine32|bench" >&2
    exit 2
    ;;
esac

if [ "$1" != build ] && ! { cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1; then
  echo "Installing rustfmt and clippy"
  rustup component add rustfmt clippy
fi

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian or Ubuntu, so nothing is installed for you."
  echo "ehfuzz needs your system's equivalents of: ${wanted[*]}"
  exit 0
fi

missing=()
for package in "${wanted[@]}"; do
  if ! dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed'; then
    missing+=("$package")
  fi
done
[ ${#missing[@]} -gt 0 ] || exit 0

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

echo "Installing: ${missing[*]}"
if [ "$1" = wine32 ]; then as_root dpkg --add-architecture i386; fi
as_root apt-get update -qq

# Debian 12 has LLVM 22 only in its security archive, which a minimal system does not list.
if [[ " ${missing[*]} " = *-22\ * ]] && ! apt-cache show llvm-22 >/dev/null 2>&1; then
  # shellcheck disable=SC2016 # apt expands it.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' | sed -n 1p)
  if [ -n "$mirror" ]; then
    list=/etc/apt/sources.list.d/bookworm-security.list
    echo "Adding Debian's security archive as $list"
    echo "deb ${mirror%/}-security bookworm-security main" | as_root tee "$list" >/dev/null
    as_root apt-get update -qq || as_root rm "$list"
  fi
fi
if ! as_root env DEBIAN_FRONTEND=noninteractive \
  apt-get install -y -qq --no-install-recommends "${missing[@]}"; then
  echo "Could not install: ${missing[*]}" >&2
  echo "If this release lacks an LLVM version, add the LLVM project's apt source and try again." >&2
  exit 1
fi
