//! Writes what a study found as a report.

use std::path::Path;

use serde_json::json;

use super::arms::{BASELINE, IDEA};
use super::conduct::Findings;
use super::plan::Plan;
use super::{mechanism, warnings};
use crate::protocol::{ArmRuns, Contender, Contrast};
use crate::report::*;
use crate::run::{Config, Outcome, Protocol, Result, mean_and_std, median};
use crate::snapshot::ask_git;

pub(super) fn assemble(plan: &Plan, findings: &Findings) -> Result<BenchReport> {
    let (experiment, own) = (&plan.experiment, &findings.own);
    let [baseline, idea] = own.sides.each_ref().map(|side| Scores::of(side.scores.clone()));
    let [baseline_config, idea_config] = own.arms.each_ref().map(|arm| Some(arm.tuner.config().to_json()));
    let pair = |(index, &seed)| Pair { seed, baseline: chosen(own, BASELINE, index), idea: chosen(own, IDEA, index) };
    let sweep_seeds = match plan.protocol() {
        Protocol::Strict => plan.terms().tuning_seeds()[..1].to_vec(),
        Protocol::Classic => plan.terms().tuning_seeds(),
        Protocol::Fixed => own.seeds.clone(),
    };
    let [baseline_sweep, idea_sweep] = [BASELINE, IDEA].map(|arm| Some(sweep(plan, own, arm, &sweep_seeds)));
    let comparison = own.comparison()?;
    let [baseline_runs, idea_runs] = own.sides.each_ref().map(ArmRuns::outcomes);
    let metrics = OtherMetric::all(&baseline_runs, &idea_runs, &experiment.guards, comparison.level_of_look())?;
    let mut signature = mechanism::signature(plan, &findings.probed, &own.rules)?;
    let (ablations, costs) = ablations(plan, findings)?;
    signature.ablations = Some(costs).filter(|costs| !costs.is_empty());
    let references = &experiment.references;
    let mut bench = BenchReport {
        bench_version: BENCH_VERSION,
        rules_revision: Some(RULES_REVISION),
        track: experiment.track.clone(),
        model: experiment.model.clone(),
        names: Some(Names {
            baseline: experiment.baseline.name.clone(),
            idea: experiment.idea.name.clone(),
            with: experiment.shared_ideas.clone(),
        }),
        metric: Some(experiment.metric.clone()),
        metric_direction: experiment.direction.into(),
        protocol: Some(plan.protocol().to_string()),
        n_seeds: own.seeds.len(),
        seeds: Some(own.seeds.clone()),
        sweep_seeds: Some(sweep_seeds),
        baseline: BaselineArm {
            best_cfg: baseline_config.clone(),
            config: baseline_config,
            sweep: baseline_sweep,
            full: baseline,
            other: Fields::new(),
        },
        idea: IdeaArm { cfg: idea_config.clone(), config: idea_config, scores: idea },
        idea_sweep,
        comparison,
        objections: Some(own.objections.clone()).filter(|objections| !objections.is_empty()),
        ablations: Some(ablations).filter(|ablations| !ablations.is_empty()),
        other_metrics: Some(metrics).filter(|metrics| !metrics.is_empty()),
        source: experiment.source.clone(),
        mechanism_signature: Some(signature),
        math_check: Some(math_checks(plan, own).into()),
        custom_track: experiment.custom_track.clone(),
        track_justification: experiment.justification.clone(),
        references: Some(ReferenceScores {
            trivial: references.trivial().or(experiment.worst),
            linear: references.linear(),
            noise_floor: references.noise_floor(),
        }),
        finite_data: Some(experiment.finite_data),
        scale: Some(experiment.scale),
        cost: Some(costs_of(own)),
        provenance: Some(provenance(plan)),
        pairs: Some(own.seeds.iter().enumerate().map(pair).collect()),
        ..BenchReport::default()
    };
    bench.warn(warnings::about(plan, findings, &bench));
    Ok(bench)
}

/// Judges the measurements and writes the text around them.
pub(super) fn conclude(plan: &Plan, mut bench: BenchReport) -> Report {
    let (weaknesses, _) = bench.weaknesses();
    bench.warnings.get_or_insert_default().splice(0..0, weaknesses);
    let mut report = Report {
        metrics: Some(prose::metrics(&bench)),
        limitations: Some(prose::limitations(&bench, &plan.experiment.limitations)),
        how_to_run: Some(plan.how_to_run()),
        files: Some(Vec::new()),
        bench_report: bench,
        ..Report::default()
    };
    report.judge();
    report
}

/// Each config that an arm tried, with the scores by which it was chosen. An arm with one config has its test scores.
fn sweep(plan: &Plan, own: &Contrast, arm: usize, seeds: &[u64]) -> Vec<SweepEntry> {
    let entry = |config: &Config, scores: Option<Vec<f64>>| {
        let (mean, std) = scores.map(|scores| mean_and_std(&scores)).unzip();
        SweepEntry { cfg: config.to_json(), mean, std, other: Fields::new() }
    };
    let (entrant, is_classic) = (own.arms[arm].tuner.entrant(), plan.protocol().is_legacy());
    if !entrant.is_tuned() && !is_classic {
        return vec![entry(own.arms[arm].tuner.config(), Some(own.sides[arm].scores.clone()))];
    }
    let score = |config: &Config, seed: u64| match &entrant.rows.get(&entrant.run(config, seed).id())?.1 {
        run if is_classic => run.test().or(run.trivial_test).or(entrant.worst),
        run => run.selection_score().0,
    };
    let tried = entrant.rows.values().map(|(run, _)| run).filter(|run| run.seed() == seeds[0]);
    let mut configs: Vec<_> = tried.map(|run| run.config()).collect();
    let places = |config: &Config| {
        let place = |knob: &crate::run::Ladder| {
            let value = config.get(knob.name())?;
            value.as_f64().or_else(|| Some(knob.grid().iter().position(|listed| listed == value)? as f64))
        };
        entrant.knobs.iter().map(place).collect::<Vec<_>>()
    };
    configs.sort_by(|a, b| places(a).partial_cmp(&places(b)).unwrap_or(std::cmp::Ordering::Equal));
    configs.into_iter().map(|config| entry(config, seeds.iter().map(|&seed| score(config, seed)).collect())).collect()
}

