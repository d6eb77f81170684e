//! The crate's only `unsafe` code: calls to `csrc/shim.cpp`, slices of tensors' memory, and one
//! bounds check that stands for several.
//!
//! tch offers neither custom autograd nodes nor a tensor's memory as a slice. Three rules make the
//! slices sound. New memory is cleared first. A slice lives only while a kernel runs, and a kernel
//! is `Sync`, which a tensor is not, so it holds none by which to free or write that memory. A
//! mutable slice is checked for overlap.
#![allow(unsafe_code)]

use arrayvec::ArrayVec;
use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::{ptr, slice};
use tch::{TchError, Tensor};
use torch_sys::C_tensor;

pub type Result<T> = std::result::Result<T, TchError>;

/// A tensor's sizes, held inline: a small step reads about a hundred shapes.
pub type Axes = ArrayVec<usize, 6>;

type Borrowed = *const C_tensor;
type Owned = *mut C_tensor;
/// Null, or a message from `malloc`.
type Message = *mut c_char;

// Sizes cross as `usize` here and `int64_t` there. None is negative.
const _: () = assert!(size_of::<usize>() == size_of::<i64>());

#[repr(C)]
struct Floats {
    data: *mut f32,
    len: usize,
    shape: *const usize,
    rank: usize,
}

#[repr(C)]
struct RawKernel {
    state: *mut c_void,
    backward: unsafe extern "C" fn(*const c_void, *const Owned, Owned, Owned, bool, *mut Owned) -> Message,
    drop: unsafe extern "C" fn(*mut c_void),
}

unsafe extern "C" {
    fn bench_floats(tensor: Borrowed, floats: *mut Floats) -> bool;
    fn bench_empty(shape: *const usize, rank: usize, tensor: *mut Owned) -> Message;
    /// Whether operations on this thread are being recorded for autograd.
    #[link_name = "bench_grad_mode"]
    pub safe fn grad_mode() -> bool;
    safe fn bench_start_counting() -> u64;
    safe fn bench_stop_counting(counter: u64) -> u64;
    safe fn bench_exact_cudnn() -> Message;
    fn bench_mark_changed(tensor: Borrowed) -> Message;
    fn bench_record(kernel: RawKernel, inputs: *const Borrowed, count: usize, output: Borrowed, save: bool) -> Message;
    fn bench_backpropagate(loss: Borrowed, leaves: *const Borrowed, count: usize, gradients: *mut Owned) -> Message;
}

/// # Safety
/// `failure` must be what a function of the shim has just returned.
unsafe fn check(failure: Message) -> Result<()> {
    if failure.is_null() {
        return Ok(());
    }
    // SAFETY: the shim made the message with `strdup` and has given it up.
    unsafe {
        let message = CStr::from_ptr(failure).to_string_lossy().into_owned();
        libc::free(failure.cast());
        Err(TchError::Torch(message))
    }
}

fn floats(tensor: &Tensor) -> Option<Floats> {
    let mut floats = Floats { data: ptr::null_mut(), len: 0, shape: ptr::null(), rank: 0 };
    // SAFETY: both pointers are to live values.
    unsafe { bench_floats(tensor.as_ptr(), &mut floats) }.then_some(floats)
}

/// The shape of an ordinary, non-empty `f32` tensor on the CPU, and `None` for any other.
pub fn shape(tensor: &Tensor) -> Option<Axes> {
    let floats = floats(tensor)?;
    // SAFETY: libtorch's list of sizes is never null, and is copied at once.
    unsafe { slice::from_raw_parts(floats.shape, floats.rank) }.try_into().ok()
}

/// Whether `tensor` has a [`shape`] but is not contiguous.
pub fn is_scattered(tensor: &Tensor) -> bool {
    floats(tensor).is_some_and(|floats| floats.data.is_null())
}

/// Does `work`, and counts the operations of libtorch's own that it ran, with those that they ran in turn.
pub fn count_dispatched<T>(work: impl FnOnce() -> T) -> (T, u64) {
    let counter = bench_start_counting();
    let done = catch_unwind(AssertUnwindSafe(work));
    let count = bench_stop_counting(counter);
    (done.unwrap_or_else(|panic| resume_unwind(panic)), count)
}

/// Has cuDNN compute in full `f32`, with deterministic algorithms, in the whole process.
pub fn make_cudnn_exact() -> Result<()> {
    // SAFETY: the shim has just returned it.
    unsafe { check(bench_exact_cudnn()) }
}

