# scripts/test for PowerShell: names what is missing, and runs Rust's tests and the UI's.

. "$PSScriptRoot/lib/toolchain.ps1"

Assert-Prerequisites
if (-not (Test-Path -LiteralPath "$Root/node_modules")) { Invoke-Step npm.cmd 'ci', '--include=dev', '--no-audit', '--no-fund' }
Invoke-Step cargo 'test', '--workspace', '--locked'
Invoke-Step npm.cmd 'test'
