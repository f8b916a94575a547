//! Turns the list of commands into [`App::call`](super::App::call) and into TypeScript.

macro_rules! commands {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        impl App {
            /// Runs one of the page's commands. It may block, so call it off the main thread.
            pub fn call(
                self: &std::sync::Arc<Self>,
                command: &str,
                arguments: serde_json::Value,
            ) -> Result<serde_json::Value, crate::Error> {
                let invalid = |cause: &dyn std::fmt::Display| {
                    crate::Error::new(crate::ErrorCode::Invalid, format!("{command}: {cause}"))
                };
                match command {
                    $(stringify!($name) => {
                        #[derive(serde::Deserialize)]
                        struct Arguments { $($argument: $type),* }
                        let Arguments { $($argument),* } =
                            serde_json::from_value(arguments).map_err(|cause| invalid(&cause))?;
                        let result: $result = self
                            .$name($($argument),*)
                            .inspect_err(|failure| super::log::record_failure(command, failure))?;
                        serde_json::to_value(result).map_err(|cause| invalid(&cause))
                    })*
                    _ => Err(invalid(&"no such command")),
                }
            }
        }

        #[cfg(test)]
        pub(super) fn describe(bindings: &mut super::bindings::Bindings) {
            $(
                let arguments = [$(format!("{}: {}", stringify!($argument), bindings.name::<$type>())),*];
                bindings.command::<$result>(stringify!($name), &arguments);
            )*
        }
    };
}
