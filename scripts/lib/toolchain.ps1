# What building Bezel takes on Windows. These scripts keep to Windows PowerShell 5.1, which every Windows has.

$ErrorActionPreference = 'Stop'
$Root = Split-Path (Split-Path $PSScriptRoot)

function Test-Program([string] $Name) {
    [bool](Get-Command $Name -CommandType Application -ErrorAction SilentlyContinue)
}

function Test-Version([string] $Name, [version] $Oldest) {
    (Test-Program $Name) -and "$(& $Name --version)" -match '\d+\.\d+\.\d+' -and [version]$Matches[0] -ge $Oldest
}

# Rust and CMake find MSVC through Visual Studio's installer too, so it need not be on the PATH.
function Test-Msvc {
    $vswhere = "${env:ProgramFiles(x86)}/Microsoft Visual Studio/Installer/vswhere.exe"
    $processor = if ($env:PROCESSOR_ARCHITECTURE -eq 'ARM64') { 'ARM64' } else { 'x86.x64' }
    $tools = "Microsoft.VisualStudio.Component.VC.Tools.$processor"
    (Test-Path -LiteralPath $vswhere) -and (& $vswhere -products '*' -prerelease -requires $tools -property installationPath)
}

function Get-MissingPrerequisite {
    $rust = (Select-String -LiteralPath "$Root/Cargo.toml" -Pattern '^rust-version = "(.*)"').Matches[0].Groups[1].Value
    $node = (Get-Content -LiteralPath "$Root/package.json" -Raw | ConvertFrom-Json).engines.node.TrimStart('>', '=')
    if (-not (Test-Msvc)) {
        'MSVC, the C++ build tools: winget install Microsoft.VisualStudio.2022.BuildTools ' +
        '--override "--wait --passive --add Microsoft.VisualStudio.Workload.VCTools --includeRecommended"'
    }
    if (-not (Test-Program cmake)) {
        'CMake: winget install Kitware.CMake'
    }
    if (-not (Test-Program cargo)) {
        'Rust: winget install Rustlang.Rustup'
    } elseif (-not (Test-Version rustc $rust)) {
        "Rust $rust or later: rustup update"
    }
    if (-not (Test-Version node $node) -or -not (Test-Program npm.cmd)) {
        "Node.js $node or later, with npm: winget install OpenJS.NodeJS.LTS"
    }
}

# Names all that is missing at once. MSVC needs an administrator, so nothing is installed unasked.
function Assert-Prerequisites {
    $missing = @(Get-MissingPrerequisite)
    if ($missing) {
        [Console]::Error.WriteLine('error: Bezel cannot be built without these. Install them, and open a new terminal.')
        $missing | ForEach-Object { [Console]::Error.WriteLine("  $_") }
        exit 1
    }
}

# Runs a program in the repository's root, and ends the script if it fails.
function Invoke-Step([string] $Program, [string[]] $Arguments) {
    Push-Location -LiteralPath $Root
    try { & $Program @Arguments } finally { Pop-Location }
    if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }
}
