# shellcheck shell=bash
# The release build of both programs. Source this from the repository's root.

. scripts/lib/toolchain.sh
. scripts/lib/mlx.sh

# Its processor time is shared by the cores, but for the largest crates, which wait for one another.
minutes_of_first_build() {
  echo $((7 + 22 / $(getconf _NPROCESSORS_ONLN)))
}

# build_programs TARGET_DIR leaves them in $programs, and sets $features to the Cargo features that they have.
build_programs() {
  # mlx-sys leaves MLX's compiled kernels in the second.
  export CARGO_TARGET_DIR=$PWD/$1 MLX_RS_METAL_PATH=$PWD/$1/mlx/metal
  programs=$CARGO_TARGET_DIR/release features=
  need_build_tools
  [ -e "$programs/bezel" ] || say "Building Bezel. The first build takes about $(minutes_of_first_build) minutes."
  ! can_build_mlx || features=bezel/mlx,bezel-cli/mlx
  # Cargo does not know of MLX's kernels, so it would not make them again.
  [ -z "$features" ] || [ -e "$MLX_RS_METAL_PATH/mlx.metallib" ] || cargo clean --release -p mlx-sys
  cargo build --release --locked -p bezel -p bezel-cli --features "$features"
  [ -z "$features" ] || copy_metallib "$programs"
}
