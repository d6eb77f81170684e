//! Lets this package's programs find libtorch, with the link arguments that bench-cli passes up.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let Ok(args) = std::env::var("DEP_IDEABENCH_LINK_ARGS") {
        for arg in args.split('\t') {
            println!("cargo::rustc-link-arg={arg}");
        }
    }
}
