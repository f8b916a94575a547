//! Turns the list of commands into [`App::call`](super::App::call) and into TypeScript.

macro_rules! commands {
    (
        using($session:ident, $services:ident, $fields:pat);
        $($name:ident($($argument:ident: $type:ty),*) -> $result:ty => $route:expr;)*
    ) => {
        impl App {
            /// Runs one of the page's commands. It may block, so call it off the main thread.
            pub fn call(
                self: &std::sync::Arc<Self>,
                command: &str,
                arguments: serde_json::Value,
            ) -> Result<serde_json::Value> {
                let invalid = |cause: &dyn std::fmt::Display| {
                    Error::new(ErrorCode::Invalid, format!("{command}: {cause}"))
                };
                let $session = &self.session;
                let $services = &*self.session.services;
                let $fields = $services;
                let is_logged = !$session.window.shows_a_temporary_chat() && !names_a_temporary_chat(&arguments);
                match command {
                    $(stringify!($name) => {
                        #[derive(serde::Deserialize)]
                        struct Arguments { $($argument: $type),* }
                        let Arguments { $($argument),* } =
                            serde_json::from_value(arguments).map_err(|cause| invalid(&cause))?;
                        let route = || -> Result<$result> {
                            let result: $result = $route;
                            Ok(result)
                        };
                        let result = route().inspect_err(|failure| {
                            if is_logged {
                                record_failure(command, failure);
                            }
                        })?;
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

/// Whether an id among a command's arguments is that of a temporary chat, or of something in one.
pub(super) fn names_a_temporary_chat(arguments: &serde_json::Value) -> bool {
    let fields = arguments.as_object().into_iter().flat_map(|fields| fields.values());
    fields.filter_map(serde_json::Value::as_i64).any(crate::chats::is_temporary)
}