/// A new `f32` tensor that holds zeros, or whatever an earlier one left.
pub fn empty(shape: &[usize]) -> Result<Tensor> {
    let mut tensor = ptr::null_mut();
    // SAFETY: the shim reads `shape` within its length, and on success hands over a tensor.
    unsafe {
        check(bench_empty(shape.as_ptr(), shape.len(), &mut tensor))?;
        Ok(Tensor::from_ptr(tensor))
    }
}

/// Runs `kernel` on the memory of two lists of tensors to read and one to write. An absent tensor
/// gives an empty slice. Returns false, having done nothing, unless all are contiguous `f32` on the
/// CPU and no written one overlaps another.
pub fn with_slices<const R: usize, const A: usize, const W: usize>(
    read: [Option<&Tensor>; R],
    also: [Option<&Tensor>; A],
    written: [Option<&Tensor>; W],
    kernel: impl FnOnce([&[f32]; R], [&[f32]; A], [&mut [f32]; W]) + Sync,
) -> bool {
    let mut usable = true;
    let mut locate = |tensor: Option<&Tensor>| {
        let floats = tensor.and_then(floats).filter(|floats| !floats.data.is_null() && floats.data.is_aligned());
        usable &= floats.is_some() == tensor.is_some();
        floats.map_or((ptr::dangling_mut(), 0), |floats| (floats.data, floats.len))
    };
    let (read, also, written) = (read.map(&mut locate), also.map(&mut locate), written.map(&mut locate));
    let apart = |(a, a_len): (*mut f32, usize), (b, b_len): (*mut f32, usize)| {
        a.wrapping_add(a_len) <= b || b.wrapping_add(b_len) <= a
    };
    usable &= written
        .iter()
        .enumerate()
        .all(|(index, &one)| read.iter().chain(&also).chain(&written[..index]).all(|&other| apart(one, other)));
    if usable {
        // SAFETY: each pointer is aligned and is to `len` floats of a tensor that is borrowed for
        // this call, and the mutable ranges overlap no other.
        unsafe {
            let shared = |(data, len): (*mut f32, usize)| slice::from_raw_parts(data, len);
            kernel(read.map(shared), also.map(shared), written.map(|(data, len)| slice::from_raw_parts_mut(data, len)));
        }
    }
    usable
}

/// Tells autograd that `tensor` was written to, so that a graph that saved it reports an error.
pub fn mark_changed(tensor: &Tensor) -> Result<()> {
    // SAFETY: the pointer is to a live tensor.
    unsafe { check(bench_mark_changed(tensor.as_ptr())) }
}

/// Makes `backward` the backward function of `output`. It is given the inputs, the output with its gradient, and
/// whether the first input's gradient is wanted.
pub fn record<B, const N: usize>(inputs: [&Tensor; N], output: &Tensor, save_output: bool, backward: B) -> Result<()>
where
    B: Fn([&Tensor; N], [&Tensor; 2], bool) -> Result<[Option<Tensor>; N]> + Send + 'static,
{
    let state = Box::into_raw(Box::new(backward)).cast();
    let (kernel, inputs) =
        (RawKernel { state, backward: call::<B, N>, drop: release::<B> }, inputs.map(Tensor::as_ptr));
    // SAFETY: the tensors are live. The node owns the box from here on, even after an error, and
    // uses it under a lock, from any thread: it is `Send`.
    unsafe { check(bench_record(kernel, inputs.as_ptr(), N, output.as_ptr(), save_output)) }
}

/// # Safety
/// `state` must be from [`record`], with `N` tensors at `inputs` and room for `N` at `gradients`.
unsafe extern "C" fn call<B: Fn([&Tensor; N], [&Tensor; 2], bool) -> Result<[Option<Tensor>; N]>, const N: usize>(
    state: *const c_void,
    inputs: *const Owned,
    output: Owned,
    upstream: Owned,
    first_wanted: bool,
    gradients: *mut Owned,
) -> Message {
    // SAFETY: as above; the node lends these tensors for the call, so they are never dropped.
    let outcome = catch_unwind(AssertUnwindSafe(|| unsafe {
        let lent = |tensor| ManuallyDrop::new(Tensor::from_ptr(tensor));
        let inputs = inputs.cast::<[Owned; N]>().read().map(lent);
        (*state.cast::<B>())(inputs.each_ref().map(|input| &**input), [&lent(output), &lent(upstream)], first_wanted)
    }));
    let message = match outcome {
        Ok(Ok(found)) => {
            let found = found
                .map(|gradient| gradient.map_or(ptr::null_mut(), |gradient| ManuallyDrop::new(gradient).as_mut_ptr()));
            // SAFETY: there is room for `N`, and the node takes the tensors over.
            unsafe { gradients.cast::<[Owned; N]>().write(found) };
            return ptr::null_mut();
        }
        Ok(Err(error)) => error.to_string(),
        Err(_) => "a fused operation panicked in its backward pass".into(),
    };
    // SAFETY: `strdup` reads a live C string.
    unsafe { libc::strdup(CString::new(message).unwrap_or_default().as_ptr()) }
}

