//! From the process's arguments to its exit code.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

use crate::app::{App, program};
use crate::commands::Cli;
use crate::console::{Console, note};
use crate::error::{EXIT_INTERRUPTED, Error, Status};
use crate::spec_args::KEYWORDS;
use crate::trainer::Trainers;

// It stands in for `malloc`, which libtorch calls so often that it would take a tenth of a small model's step.
#[cfg(all(feature = "torch", target_os = "linux", target_arch = "x86_64"))]
use mimalloc as _;

pub(crate) fn start(trainers: Trainers) -> ExitCode {
    let is_from_python = std::env::args_os().any(|word| word == *format!("--{KEYWORDS}"));
    let spelling = if is_from_python { as_keyword } else { bench_core::as_flag };
    bench_core::spell_options_as(spelling);
    bench_core::serve_if_worker(&trainers);
    #[cfg(feature = "torch")]
    bench_models::skip_libtorch_teardown();
    let mut words: Vec<_> = std::env::args_os().collect();
    let names_no_command = words.get(1).is_none_or(|word| {
        word.as_encoded_bytes().starts_with(b"-")
            && !["-h", "--help", "-V", "--version"].iter().any(|flag| word == flag)
    });
    if trainers.has_own_idea() && names_no_command {
        words.insert(words.len().min(1), "run".into());
    }
    let needs_libtorch = |word: &&OsString| ["run", "suite", "calibrate", "list"].iter().any(|name| *word == name);
    if let Some(command) = words.get(1).filter(needs_libtorch).filter(|_| !cfg!(feature = "torch")) {
        note(format_args!(
            "error: `{}` is for the built-in models, and this program was built without libtorch, as pip builds it. \
             Judge your own training with `exec` or the Python module, or install the full program \
             (docs/install.md) and put it before this one on your PATH.",
            command.display()
        ));
        return ExitCode::from(2);
    }
    // Only a program whose inputs cannot be seen needs the user's word to go on.
    let resume = words.get(1).filter(|command| *command == "exec").map(|_| spelling("resume"));
    let go_on =
        format!("go on from them, start the same study{}", resume.map_or(" again".into(), |it| format!(" with {it}")));
    let cli = Cli::parse_from(words);
    match Console::take().and_then(|console| cli.command.run(&App { console, trainers })) {
        Ok(Status::Done) => ExitCode::SUCCESS,
        Ok(Status::NotMet) => ExitCode::from(1),
        Err(Error::Core(bench_core::Error::Interrupted)) => {
            note(format_args!("interrupted; the finished runs are in the store. To {go_on}."));
            ExitCode::from(EXIT_INTERRUPTED)
        }
        Err(error) => {
            note(format_args!("error: {error}"));
            if let Error::Core(bench_core::Error::Run { .. } | bench_core::Error::MaxRuns { .. }) = error {
                note(format_args!("The finished runs are in the store. To {go_on}."));
            }
            if let Some(advice) = advice(&error) {
                note(advice);
            }
            ExitCode::from(2)
        }
    }
}

fn as_keyword(field: &str) -> String {
    format!("`{field}=`")
}

fn advice(error: &Error) -> Option<String> {
    let Error::Core(bench_core::Error::Run { run, .. }) = error else { return None };
    let command = shell_words::join([program(), "repeat".to_owned(), serde_json::to_string(run).ok()?]);
    Some(format!("\nThere is no verdict. To repeat this one run in one process, say under a debugger:\n  {command}"))
}

#[test]
fn every_released_flag_still_parses() {
    let trains = |line: &str| ["run", "suite", "calibrate", "list"].iter().any(|command| line.starts_with(command));
    let lines = include_str!("../tests/fixtures/released_flags.txt").lines().skip(1);
    for line in lines.filter(|line| cfg!(feature = "torch") || !trains(line)) {
        if let Err(error) = Cli::try_parse_from(shell_words::split(&format!("ideabench {line}")).unwrap()) {
            panic!("{line}\n{error}");
        }
    }
}
