"""The scripts for Windows and macOS, run for real among imitations of those systems' tools. It needs pwsh."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
VSWHERE = "Microsoft Visual Studio/Installer/vswhere.exe"
SHELL_TOOLS = ["bash", "basename", "cat", "chmod", "cmp", "cp", "cut", "dirname", "awk", "head", "mkdir", "rm", "sed"]


class System(unittest.TestCase):
    """A checkout, and a PATH that holds nothing but the tools that a test provides."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="Тест [1] "))).resolve()
        self.root, self.tools, self.log = self.folder / "bezel", self.folder / "tools", self.folder / "log"
        shutil.copytree(REPOSITORY / "scripts", self.root / "scripts")
        for name in ("Cargo.toml", "package.json", "tauri.conf.json"):
            shutil.copy(REPOSITORY / name, self.root)
        self.tools.mkdir()
        self.log.touch()
        for name in [*SHELL_TOOLS, "sort", "tr"]:
            (self.tools / name).symlink_to(shutil.which(name))
        self.provide("cmake", "echo cmake version 4.0.2")
        self.provide("node", "echo v22.1.0")

    def provide(self, name: str, script: str = "") -> None:
        file = self.tools / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f'#!/bin/sh\nnote() {{ echo "$*" >>"{self.log}"; }}\n{script}\n')
        file.chmod(0o755)

    def provide_rust(self, host: str, version: str = "1.95.0") -> None:
        self.provide("rustc", f'[ "$1" = --version ] && echo "rustc {version} (0 2026-01-01)" || echo {host}')

    def start(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        kept = {name: value for name, value in os.environ.items() if name.startswith("DOTNET_")}
        own = {"PATH": str(self.tools), "HOME": str(self.folder), "ProgramFiles(x86)": str(self.tools)}
        environment = {**kept, **own, "LC_ALL": "C.UTF-8", "POWERSHELL_TELEMETRY_OPTOUT": "1"}
        return subprocess.run(
            command, check=False, env=environment, cwd=self.folder, capture_output=True, encoding="utf-8"
        )

    def noted(self) -> list[str]:
        return self.log.read_text().splitlines()


class PowerShell(System):
    def setUp(self) -> None:
        super().setUp()
        self.provide(VSWHERE, "echo C:/BuildTools")
        self.provide_rust("x86_64-pc-windows-msvc")
        self.provide("cargo", '[ -e Cargo.toml ] && note cargo "$@"')
        self.provide("npm.cmd", '[ -e package.json ] && note npm "$1"')
        self.provide("../bezel/target/release/bezel.exe", "note window")
        self.provide("../bezel/target/release/bezel-cli.exe", 'printf "%s\\n" "$PWD" "$@"; exit 3')

    def script(self, name: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        return self.start(shutil.which("pwsh"), "-NoProfile", "-File", self.root / "scripts" / name, *arguments)

    def test_run_builds_and_opens_the_window(self) -> None:
        done = self.script("run.ps1")
        self.assertEqual(done.returncode, 0)
        self.assertRegex(done.stderr, r"\ABuilding Bezel. The first build takes about \d+ minutes.\n\Z")
        build = "cargo build --release --locked --target-dir target -p bezel -p bezel-cli"
        self.assertEqual(self.noted(), [build, "window"])

    def test_the_cli_gets_the_arguments_and_the_folder_and_gives_the_status(self) -> None:
        arguments = ["ask", "--model", "acme/toy:Q8_0", "-a", "a b.png", "Что это?"]
        done = self.script("run.ps1", *arguments)
        self.assertEqual((done.returncode, done.stdout.splitlines()), (3, [str(self.folder), *arguments]))

    def test_both_kinds_of_test_are_run(self) -> None:
        self.assertEqual(self.script("test.ps1").returncode, 0)
        self.assertEqual(self.noted(), ["npm ci", "cargo test --workspace --locked", "npm test"])

    def test_a_failed_build_starts_nothing(self) -> None:
        self.provide("cargo", "exit 101")
        self.assertEqual((self.script("run.ps1").returncode, self.noted()), (101, []))

    def test_all_that_is_missing_is_named_before_compiling(self) -> None:
        for name in (VSWHERE, "cmake", "cargo", "node"):
            (self.tools / name).unlink()
        for script in ("run.ps1", "test.ps1"):
            done = self.script(script)
            self.assertEqual((done.returncode, self.noted()), (1, []))
            self.assertRegex(done.stderr, "MSVC.*winget.*\n.*CMake.*\n.*Rust.*\n.*Node.js")

    def test_old_tools_and_visual_studio_without_a_compiler_are_named(self) -> None:
        self.provide(VSWHERE)
        self.provide_rust("x86_64-pc-windows-msvc", "1.9.0")
        self.provide("node", "echo v20.9.0")
        done = self.script("run.ps1")
        self.assertEqual((done.returncode, self.noted()), (1, []))
        self.assertRegex(done.stderr, "MSVC.*\n.*rustup update\n.*Node.js")


class Packaging(System):
    def setUp(self) -> None:
        super().setUp()
        self.provide("npm")

    def package(self) -> subprocess.CompletedProcess[str]:
        return self.start(self.tools / "bash", self.root / "scripts/package")

    def imitate_a_mac(self, sdk: str) -> None:
        """Like mlx-sys, its Cargo compiles the kernels once for each folder. Its installer is a copy of them."""
        self.provide("uname", "echo Darwin")
        self.provide("sw_vers", "echo 26.3")
        self.provide("xcrun", f"echo {sdk}")
        self.provide("xcode-select")
        self.provide("launchctl", "echo Aqua")
        self.provide_rust("aarch64-apple-darwin")
        build = """
            programs=$CARGO_TARGET_DIR/release kernels=$MLX_RS_METAL_PATH/mlx.metallib
            mkdir -p "$programs" "$MLX_RS_METAL_PATH"
            [ -e "$kernels" ] || echo "${MACOSX_DEPLOYMENT_TARGET:-26.3}" >"$kernels"
            for program in bezel bezel-cli; do echo '#!/bin/sh' >"$programs/$program"; done
            chmod +x "$programs/bezel"
        """
        self.provide("cargo", build)
        bundle = """
            note "$TAURI_CONFIG"
            mkdir -p "$CARGO_TARGET_DIR/release/bundle/dmg"
            cp target/package/mlx.metallib "$CARGO_TARGET_DIR/release/bundle/dmg/Bezel.dmg"
        """
        self.provide("npx", bundle)

    def installers(self) -> dict[str, str]:
        return {file.name: file.read_text().strip() for file in (self.root / "target/release/bundle/dmg").iterdir()}

    def test_each_mac_installer_has_kernels_for_its_own_macos_and_not_the_builders(self) -> None:
        self.imitate_a_mac(sdk="26.2")
        self.assertEqual(self.start(self.tools / "bash", self.root / "scripts/run").returncode, 0)
        self.assertEqual(self.package().returncode, 0)
        self.assertEqual(self.installers(), {"Bezel_macos-14.2.dmg": "14.2", "Bezel_macos-26.2.dmg": "26.2"})
        self.assertRegex("".join(self.noted()), '"minimumSystemVersion":"14.2".*"minimumSystemVersion":"26.2"')

    def test_an_older_sdk_makes_one_installer_and_says_why(self) -> None:
        self.imitate_a_mac(sdk="26.1")
        done = self.package()
        self.assertEqual((done.returncode, self.installers()), (0, {"Bezel_macos-14.2.dmg": "14.2"}))
        self.assertIn("needs the SDK of macOS 26.2", done.stderr)

    def imitate_windows(self) -> None:
        self.provide("uname", "echo MINGW64_NT-10.0")
        self.provide_rust("x86_64-pc-windows-msvc")
        self.provide("cargo", "mkdir -p target/release && : >target/release/bezel-cli.exe")
        self.provide("curl", "echo zip >target/package/dxc.zip")
        self.provide("npx", 'note "$@"')
        self.provide("powershell")

    def test_the_windows_installer_gets_dxc_and_its_licence(self) -> None:
        self.imitate_windows()
        self.provide("sha256sum")
        self.provide("../bezel/target/package/dxc/bin/x64/dxcompiler.dll")
        self.provide("../bezel/target/package/dxc/LICENSE-LLVM.txt", "The licence")
        self.assertEqual(self.package().returncode, 0)
        self.assertIn("--config src-tauri/dxc.conf.json", self.noted()[0])
        self.assertTrue((self.root / "target/package/dxcompiler.dll").exists())
        self.assertIn("The licence", (self.root / "target/package/THIRD-PARTY-NOTICES.txt").read_text())

    def test_another_file_in_place_of_dxc_is_refused(self) -> None:
        self.imitate_windows()
        (self.tools / "sha256sum").symlink_to(shutil.which("sha256sum"))
        done = self.package()
        self.assertEqual((done.returncode, self.noted()), (1, []))
        self.assertIn("SHA-256", done.stderr)


if __name__ == "__main__":
    unittest.main()
