# scripts/run for PowerShell: names what is missing, builds Bezel into target\release, and starts it.
#
#   scripts\run.ps1           the window
#   scripts\run.ps1 ARG...    bezel-cli with these arguments

. "$PSScriptRoot/lib/toolchain.ps1"

Assert-Prerequisites
if (-not (Test-Path "$Root/target/release/bezel.exe")) {
    # As in lib/build.sh.
    $minutes = 7 + [int](22 / [Environment]::ProcessorCount)
    [Console]::Error.WriteLine("Building Bezel. The first build takes about $minutes minutes.")
}
Invoke-Step cargo 'build', '--release', '--locked', '--target-dir', 'target', '-p', 'bezel', '-p', 'bezel-cli'

$program = if ($args.Count -gt 0) { 'bezel-cli' } else { 'bezel' }
& "$Root/target/release/$program.exe" @args
exit $LASTEXITCODE
