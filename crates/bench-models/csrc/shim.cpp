// One autograd node that stands for any fused operation, whose arithmetic is in Rust, and a light
// backward pass.
// src/ops/unchecked.rs is the only caller. A tch tensor is a pointer to an at::Tensor on the heap.
// No exception leaves this file: an error is a message from malloc, and success is null.

#include <ATen/Context.h>
#include <ATen/EmptyTensor.h>
#include <ATen/record_function.h>
#include <c10/util/flat_hash_map.h>
#include <c10/util/llvmMathExtras.h>
#include <torch/csrc/autograd/engine.h>
#include <torch/csrc/autograd/saved_variable.h>
#include <torch/csrc/autograd/variable.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <utility>

using at::Tensor;
using torch::autograd::Node;
using torch::autograd::SavedVariable;
using torch::autograd::variable_list;
namespace graph = torch::autograd::impl;

extern "C" {
// A tensor of floats on the CPU. `data` is null unless the tensor is contiguous.
struct Floats {
  float* data;
  size_t len;
  const int64_t* shape;
  size_t rank;
};

// A Rust kernel. `backward` borrows the tensors that it is given, and hands over `gradients`.
struct Kernel {
  void* state;
  char* (*backward)(const void* state, Tensor* const* inputs, Tensor* output, Tensor* upstream,
                    bool first_wanted, Tensor** gradients);
  void (*drop)(void* state);
};
}

namespace {

template <typename Body>
char* guarded(Body body) noexcept {
  try {
    body();
    return nullptr;
  } catch (const c10::Error& error) {
    return strdup(error.what_without_backtrace());
  } catch (const std::exception& error) {
    return strdup(error.what());
  } catch (...) {
    return strdup("unknown C++ exception");
  }
}

// Rust may not hold a slice of memory that was never written, and clearing every tensor costs a tenth
// of a step. So blocks are cleared once, and then reused by size, in powers of two.
struct ClearedOnce final : c10::Allocator {
  static constexpr size_t LINE = 64;
  static inline std::mutex mutex;
  static inline auto* spare = new std::vector<size_t*>[64];  // A block's first word is its index here.

  c10::DataPtr allocate(size_t bytes) override {
    const size_t power = c10::llvm::Log2_64_Ceil(std::max(bytes, LINE));
    std::lock_guard<std::mutex> lock(mutex);
    // The extra lines also keep blocks off each other's cache sets.
    auto* block = spare[power].empty() ? static_cast<size_t*>(calloc((1ul << power) + 5 * LINE, 1)) : spare[power].back();
    TORCH_CHECK(block, "cannot allocate ", bytes, " bytes for a tensor");
    if (!spare[power].empty()) spare[power].pop_back();
    *block = power;
    const auto keep = [](void* block) {
      std::lock_guard<std::mutex> lock(mutex);
      spare[*static_cast<size_t*>(block)].push_back(static_cast<size_t*>(block));
    };
    return {reinterpret_cast<char*>(block) + LINE - reinterpret_cast<size_t>(block) % LINE, block, keep, at::kCPU};
  }
  void copy_data(void* to, const void* from, size_t bytes) const override { default_copy_data(to, from, bytes); }
};

Tensor empty(c10::IntArrayRef shape) {
  static auto* allocator = new ClearedOnce;  // Never freed: tensors point to it.
  return at::detail::empty_generic(shape, allocator, c10::DispatchKeySet(c10::DispatchKey::CPU),
                                   at::kFloat, std::nullopt);
}

using KernelState = std::unique_ptr<void, void (*)(void*)>;

struct FusedBackward final : Node {
  FusedBackward(torch::autograd::edge_list&& edges, KernelState state, const Kernel& kernel)
      : Node(std::move(edges)), state(std::move(state)), backward(kernel.backward) {}

  std::string name() const override { return "FusedBackward"; }

  void release_variables() override {
    std::lock_guard<std::mutex> lock(mutex_);
    inputs.clear();
    output.reset_data();
    state.reset();
  }

