//! Lets this package's programs find libtorch, and passes the way on to its dependents.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Unset without the `torch` feature.
    if let Ok(args) = std::env::var("DEP_IDEABENCH_MODELS_LINK_ARGS") {
        for arg in args.split('\t') {
            println!("cargo::rustc-link-arg={arg}");
        }
        println!("cargo::metadata=link_args={args}");
    }
}
