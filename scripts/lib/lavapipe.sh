# shellcheck shell=bash
# A software Vulkan adapter, for a machine with no GPU. Source this from the repository's root.

. scripts/lib/packages.sh

need_lavapipe() {
  need apt libvulkan1 mesa-vulkan-drivers
  # A recent llvmpipe is about four times as fast as Debian 12's.
  local mesa=$PWD/target/ci/mesa
  if [ ! -d /dev/dri ] && has micromamba; then
    mkdir -p target/ci
    # Two checks may get here at once.
    flock "$mesa.lock" sh -c "[ -d '$mesa' ] || micromamba create --yes --quiet --prefix '$mesa' --channel conda-forge mesa-lavapipe"
    VK_ICD_FILENAMES=$mesa/share/vulkan/icd.d/lvp_icd.$(uname -m).json
    export VK_ICD_FILENAMES
  fi
}
