//! Keeps `ui/src/api/bindings.ts` equal to the commands and events.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;

use ts_rs::{Config, TS, TypeVisitor};

pub(super) struct Bindings {
    config: Config,
    types: BTreeMap<String, String>,
    commands: String,
}

impl Bindings {
    /// Declares `T` and all that it mentions.
    pub fn name<T: TS + 'static>(&mut self) -> String {
        self.visit::<T>();
        T::name(&self.config)
    }

    pub fn command<R: TS + 'static>(&mut self, name: &str, arguments: &[String]) {
        let result = self.name::<R>();
        let arguments =
            if arguments.is_empty() { String::new() } else { format!("{{ {} }}", arguments.join("; ")) };
        writeln!(self.commands, "  {name}: {{ takes: [{arguments}]; gives: {result} }};").unwrap();
    }
}

impl TypeVisitor for Bindings {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_some() {
            let declaration = T::decl(&self.config);
            match self.types.insert(T::ident(&self.config), declaration.clone()) {
                Some(earlier) => assert_eq!(earlier, declaration, "two types have one name"),
                None => T::visit_dependencies(self),
            }
        }
        T::visit_generics(self);
    }
}

#[test]
fn bindings_are_current() {
    let config = Config::new().with_large_int("number");
    let mut bindings = Bindings { config, types: BTreeMap::new(), commands: String::new() };
    super::commands::describe(&mut bindings);
    bindings.name::<crate::events::Event>();
    bindings.name::<crate::Error>();

    let mut text = "// Written by `cargo test --workspace --lib bindings`. Do not edit.\n\n".to_owned();
    for declaration in bindings.types.values() {
        writeln!(text, "export {}\n", declaration.replace(" \n", "\n")).unwrap();
    }
    writeln!(text, "export interface Commands {{\n{}}}", bindings.commands).unwrap();

    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../ui/src/api/bindings.ts");
    if !fs::read_to_string(path).is_ok_and(|old| old.lines().eq(text.lines())) {
        fs::write(path, text).unwrap();
        panic!("bindings.ts was out of date and has been rewritten: commit it");
    }
}
