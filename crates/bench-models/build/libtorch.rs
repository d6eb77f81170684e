//! Describes the libtorch that torch-sys found, and how to link a program to it.

use std::env::{self, consts::DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// An installed libtorch.
pub struct Libtorch {
    /// The library folder as torch-sys names it, beside `include`.
    pub lib: PathBuf,
    /// Where the libraries really are. conda's PyTorch fills `lib` with links, and keeps the
    /// newer libstdc++ that they need beside their targets.
    real_lib: PathBuf,
    linux: bool,
}

impl Libtorch {
    /// The libtorch that torch-sys was built against.
    pub fn find() -> io::Result<Self> {
        let lib = env::var_os("DEP_TCH_LIBTORCH_LIB")
            .map(PathBuf::from)
            .ok_or_else(|| io::Error::other("libtorch is supported on Linux and macOS only"))?;
        let core = lib.join(format!("libtorch_cpu{DLL_SUFFIX}"));
        let mut real_lib = core.canonicalize().map_err(|cause| {
            io::Error::other(format!(
                "{}: {cause}. Set LIBTORCH to libtorch's folder, or build with scripts/cargo",
                core.display()
            ))
        })?;
        real_lib.pop();
        let linux = env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux");
        Ok(Self { lib, real_lib, linux })
    }

    /// The arguments, for the C compiler that drives the linker, with which a program finds
    /// libtorch by itself.
    pub fn link_args(&self) -> io::Result<Vec<String>> {
        // -Xlinker, since -Wl would split a path at its commas.
        let folder = self.real_lib.display().to_string();
        let mut args = vec!["-Xlinker", "-rpath", "-Xlinker", &folder];
        if self.linux {
            // RPATH, unlike RUNPATH, also serves indirect dependencies, and LD_LIBRARY_PATH cannot
            // swap in another libtorch than the one that stored runs are keyed by.
            args.push("-Wl,--disable-new-dtags");
        }
        println!("cargo::rerun-if-env-changed=IDEABENCH_CUDA");
        if env::var("IDEABENCH_CUDA").is_ok_and(|value| value == "1") {
            if !self.lib.join("libtorch_cuda.so").exists() {
                return Err(io::Error::other(format!(
                    "IDEABENCH_CUDA=1, but {} has no libtorch_cuda.so. Set LIBTORCH to a CUDA \
                     build, or let scripts/cargo install one",
                    self.lib.display()
                )));
            }
            // The library registers its kernels on loading. Nothing calls it, so it would be dropped.
            args.push("-Wl,--push-state,--no-as-needed,-ltorch_cuda,--pop-state");
        }
        Ok(args.into_iter().map(String::from).collect())
    }

    /// The version, the folder, and a hash of the names and sizes of the libraries in it, which
    /// tells one build of libtorch or its BLAS from another without reading gigabytes.
    pub fn id(&self) -> io::Result<String> {
        let mut paths = fs::read_dir(&self.real_lib)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        let mut hasher = blake3::Hasher::new();
        for path in paths {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.contains(DLL_SUFFIX) && path.is_file() {
                println!("cargo::rerun-if-changed={}", path.display());
                hasher.update(format!("{name} {}\n", path.metadata()?.len()).as_bytes());
            }
        }
        let (version, hash) = (self.version()?, hasher.finalize());
        Ok(format!("{version} {} {hash}", self.real_lib.display()))
    }

    /// The version that its headers state.
    pub fn version(&self) -> io::Result<String> {
        let root = env::var_os("LIBTORCH_INCLUDE")
            .or_else(|| env::var_os("LIBTORCH_LIB").and(env::var_os("LIBTORCH")))
            .map_or_else(|| self.lib.join(".."), PathBuf::from);
        let header = root.join("include/torch/headeronly/version.h");
        let text = fs::read_to_string(&header).map_err(|cause| unreadable(&header, cause))?;
        let parts = ["MAJOR", "MINOR", "PATCH"].map(|part| {
            let define = format!("#define TORCH_VERSION_{part} ");
            text.lines().find_map(|line| line.strip_prefix(&define))
        });
        match parts {
            [Some(major), Some(minor), Some(patch)] => Ok(format!("{major}.{minor}.{patch}")),
            _ => Err(unreadable(&header, "no version in it")),
        }
    }
}

fn unreadable(header: &Path, cause: impl std::fmt::Display) -> io::Error {
    let header = header.display();
    io::Error::other(format!("cannot read libtorch's version: {header}: {cause}"))
}
