//! `ideabench run`.

use bench_models::Study;

use crate::app::App;
use crate::deliver;
use crate::error::{Error, Result, Status};
use crate::model_args::{self, ModelArgs};
use crate::spec_args::SourceArgs;
use crate::study_args::StudyArgs;

#[derive(clap::Args, serde::Serialize)]
pub(crate) struct Args {
    /// The idea; `list` shows them [default: this program's own]
    #[serde(skip)]
    idea: Option<String>,
    /// The track [default: the idea's own, or tabular]
    #[arg(long, value_name = "T")]
    track: Option<String>,
    #[command(flatten)]
    #[serde(skip)]
    source: SourceArgs,
    #[command(flatten)]
    #[serde(flatten)]
    models: ModelArgs,
    #[command(flatten)]
    #[serde(flatten)]
    study: StudyArgs,
}

pub(crate) fn run(args: &Args, app: &App) -> Result<Status> {
    let spec = args.source.spec(args)?;
    let stand = model_args::stand(app, &spec, &args.study.stand.store, args.study.output.output.dry_run)?;
    let study = args.idea.iter().fold(model_args::study(app, &spec.arms)?, Study::idea);
    let experiment = model_args::with_command(study.experiment().map_err(Error::other)?, &spec.arms);
    let name = format!("{}-{}", experiment.idea(), experiment.track());
    deliver::study(app, &args.study.output, &name, stand, experiment, &spec.options)
}
