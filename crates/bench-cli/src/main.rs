//! The `ideabench` program.

fn main() -> std::process::ExitCode {
    bench_cli::stock_main()
}
