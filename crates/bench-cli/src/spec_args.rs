//! The flags that fill in a [`Spec`], each named as its field, and the files that do so too.

use std::path::{Path, PathBuf};

use bench_core::{ArmSpec, Direction, Draft, SPEC_FILE, Spec, option_words};
use clap::builder::{PossibleValue, PossibleValuesParser};
use serde::Serialize;
use serde_json::{Value, json};

use crate::app::program;
use crate::console::{note, wrap};
use crate::error::{Error, Result};

/// The flag by which Python hands over its keywords.
pub(crate) const KEYWORDS: &str = "keywords";

/// What fills in a spec besides the flags.
#[derive(clap::Args)]
pub(crate) struct SourceArgs {
    /// Read options from this TOML file; flags win over it [default: ideabench.toml, if it is here]
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
    #[arg(long = KEYWORDS, value_name = "JSON", hide = true, conflicts_with = "spec")]
    keywords: Option<String>,
}

impl SourceArgs {
    /// The spec of a command whose flags are `flags`. The other source fills in only what those could.
    pub(crate) fn spec(&self, flags: &impl Serialize) -> Result<Spec> {
        let given = Draft::of(flags)?;
        let (mut under, file) = self.draft()?;
        let fields = json!(flags);
        let unused: Vec<_> = under.keys().filter(|key| fields.get(key).is_none()).map(str::to_owned).collect();
        unused.iter().for_each(|key| drop(under.remove(key)));
        match (file, unused.join(", ")) {
            (Some(file), unused) if unused.is_empty() => note(format_args!("read {}", file.display())),
            (Some(file), unused) => {
                note(wrap("", &format!("read {}, but for what other commands use: {unused}", file.display())));
            }
            (None, unused) if unused.is_empty() => {}
            (None, unused) => return Err(Error::other(format!("this kind of study does not take {unused}"))),
        }
        Ok(given.over(under).spec()?)
    }

    fn draft(&self) -> Result<(Draft, Option<&Path>)> {
        if let Some(keywords) = &self.keywords {
            let keywords: Value = serde_json::from_str(keywords).map_err(Error::other)?;
            return Ok((Draft::of(&keywords)?, None));
        }
        let Some(path) = self.spec.as_deref().or(Some(Path::new(SPEC_FILE)).filter(|path| path.exists())) else {
            return Ok((Draft::default(), None));
        };
        let (name, file) = (path.display().to_string(), std::fs::File::open(path).map_err(Error::io("read", path))?);
        let text = bench_tracks::table::read_text(&name, file).map_err(Error::other)?;
        Ok((Draft::from_toml(&name, &text)?, Some(path)))
    }
}

/// A command line that trains these arms. `start` is what follows the program's name.
pub(crate) fn command_line(start: &[&str], arms: &ArmSpec) -> Vec<String> {
    let mut arms = arms.clone();
    let direction =
        arms.direction.take().map(|way| if way == Direction::Maximize { "--maximize" } else { "--minimize" });
    let start = start.iter().map(|&word| word.to_owned());
    [program()].into_iter().chain(start).chain(option_words(&arms)).chain(direction.map(str::to_owned)).collect()
}

/// Parses a number that a spec can hold.
pub(crate) fn finite(text: &str) -> Result<f64, &'static str> {
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number),
        Ok(_) => Err("it is not finite"),
        Err(_) => Err("it is not a number"),
    }
}

#[derive(Clone, clap::Args, Serialize)]
#[group(multiple = false)]
#[serde(into = "Option<Direction>")]
struct DirectionArgs {
    /// Lower scores are better
    #[arg(long)]
    minimize: bool,
    /// Higher scores are better
    #[arg(long)]
    maximize: bool,
}

impl From<DirectionArgs> for Option<Direction> {
    fn from(args: DirectionArgs) -> Self {
        args.minimize.then_some(Direction::Minimize).or(args.maximize.then_some(Direction::Maximize))
    }
}

/// How someone's own training program is run and read.
#[derive(clap::Args, Serialize)]
pub(crate) struct CommandArgs {
    #[command(flatten)]
    direction: DirectionArgs,
    /// What a run scores if it diverges or does worse than this, such as a trivial predictor's score
    /// [default: a run that diverges gets the worst score of the study]
    #[arg(long, value_name = "V", allow_hyphen_values = true, value_parser = finite)]
    worst: Option<f64>,
    /// Let another number of the result rise (latency_ms=+5%) or fall (recall=-0.01) by at most this (repeatable)
    #[arg(long, value_name = "METRIC=LIMIT")]
    guard: Vec<String>,
    /// Set a variable for both programs; its value may hold placeholders (repeatable)
    #[arg(long, value_name = "NAME=VALUE")]
    env: Vec<String>,
    /// The idea's name in the report and the ledger; give one for each idea [default: what its command adds]
    #[arg(long)]
    name: Vec<String>,
    /// The family of attempts that the ledger corrects for each other [default: exec]
    #[arg(long, value_name = "NAME")]
    track: Option<String>,
    /// The score's name in the report [default: score]
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,

