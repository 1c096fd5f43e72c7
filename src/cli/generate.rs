//! `ehfuzz gen`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ehfuzz_gen::{Config, Form, Kind};
use strum::VariantArray;

use super::{Status, output};
use crate::error::Error;
use crate::finding::Origin;
use crate::target::TargetName;
use crate::{console, seed};

/// Print one generated program
#[derive(clap::Args)]
#[command(after_help = "\
Without --form or --index, the program is one that LLVM can read and compile.

Examples:
  ehfuzz gen --seed 7 --target x86 --form funclet
  ehfuzz gen --seed 7 --index 412")]
pub(super) struct Args {
    /// Decides the program [default: random, and printed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Print the program with this index in the campaign of the same --seed and --target
    #[arg(long, value_name = "I", conflicts_with_all = ["form", "kind"])]
    index: Option<u64>,
    /// How the program writes its exception handling
    #[arg(long, value_parser = variants::<Form>())]
    form: Option<Form>,
    /// The shape of its control flow
    #[arg(long, value_parser = variants::<Kind>())]
    kind: Option<Kind>,
    /// The targets to choose among [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    target: Vec<TargetName>,
}

/// Parses the name of a variant, and lets `--help` list them.
fn variants<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + Copy + Into<&'static str> + Send + Sync,
{
    PossibleValuesParser::new(T::VARIANTS.iter().map(|&variant| variant.into())).map(|name| {
        *T::VARIANTS.iter().find(|&&it| it.into() == name).expect("clap has checked the name")
    })
}

impl Args {
    pub(super) fn run(self) -> Result<Status, Error> {
        let seed = self.seed.unwrap_or_else(|| {
            let seed = seed::random();
            console::note(&format!("seed {seed}"));
            seed
        });
        let program = match self.index {
            Some(index) => Origin { index, seed }.generate(&self.target),
            None => ehfuzz_gen::from_seed(seed, &self.config()?),
        };
        output::print(&program.module)?;
        Ok(Status::Clean)
    }

    fn config(&self) -> Result<Config, Error> {
        let mut config = Config::default();
        config.targets = TargetName::expand(&self.target);
        config.forms = self.form.map_or(vec![Form::Funclet, Form::Landingpad], |form| vec![form]);
        config.for_llvm = self.form.is_none();
        config.kinds.retain(|&kind| self.kind.is_none_or(|wanted| wanted == kind));
        if !config.is_satisfiable() {
            return Err(Error::Usage("no program for that --target has that --form".to_owned()));
        }
        Ok(config)
    }
}
