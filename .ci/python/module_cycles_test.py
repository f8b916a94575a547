"""The check for cycles, on small crates."""

import tempfile
import unittest
from pathlib import Path

from module_cycles import cycles

ROOT = "mod a; mod b; mod c; pub use b::{Thing, inner::Deep as Renamed}; pub use self::c::*;"
USES_A = "use crate::a::A; mod inner {}"


def cycles_in(files: dict[str, str]) -> list[str]:
    """Unless `files` say otherwise, `b` imports `a`, and `c` imports `b`."""
    others = {"lib.rs": ROOT, "b.rs": USES_A, "c.rs": "use crate::b; pub struct Globbed;"}
    with tempfile.TemporaryDirectory() as folder:
        for name, source in (others | files).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(source, encoding="utf-8")
        return [cycle.replace(f"{folder}/", "") for cycle in cycles(Path(folder, "lib.rs"))]


class Cycles(unittest.TestCase):
    def test_every_way_to_import_is_followed(self) -> None:
        for source in [
            "use crate::b::Thing;",
            "use super::b;",
            "use crate::{a::{X, Y}, b::{self, Z}};",
            "use {std::fs, crate::b::Thing};",
            "use crate::Thing;",
            "use crate::{A, Renamed};",
            "use crate::Globbed;",
            "use super::*; fn f(_: Thing) {}",
            "fn f() { crate::b::g::<u8>(); }",
            "fn f<'a>(_: &'a str) -> char { crate::b::g('\"') }",
            "macro_rules! m { () => { $crate::b::g() } }",
            "mod inner { use super::super::b; }",
            "#[cfg(not(test))] use crate::b;",
            "#[cfg(test)] use std::{fs, io}; use crate::b;",
            "struct S { #[cfg(test)] x: u8, y: crate::Thing }",
        ]:
            with self.subTest(source):
                self.assertEqual(len(cycles_in({"a.rs": source})), 1)

    def test_tests_comments_and_text_import_nothing(self) -> None:
        for source in [
            "#[cfg(test)] use crate::b;",
            "#[cfg(test)] mod tests;",
            "#[cfg(all(test, unix))] mod tests { use crate::b; }",
            "#[test] #[should_panic] fn t() { crate::b::g(); }",
            "#[cfg(test)] impl<A, B> S<A, B> { fn f(_: crate::Thing) {} }",
            "/// [`crate::b`]\n/* crate::b */ fn f() {}",
            'const S: [&str; 2] = ["\\" crate::b", r#"" crate::b"#];',
            "mod inner { use super::b; }",
            "use super::*;",
        ]:
            with self.subTest(source):
                self.assertEqual(cycles_in({"a.rs": source}), [])

    def test_a_cycle_through_folders_names_each_file(self) -> None:
        files = {"a/mod.rs": "mod x;", "a/x.rs": "mod y; use super::b;", "a/x/y.rs": "use super::super::super::c;"}
        [cycle] = cycles_in(files)
        self.assertCountEqual(cycle.split(", "), ["a/x/y.rs imports c", "c.rs imports b", "b.rs imports a"])


if __name__ == "__main__":
    unittest.main()