/// # Safety
/// `state` must be a box of `T` that is not used again.
unsafe extern "C" fn release<T>(state: *mut c_void) {
    // SAFETY: as above. It holds only sizes, buffers and tokens, so dropping it does not panic.
    drop(unsafe { Box::from_raw(state.cast::<T>()) });
}

/// The gradients of `loss`, if its graph is on the CPU and has no hooks and no leaves but these.
pub fn backpropagate(loss: &Tensor, leaves: &[Tensor]) -> Result<Option<Vec<Tensor>>> {
    let leaves: Vec<Borrowed> = leaves.iter().map(Tensor::as_ptr).collect();
    let mut gradients = vec![ptr::null_mut(); leaves.len()];
    // SAFETY: both lists have the length given, and the shim hands over that many tensors or none.
    unsafe { check(bench_backpropagate(loss.as_ptr(), leaves.as_ptr(), leaves.len(), gradients.as_mut_ptr())) }?;
    Ok(gradients.into_iter().map(|found| (!found.is_null()).then(|| unsafe { Tensor::from_ptr(found) })).collect())
}

/// `N` runs of `len` floats that start `stride` apart, for one bounds check. The compiler cannot
/// merge the checks itself, and in a product of matrices they would outnumber the loads.
#[inline(always)]
pub fn runs<const N: usize>(data: &[f32], start: usize, stride: u32, len: u32) -> [&[f32]; N] {
    let extent = extent::<N>(stride, len);
    assert!(start < (data.len() + 1).saturating_sub(extent));
    let mut runs: [&[f32]; N] = [&[]; N];
    for (index, run) in runs.iter_mut().enumerate() {
        // SAFETY: the last run ends at `start + extent`, which is within `data`.
        *run = unsafe { slice::from_raw_parts(data.as_ptr().add(start + index * stride as usize), len as usize) };
    }
    runs
}

/// As [`runs`], for writing.
#[inline(always)]
pub fn runs_mut<const N: usize>(data: &mut [f32], start: usize, stride: u32, len: u32) -> [&mut [f32]; N] {
    let extent = extent::<N>(stride, len);
    assert!(len <= stride && start < (data.len() + 1).saturating_sub(extent));
    let (data, mut runs) = (data.as_mut_ptr(), [(); N].map(|()| &mut [][..]));
    for (index, run) in runs.iter_mut().enumerate() {
        // SAFETY: as in `runs`; and no run is longer than the stride, so none overlap.
        *run = unsafe { slice::from_raw_parts_mut(data.add(start + index * stride as usize), len as usize) };
    }
    runs
}

/// From the start of the first run to the end of the last. Made of `u32`s, it cannot overflow.
#[inline(always)]
fn extent<const N: usize>(stride: u32, len: u32) -> usize {
    const { assert!(0 < N && N <= 16) };
    (N - 1) * stride as usize + len as usize
}

/// Makes the process end without libtorch's static destructors, which spend about 0.2 s unregistering
/// operators. It does nothing outside glibc, which alone tells an exit handler the status.
pub fn skip_libtorch_teardown() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        unsafe extern "C" {
            fn on_exit(handler: extern "C" fn(libc::c_int, *mut c_void), argument: *mut c_void) -> libc::c_int;
        }
        extern "C" fn leave(status: libc::c_int, _: *mut c_void) {
            // SAFETY: a null stream means all streams, and `_exit` has no precondition.
            unsafe {
                libc::fflush(ptr::null_mut());
                libc::_exit(status)
            }
        }
        // SAFETY: the handler ignores its argument. Handlers run newest first, so it precedes libtorch's.
        unsafe { on_exit(leave, ptr::null_mut()) };
    }
}
