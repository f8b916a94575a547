//! `bezel-cli rm`

use anyhow::Result;
use bezel_core::library::Condition;

#[derive(clap::Args)]
pub struct Rm {
    /// Names from `models`
    #[arg(required = true)]
    models: Vec<String>,
}

impl Rm {
    pub fn run(self) -> Result<()> {
        let library = super::open()?;
        for model in &self.models {
            let before = library.models()?;
            let name = library.remove(model)?;
            if before.iter().any(|it| it.name == name && it.condition == Condition::Unavailable) {
                eprintln!("Forgot {name}. Its folder is not available, so its files stay there.");
            } else {
                eprintln!("Deleted {name}");
            }
        }
        Ok(())
    }
}
