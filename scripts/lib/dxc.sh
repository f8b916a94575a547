# shellcheck shell=bash
# Microsoft's shader compiler, without which DirectX gives wgpu neither subgroups nor f16.

# From this release on, dxcompiler.dll needs no dxil.dll.
DXC_URL=https://github.com/microsoft/DirectXShaderCompiler/releases/download/v1.8.2502/dxc_2025_02_20.zip
DXC_SHA256=70b1913a1bfce4a3e1a5311d16246f4ecdf3a3e613abec8aa529e57668426f85

# stage_dxc FOLDER puts dxcompiler.dll there, and adds its licence to the notices.
stage_dxc() {
  local archive=$1/dxc.zip architecture=x64
  [[ $(rustc --print host-tuple) != aarch64-* ]] || architecture=arm64
  [ -e "$archive" ] || curl --proto '=https' -fsSL -o "$archive" $DXC_URL
  if ! sha256sum --check --status <<<"$DXC_SHA256  $archive"; then
    rm "$archive"
    fail "the download of $DXC_URL does not have the expected SHA-256"
  fi
  powershell -NoProfile -Command "Expand-Archive -Force $archive $1/dxc"
  cp "$1/dxc/bin/$architecture/dxcompiler.dll" "$1/"
  { printf '\nFor dxcompiler.dll, from %s:\n\n' $DXC_URL && cat "$1/dxc/LICENSE-LLVM.txt"; } >>"$1/THIRD-PARTY-NOTICES.txt"
}
