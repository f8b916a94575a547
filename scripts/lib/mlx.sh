# shellcheck shell=bash
# Building with MLX on a Mac. Source this from the repository's root.

# MLX builds its NAX kernels, for the M5's matrix units, only if both the SDK and the deployment target are this new.
OLDEST_MACOS_WITH_NAX=26.2

# Prints what keeps this Mac from building MLX, if anything does.
mlx_obstacle() {
  local cmake_version
  cmake_version=$(cmake --version 2>/dev/null | awk -F '[ .]' 'NR == 1 { print $3 * 100 + $4 }') || true
  if [ "$(rustc --print host-tuple)" != aarch64-apple-darwin ]; then
    echo "it needs Apple silicon, and a Rust toolchain for it"
  elif [ "$(sw_vers -productVersion | cut -d . -f 1)" -lt 14 ]; then
    echo "it needs macOS 14 or later"
  elif [ "${cmake_version:-0}" -lt 325 ]; then
    echo "it needs CMake 3.25 or later (brew install cmake)"
  elif ! xcrun -sdk macosx metal --version >/dev/null 2>&1; then
    echo "it needs the Metal compiler (install Xcode, then run: xcodebuild -downloadComponent MetalToolchain)"
  fi
}

# Succeeds on a Mac that can build MLX. On any other Mac it says why not.
can_build_mlx() {
  [ "$(uname -s)" = Darwin ] || return 1
  local obstacle
  obstacle=$(mlx_obstacle)
  [ -n "$obstacle" ] || return 0
  echo "Building without MLX: $obstacle. Bezel can still use the GPU, through wgpu." >&2
  return 1
}

can_build_nax_kernels() {
  ! is_at_least $OLDEST_MACOS_WITH_NAX "$(xcrun -sdk macosx --show-sdk-version)" || return 0
  echo "Leaving out the build for the M5's matrix units: it needs the SDK of macOS $OLDEST_MACOS_WITH_NAX." >&2
  return 1
}

# Puts the kernels into the folder of the built programs, so that the folder can be moved.
copy_metallib() {
  local metallib=$MLX_RS_METAL_PATH/mlx.metallib
  cmp -s "$metallib" "$1/mlx.metallib" || cp "$metallib" "$1/"
}