  variable_list apply(variable_list&& upstream) override {
    std::lock_guard<std::mutex> lock(mutex_);
    TORCH_CHECK(state, torch::autograd::ERR_BACKWARD_TWICE);
    const size_t count = inputs.size();
    variable_list gradients(count);
    if (!upstream[0].defined()) return gradients;

    // Unpacking throws if a tensor was changed in place.
    c10::SmallVector<Tensor, 8> unpacked;
    for (const auto& input : inputs) unpacked.push_back(input.unpack());
    Tensor result = output.unpack(getptr());

    c10::SmallVector<Tensor*, 8> given, returned(count, nullptr);
    for (auto& input : unpacked) given.push_back(&input);
    char* error = backward(state.get(), given.data(), &result, &upstream[0], task_should_compute_output(0), returned.data());
    if (error) {
      std::string message(error);
      free(error);
      throw std::runtime_error(message);
    }
    for (size_t i = 0; i < count; ++i) {
      std::unique_ptr<Tensor> gradient(returned[i]);
      if (gradient && should_compute_output(i)) gradients[i] = std::move(*gradient);
    }
    return gradients;
  }

  KernelState state;
  decltype(Kernel::backward) backward;
  std::vector<SavedVariable> inputs;
  SavedVariable output;
};

// Other devices and layouts, and lazy views such as negations, all have other keys.
const c10::DispatchKeySet ORDINARY = at::detail::empty_cpu({}, at::kFloat).key_set();

// Whether it is a plain tensor of floats on the CPU.
inline bool is_ordinary(const Tensor& tensor) {
  return tensor.key_set() == ORDINARY && tensor.scalar_type() == at::kFloat;
}

// Adds one more part to a gradient. Their shapes are equal.
void accumulate(Tensor& sum, Tensor&& part) {
  const auto is_plain = [](const Tensor& tensor) { return is_ordinary(tensor) && tensor.is_contiguous(); };
  if (!sum.defined()) {
    sum = std::move(part);
  } else if (is_plain(sum) && is_plain(part) && sum.sizes() == part.sizes()) {
    // A gradient may be shared, as by the two inputs of a sum, so neither is written to.
    Tensor total = empty(sum.sizes());
    const float *first = sum.const_data_ptr<float>(), *second = part.const_data_ptr<float>();
    std::transform(first, first + total.numel(), second, total.mutable_data_ptr<float>(), std::plus<>());
    sum = std::move(total);
  } else {
    sum = sum.add(part);
  }
}

// Backpropagates without the cost of starting libtorch's engine. For a graph that needs the engine,
// because it is on a GPU or has hooks or other leaves than these, it leaves `gradients` null.
void backpropagate(const Tensor& loss, c10::ArrayRef<const Tensor*> leaves, Tensor** gradients) {
  if (!loss.defined() || !is_ordinary(loss) || loss.dim() != 0 || !loss.grad_fn()) return;
  ska::flat_hash_map<Node*, variable_list> upstream(4 * leaves.size());
  std::vector<Node*> accumulators, nodes;
  for (const Tensor* leaf : leaves) {
    if (!leaf->defined() || !leaf->is_leaf()) return;
    // A leaf that no graph uses has none.
    accumulators.push_back(graph::try_get_grad_accumulator(*leaf).get());
    upstream.emplace(accumulators.back(), variable_list(1));
  }
  const auto visit = [&](Node* node) {
    if (!node || upstream.count(node)) return true;
    upstream.emplace(node, variable_list(node->num_inputs()));
    nodes.push_back(node);
    return node->num_outputs() > 0 && node->retains_grad_hooks().empty() && node->tensor_pre_hooks().empty();
  };
  if (!visit(loss.grad_fn().get())) return;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const auto& edge : nodes[i]->next_edges()) {
      if (!visit(edge.function.get())) return;
    }
  }

  Tensor& one = upstream[nodes[0]][loss.output_nr()] = empty({});
  *one.mutable_data_ptr<float>() = 1;
  // A node's topological number is greater than that of every node that it feeds.
  std::stable_sort(nodes.begin(), nodes.end(), [](Node* a, Node* b) { return a->topological_nr() > b->topological_nr(); });

  at::AutoGradMode no_grad(false);
  for (Node* node : nodes) {
    variable_list parts = (*node)(std::exchange(upstream[node], {}));
    node->release_variables();
    if (typeid(*node) != typeid(FusedBackward)) {
      // libtorch's own nodes leave it to their caller to undo broadcasting and changes of type.
      torch::autograd::validate_outputs(node->next_edges(), parts, [](const std::string& error) { return error; });
    }
    for (size_t i = 0; i < parts.size(); ++i) {
      const auto& edge = node->next_edge(i);
      if (parts[i].defined() && edge.is_valid()) accumulate(upstream[edge.function.get()][edge.input_nr], std::move(parts[i]));
    }
  }
  for (size_t i = 0; i < leaves.size(); ++i) gradients[i] = new Tensor(upstream[accumulators[i]][0]);
}

