//! Everything besides a recipe, a seed and a config that can change a score. A stale run would be a
//! wrong verdict, so whatever is in doubt goes in.

use std::fs::{self, File};
use std::process::Command;
use std::sync::LazyLock;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::{DataSource, ModelRecipe};
use crate::{Error, Hardware, Registry, Result};

/// Variables that choose our arithmetic, libtorch's or BLAS's.
const ARITHMETIC_VARIABLES: [&str; 11] = [
    crate::ops::NO_KERNELS_VARIABLE,
    "ATEN_CPU_CAPABILITY",
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2_SIZE",
    "MKL_CBWR",
    "MKL_ENABLE_INSTRUCTIONS",
    "ONEDNN_MAX_CPU_ISA",
    "NVIDIA_TF32_OVERRIDE",
    "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE",
    "TORCH_BLAS_PREFER_CUBLASLT",
    "CUBLAS_WORKSPACE_CONFIG",
];

/// `None` if the hardware cannot be identified.
pub(super) fn of(registry: &Registry, recipe: &ModelRecipe) -> Result<Option<String>> {
    let Some(hardware) = processor(recipe.hardware) else { return Ok(None) };
    let mut parts = vec![hardware, cpu_field(&["flags", "Features"]).unwrap_or_default(), LIBTORCH.clone()];
    parts.extend(ARITHMETIC_VARIABLES.map(variable));

    let is_stock_track = matches!(&recipe.source, DataSource::Track(name) if registry.tasks.is_stock(name));
    let is_stock = [is_stock_track, registry.models.is_stock(&recipe.model)];
    if is_stock == [true; 2] && recipe.ideas.is_empty() && recipe.probing.is_none() {
        // No code of the user's runs, so these runs outlive a rebuild and serve every idea.
        parts.extend([env!("IDEABENCH_MODELS_DIGEST"), bench_tracks::SOURCE_DIGEST].map(str::to_owned));
        parts.push(sample_of_draws());
    } else {
        // One program can hold a registry in which a name is its own, and another in which it is not.
        parts.push(format!("{} {is_stock:?}", bench_core::executable_digest()?));
        parts.extend(recipe.source.task(registry)?.info().fingerprint().map(str::to_owned));
    }

    for name in recipe.ideas.iter().chain(recipe.probing.as_ref().map(|probing| &probing.idea)) {
        let about = registry.ideas.get(name)?.about();
        parts.push(registry.ideas.is_stock(name).to_string());
        parts.extend(about.variables.iter().map(|name| variable(name)));
        for path in &about.files {
            let hash = File::open(path).and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
            let hash = hash.map_err(|error| Error::other(format!("{name} reads {}: {error}", path.display())))?;
            parts.push(hash.to_string());
        }
    }
    Ok(Some(blake3::hash(format!("{parts:?}").as_bytes()).to_string()))
}

fn variable(name: &str) -> String {
    format!("{name}={:?}", std::env::var_os(name))
}

/// The source digests do not cover our dependencies, whose draws may change from version to version.
fn sample_of_draws() -> String {
    let mut rng = bench_tracks::stream(0, "fingerprint", "");
    let mut order: Vec<u32> = (0..32).collect();
    order.shuffle(&mut rng);
    let normal: [f64; 64] = std::array::from_fn(|_| rng.sample(rand_distr::StandardNormal));
    format!("{order:?} {normal:?} {:?}", (rng.random::<f32>(), rng.random::<f64>(), rng.random_range(-1.0..2.0)))
}

/// The libtorch of the build and, where the system tells, the one that is really loaded.
static LIBTORCH: LazyLock<String> = LazyLock::new(|| {
    let maps = fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let mut paths: Vec<_> = maps.lines().filter_map(|line| Some(&line[line.find('/')?..])).collect();
    let is_ours = |file: &str| ["libtorch_", "blas", "libmkl"].iter().any(|name| file.contains(name));
    paths.retain(|path| path.rsplit('/').next().is_some_and(is_ours));
    paths.sort_unstable();
    paths.dedup();
    let loaded: Vec<_> = paths.into_iter().map(|path| (path, fs::metadata(path).map(|file| file.len()).ok())).collect();
    format!("{} {loaded:?}", env!("IDEABENCH_LIBTORCH_ID"))
});

/// The model of the CPU or the GPUs.
pub(crate) fn processor(hardware: Hardware) -> Option<String> {
    static CPU: LazyLock<String> = LazyLock::new(|| {
        let name = cpu_field(&["model name", "CPU implementer"])
            .or_else(|| output("sysctl", &["-n", "machdep.cpu.brand_string"]));
        let model = cpu_field(&["cpu family"]).into_iter().chain(cpu_field(&["model", "CPU part"]));
        name.into_iter().chain([std::env::consts::ARCH.to_owned()]).chain(model).collect::<Vec<_>>().join(" ")
    });
    match hardware {
        Hardware::Cpu => Some(CPU.clone()),
        // A cluster's login node: it keys jobs, and trains and stores nothing.
        _ if hardware.check().is_err() => Some("GPUs of other machines".to_owned()),
        _ => {
            let listed = output("nvidia-smi", &["--query-gpu=name,driver_version", "--format=csv,noheader"])?;
            let mut gpus: Vec<_> = listed.lines().collect();
            gpus.dedup();
            let which = if gpus.len() > 1 { variable("CUDA_VISIBLE_DEVICES") } else { String::new() };
            Some(format!("{} {which} with {}", gpus.join("; "), *CPU))
        }
    }
}

fn cpu_field(names: &[&str]) -> Option<String> {
    static INFO: LazyLock<String> = LazyLock::new(|| fs::read_to_string("/proc/cpuinfo").unwrap_or_default());
    let mut fields = INFO.lines().filter_map(|line| line.split_once(':'));
    fields.find(|(name, _)| names.contains(&name.trim())).map(|(_, value)| value.trim().to_owned())
}

fn output(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
