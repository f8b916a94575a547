# shellcheck shell=bash
# Installs what is missing, and says so first. Source this from the repository's root.

say() { echo "$*" >&2; }

fail() {
  say "error: $*"
  exit 1
}

has() { command -v "$1" >/dev/null 2>&1; }

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  elif has sudo; then
    sudo "$@"
  else
    fail "this needs root, and there is no sudo. Run as root: $*"
  fi
}

# need MANAGER PACKAGE... does nothing on a system that has another package manager.
need() {
  local manager=$1 package missing=()
  [ "$manager" = "$(package_manager)" ] || return 0
  for package in "${@:2}"; do
    is_installed "$manager" "$package" || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "Installing with $manager: ${missing[*]}"
  case $manager in
    apt)
      # One broken source must not keep the others from being used.
      as_root apt-get update -qq || true
      as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=600 "${missing[@]}"
      ;;
    dnf) as_root dnf install -y -q "${missing[@]}" ;;
    brew) brew install "${missing[@]}" ;;
  esac >&2
}

package_manager() {
  if [ "$(uname -s)" = Darwin ]; then
    ! has brew || echo brew
  elif has apt-get; then
    echo apt
  elif has dnf; then
    echo dnf
  fi
}

is_installed() {
  case $1 in
    apt) [ "$(dpkg-query -W -f '${db:Status-Status}' "$2" 2>/dev/null)" = installed ] ;;
    dnf) rpm -q --whatprovides "$2" >/dev/null ;;
    brew) brew list --versions "$2" >/dev/null ;;
  esac
}
