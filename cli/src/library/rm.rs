//! `bezel-cli rm`

use anyhow::Result;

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
            eprintln!("Deleted {}", library.remove(model)?);
        }
        Ok(())
    }
}