    /// Read the validation score from the one group of this pattern's last match
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, help_heading = SCORES)]
    val_regex: Option<String>,
    /// Read the test score from the one group of this pattern's last match
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, help_heading = SCORES)]
    test_regex: Option<String>,
    /// Read the scores from this CSV, JSON or JSON Lines file, such as '{run_dir}/**/metrics.csv'
    #[arg(long, value_name = "PATTERN", help_heading = SCORES)]
    scores_file: Option<String>,
    /// The key or column of the validation score [default: val]
    #[arg(long, value_name = "KEY", help_heading = SCORES)]
    val_key: Option<String>,
    /// The key or column of the test score [default: test]
    #[arg(long, value_name = "KEY", help_heading = SCORES)]
    test_key: Option<String>,
    /// Run this after each training, and take the scores from it alone
    #[arg(long, value_name = "CMD", help_heading = SCORES)]
    score_command: Option<String>,
}

const SCORES: &str = "Reading the scores";

/// How arms are tuned and compared.
#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Protocol")]
pub(crate) struct ProtocolArgs {
    /// How both arms are tuned [default: strict; fixed in exec and try with no --tune]
    #[arg(long, value_parser = protocols())]
    protocol: Option<String>,
    /// Number of pairs [default: 8, or enough to pass a correction]
    #[arg(long, value_name = "N")]
    seeds: Option<usize>,
    /// Look at 8, 16, 32 and 64 pairs, as far as N (8 to 64) allows, and stop once the verdict is settled
    #[arg(long, value_name = "N")]
    max_seeds: Option<usize>,
    /// Use the seeds K, K+1, ... [default: 0]
    #[arg(long, value_name = "K")]
    first_seed: Option<u64>,
    /// Confirm a winner, on seeds that this store has never used
    #[arg(long)]
    fresh: bool,
    /// Fix a knob, for every arm that has it, or for one: idea.lr=0.01 (repeatable)
    #[arg(long, value_name = "KNOB=V")]
    set: Vec<String>,
    /// Tune a knob from a grid; a kind and bounds are optional: warmup=count:100,300,900@1..5000 (repeatable)
    #[arg(long, value_name = "KNOB=V,V,V")]
    tune: Vec<String>,
    /// Call the arms equivalent if the interval lies within this: 1% of the baseline, or 0.02
    #[arg(long, value_name = "SIZE")]
    margin: Option<String>,
    /// Call a result significant when p is at most this [default: 0.05]
    #[arg(long, value_name = "P", value_parser = finite)]
    alpha: Option<f64>,
    /// Declare that this arm, baseline or idea, has no luck, so that its score may ignore the seed (repeatable)
    #[arg(long, value_name = "ARM")]
    deterministic: Vec<String>,
}

fn protocols() -> PossibleValuesParser {
    PossibleValuesParser::new([
        PossibleValue::new("strict").help("tune by validation score, and let the loser appeal"),
        PossibleValue::new("classic").help("tune once, on test scores; biased, and kept for comparison"),
        PossibleValue::new("fixed").help("tune nothing: one run for each arm and seed"),
    ])
}

/// What else is asked of one idea: why it works, and whether its win holds.
#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Why it works, and whether it holds")]
pub(crate) struct ScrutinyArgs {
    /// Compare the full idea with one that has these knobs set, such as no_momentum:momentum=0 (repeatable)
    #[arg(long, value_name = "NAME:KNOB=V,...")]
    ablate: Vec<String>,
    /// Test that the idea lowers or raises one of its runs' probes, such as dead_units=lower (repeatable)
    #[arg(long, value_name = "PROBE=lower|higher")]
    predict: Vec<String>,
    /// Put a win through challenges: longer training, more data, a larger model, equal budgets, known tricks
    #[arg(long)]
    vet: bool,
    /// Vet on this ladder of budgets: multiples [default: 1,4,16], or a knob and its values (steps=200,800,3200),
    /// which exec requires. The first is the study's own
    #[arg(long, value_name = "LADDER")]
    budget: Option<String>,
    /// Vet with a challenge that sets these knobs in both arms, such as big:width=512,depth=12 (repeatable)
    #[arg(long, value_name = "NAME:KNOB=V,...")]
    challenge: Vec<String>,
}