fn chosen(contrast: &Contrast, arm: usize, pair: usize) -> Chosen {
    let (side, outcome) = (&contrast.sides[arm], &contrast.sides[arm].runs[pair]);
    Chosen {
        cfg: contrast.arms[arm].tuner.config().to_json(),
        validation: outcome.validation(),
        test: outcome.test(),
        failed: side.failed[pair],
        curve: outcome.curve.clone(),
        run_dir: outcome.run_dir.clone(),
        log: outcome.log.clone(),
        ..Chosen::default()
    }
}

/// The experiment's own checks, and the worst instance of each one that the pairs' runs made.
fn math_checks(plan: &Plan, own: &Contrast) -> Fields {
    let of_runs = own.sides.iter().flat_map(|side| &side.runs).filter(|run| run.test().is_some());
    let of_runs = of_runs.flat_map(|run| &run.checks).map(|it| (&it.name, it.error, it.tolerance));
    let declared = plan.experiment.math_checks.iter().map(|it| (&it.name, crate::run::finite(it.value), it.tolerance));
    let mut checks: Vec<_> = declared.chain(of_runs).collect();
    let excess = |error: Option<f64>, tolerance: f64| error.map_or(f64::INFINITY, |error| error.abs() - tolerance);
    checks.sort_by(|a, b| a.0.cmp(b.0).then(excess(a.1, a.2).total_cmp(&excess(b.1, b.2))));
    checks.into_iter().map(|(name, value, limit)| (name.clone(), json!({"value": value, "tolerance": limit}))).collect()
}

fn ablations(plan: &Plan, findings: &Findings) -> Result<(Vec<Ablation>, Vec<AblationCost>)> {
    let (mut ablations, mut costs) = (Vec::new(), Vec::new());
    for (arm, contrast) in plan.arms[IDEA + 1..].iter().zip(&findings.ablations) {
        let [idea, scores] = contrast.sides.each_ref().map(|side| Scores::of(side.scores.clone()));
        let [idea_config, config] = contrast.arms.each_ref().map(|arm| arm.tuner.config().to_json());
        let (name, cost) = (arm.arm.name.clone(), cost(&contrast.arms[1], &contrast.sides[1]));
        costs.push(AblationCost { name: name.clone(), test: Some(scores.clone()), cost });
        ablations.push(Ablation {
            name,
            config,
            comparison: contrast.comparison()?,
            seeds: contrast.seeds.clone(),
            scores,
            idea_config,
            idea,
            objections: contrast.objections.clone(),
            outcome: AblationOutcome::Undecided,
        });
    }
    Ablation::judge(&mut ablations)?;
    Ok((ablations, costs))
}

fn costs_of(contrast: &Contrast) -> Cost {
    let [baseline, idea] =
        contrast.sides.each_ref().map(|side| Vec::from_iter(side.runs.iter().map(|run| run.seconds)));
    let test = bench_stats::Pairs::new(&baseline, &idea).and_then(|times| times.sign_flip(&Default::default()));
    let [baseline, idea] = [BASELINE, IDEA].map(|arm| cost(&contrast.arms[arm], &contrast.sides[arm]));
    Cost { baseline, idea, seconds_p_value: test.ok().map(|p| p.value()) }
}

pub(super) fn cost(arm: &Contender, pairs: &ArmRuns) -> ArmCost {
    let runs = || arm.tuner.entrant().outcomes();
    let median =
        |measure: fn(&Outcome) -> f64| median(pairs.runs.iter().map(|run| measure(run)).collect()).unwrap_or_default();
    ArmCost {
        runs: runs().count(),
        steps: runs().map(|run| run.steps).sum(),
        passes: runs().map(|run| run.passes).sum(),
        parameters: median(|run| run.parameters as f64) as u64,
        seconds: runs().map(|run| run.seconds).sum(),
        passes_per_run: median(|run| run.passes as f64) as u64,
        seconds_per_run: median(|run| run.seconds),
        unfused_operations: pairs.runs.iter().filter_map(|run| run.unfused_operations).max(),
    }
}

fn provenance(plan: &Plan) -> Provenance {
    let mut versions = plan.experiment.versions.clone();
    versions.insert("ideabench".to_owned(), env!("CARGO_PKG_VERSION").to_owned());
    Provenance { versions, device: plan.experiment.device.clone(), commit: commit() }
}

/// The commit of the working folder, if it is in a git checkout. Asked once: a suite writes many reports.
fn commit() -> Option<String> {
    static COMMIT: std::sync::OnceLock<Option<String>> = std::sync::OnceLock::new();
    let ask = || ask_git(Path::new("."), &["describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]).ok();
    COMMIT.get_or_init(|| Some(String::from_utf8_lossy(&ask()?).trim().to_owned())).clone()
}
