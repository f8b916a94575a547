# shellcheck shell=bash
# A software Vulkan adapter, for a machine with no GPU. Source this from the repository's root.

. scripts/lib/packages.sh

need_lavapipe() {
  need apt libvulkan1 mesa-vulkan-drivers
  ! wants_recent_lavapipe || use_recent_lavapipe
}

wants_recent_lavapipe() { [ ! -d /dev/dri ] && has micromamba; }

# conda-forge's has cooperative matrices, and is about four times as fast as Debian 12's.
use_recent_lavapipe() {
  local mesa=$PWD/target/ci/mesa
  mkdir -p target/ci
  # Two checks may get here at once.
  flock "$mesa.lock" sh -c "[ -d '$mesa' ] || micromamba create --yes --quiet --prefix '$mesa' --channel conda-forge mesa-lavapipe"
  VK_ICD_FILENAMES=$mesa/share/vulkan/icd.d/lvp_icd.$(uname -m).json
  export VK_ICD_FILENAMES
}
