# shellcheck shell=bash
# What building Bezel takes. Source this from the repository's root.

. scripts/lib/packages.sh

OLDEST_RUST=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
OLDEST_NODE=$(sed -n 's/.*"node": ">=\(.*\)".*/\1/p' package.json)

need_build_tools() {
  need apt build-essential ca-certificates cmake curl pkg-config libwebkit2gtk-4.1-dev libdbus-1-dev libasound2-dev \
    libvulkan1
  need dnf gcc gcc-c++ make cmake curl pkgconf-pkg-config webkit2gtk4.1-devel dbus-devel alsa-lib-devel vulkan-loader
  has cmake || need brew cmake
  case $(uname -s) in
    Darwin) xcode-select -p >/dev/null 2>&1 || fail "Apple's tools are missing. Run: xcode-select --install" ;;
    Linux)
      pkg-config --exists webkit2gtk-4.1 dbus-1 alsa ||
        fail "install a C compiler, pkg-config, and the development files of WebKitGTK 4.1, D-Bus and ALSA"
      ;;
    MINGW* | MSYS*)
      powershell -NoProfile -ExecutionPolicy Bypass -Command '. ./scripts/lib/toolchain.ps1; Assert-Prerequisites'
      ;;
  esac
  need_rust
  need_node
}

# is_at_least OLDEST VERSION
is_at_least() { [ "$(printf '%s\n' "$1" "$2" | sort -V | head -n 1)" = "$1" ]; }

need_rust() {
  PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  if ! has cargo; then
    say "Installing Rust with rustup, in ${CARGO_HOME:-$HOME/.cargo}"
    curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --profile default --no-modify-path >&2
  fi
  is_at_least "$OLDEST_RUST" "$(rustc --version | cut -d ' ' -f 2)" ||
    fail "Bezel needs Rust $OLDEST_RUST or later, and this is $(rustc --version). Run: rustup update"
}

need_node() {
  if ! has npm; then
    need apt nodejs npm
    need dnf nodejs npm
    need brew node
  fi
  if ! has npm || ! is_at_least "$OLDEST_NODE" "$(node --version | tr -d v)"; then
    fail "Bezel needs Node.js $OLDEST_NODE or later, with npm. https://nodejs.org has it."
  fi
  if [ ! node_modules/.package-lock.json -nt package-lock.json ]; then
    say "Installing the window's packages with npm"
    npm ci --include=dev --no-audit --no-fund >&2
  fi
}
