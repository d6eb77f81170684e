//! Compiles the C++ shim that joins the fused operations to libtorch's autograd.

use std::env;
use std::path::{Path, PathBuf};

const SOURCE: &str = "csrc/shim.cpp";

/// Builds the shim against the libtorch whose library folder is `libtorch_lib`.
pub fn compile(libtorch_lib: &Path) {
    println!("cargo:rerun-if-changed={SOURCE}");
    let setting = |name: &str| {
        println!("cargo:rerun-if-env-changed={name}");
        env::var(name).ok()
    };
    // The same two settings that torch-sys reads, so that both see the same headers.
    let prefix = setting("LIBTORCH_INCLUDE").map_or_else(|| libtorch_lib.join(".."), PathBuf::from);
    let abi = setting("LIBTORCH_CXX11_ABI").unwrap_or_else(|| "1".into());
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .warnings(false)
        .include(prefix.join("include"))
        .define("_GLIBCXX_USE_CXX11_ABI", abi.as_str())
        .define("GLOG_USE_GLOG_EXPORT", None)
        // Leaves out the declarations of thousands of operators, most of the compile time.
        .define("AT_PER_OPERATOR_HEADERS", None)
        .file(SOURCE)
        .compile("bench_models_shim");

    println!("cargo:rustc-check-cfg=cfg(unoptimised)");
    if env::var("OPT_LEVEL").is_ok_and(|level| level == "0") {
        println!("cargo:rustc-cfg=unoptimised");
    }
}