// The operations that have gone through libtorch's dispatcher on this thread, while they were counted.
thread_local uint64_t dispatched = 0;

}  // namespace

extern "C" {

// Describes `tensor` if it is an ordinary, non-empty tensor of floats on the CPU.
bool bench_floats(const Tensor* tensor, Floats* floats) noexcept {
  try {
    if (!is_ordinary(*tensor)) return false;
    const auto* own = tensor->unsafeGetTensorImpl();
    auto* storage = static_cast<float*>(own->storage().mutable_data());
    *floats = {storage && own->is_contiguous() ? storage + own->storage_offset() : nullptr,
               static_cast<size_t>(own->numel()), own->sizes().data(), own->sizes().size()};
    return floats->len > 0;
  } catch (...) {
    return false;
  }
}

// A new contiguous tensor of floats, made without the dispatcher.
char* bench_empty(const int64_t* shape, size_t rank, Tensor** tensor) noexcept {
  return guarded([&] { *tensor = new Tensor(empty({shape, rank})); });
}

bool bench_grad_mode() noexcept { return at::GradMode::is_enabled(); }

// Starts to count libtorch's own operations on this thread.
uint64_t bench_start_counting() noexcept {
  const auto count = [](const at::RecordFunction&) -> std::unique_ptr<at::ObserverContext> { return ++dispatched, nullptr; };
  return at::addThreadLocalCallback(at::RecordFunctionCallback(count).scopes({at::RecordScope::FUNCTION}));
}

// Ends the count that `counter` names, and returns it.
uint64_t bench_stop_counting(uint64_t counter) noexcept {
  at::removeCallback(counter);
  return std::exchange(dispatched, 0);
}

// By default cuDNN rounds a convolution's operands to TF32, and may sum them in any order.
char* bench_exact_cudnn() noexcept {
  return guarded([] {
    auto& context = at::globalContext();
    context.setAllowTF32CuDNN(false);
    context.setDeterministicCuDNN(true);
    TORCH_CHECK(!context.allowTF32CuDNN(at::Float32Op::CONV), "cuDNN still rounds to TF32");
  });
}

// Tells autograd that `tensor` has been written to.
char* bench_mark_changed(const Tensor* tensor) noexcept {
  return guarded([&] { graph::bump_version(*tensor); });
}

// Records that `kernel`, which this call takes over, made `output` from `inputs`.
char* bench_record(Kernel kernel, const Tensor* const* inputs, size_t count, const Tensor* output,
                   bool save_output) noexcept {
  KernelState state(kernel.state, kernel.drop);
  return guarded([&] {
    torch::autograd::edge_list edges;
    edges.reserve(count);
    for (size_t i = 0; i < count; ++i) edges.push_back(graph::gradient_edge(*inputs[i]));
    auto node = c10::make_intrusive<FusedBackward>(std::move(edges), std::move(state), kernel);
    node->inputs.reserve(count);
    for (size_t i = 0; i < count; ++i) node->inputs.emplace_back(*inputs[i], false);
    graph::set_gradient_edge(*output, {node, node->add_input_metadata(*output)});
    if (save_output) node->output = SavedVariable(*output, true);
  });
}

char* bench_backpropagate(const Tensor* loss, const Tensor* const* leaves, size_t count,
                          Tensor** gradients) noexcept {
  return guarded([&] { backpropagate(*loss, {leaves, count}, gradients); });
}
}
