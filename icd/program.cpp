#include "icd/program.h"

#include "compiler/options.h"
#include "icd/kernel_code.h"
#include "icd/platform.h"
#include "support/text.h"

#include <algorithm>

namespace taiga::icd {
namespace {

using compiler::Step;

cl_int error_code(Step step, compiler::Status status) {
  const bool bad_options = status == compiler::Status::invalid_options;
  switch (step) {
  case Step::build: return bad_options ? CL_INVALID_BUILD_OPTIONS : CL_BUILD_PROGRAM_FAILURE;
  case Step::compile: return bad_options ? CL_INVALID_COMPILER_OPTIONS : CL_COMPILE_PROGRAM_FAILURE;
  default: return bad_options ? CL_INVALID_LINKER_OPTIONS : CL_LINK_PROGRAM_FAILURE;
  }
}

struct Outcome {
  compiler::Status status;
  std::string log;
  Binary binary; ///< Null after a failure.
};

Outcome produce(compiler::Request request, const Program::Target& target) {
  const std::vector<Binary>& inputs = target.inputs;
  if (inputs.size() == 1 && inputs[0]->kind == isa::ProgramKind::executable)
    return {compiler::Status::success, "", inputs[0]};
  try {
    for (const Binary& input : inputs)
      request.inputs.push_back(*input);
    auto [status, log, program] = compiler::run(request, target.device->chip, platform().settings);
    if (status != compiler::Status::success) return {status, std::move(log)};
    return {status, std::move(log), std::make_shared<isa::Program>(std::move(program))};
  } catch (const std::bad_alloc&) {
    return {compiler::Status::failure, "out of memory"};
  }
}

/// Sub-devices of one chip share a compilation.
std::vector<Outcome> produce_all(const compiler::Request& request,
                                 const std::vector<Program::Target>& targets) {
  std::vector<Outcome> outcomes;
  for (const Program::Target& target : targets) {
    const auto is_alike = [&](const Program::Target& other) {
      return &other.device->chip == &target.device->chip && other.inputs == target.inputs;
    };
    const std::size_t first = std::ranges::find_if(targets, is_alike) - targets.begin();
    outcomes.push_back(first < outcomes.size() ? outcomes[first] : produce(request, target));
  }
  return outcomes;
}

cl_int unknown_kernel(const isa::Program& program, std::string_view name) {
  if (program.kernels.empty()) return fail(CL_INVALID_KERNEL_NAME, "the program has no kernels");
  std::vector<std::string_view> names;
  for (const isa::Kernel& kernel : program.kernels)
    names.emplace_back(kernel.name);
  return fail(CL_INVALID_KERNEL_NAME, "the program has no kernel '{}'; the nearest is '{}'", name,
              nearest_spelling(name, names));
}

} // namespace

// An executable binary needs no building, and some applications do not build it.
bool Build::is_executable() const {
  return status != CL_BUILD_IN_PROGRESS && binary && binary->kind == isa::ProgramKind::executable;
}

bool Build::is_linkable() const {
  return status != CL_BUILD_IN_PROGRESS && binary && binary->kind != isa::ProgramKind::executable;
}

const Build* build_serving(const std::vector<Build>& builds, const Device& device) {
  const Build* nearest = entry_for(builds, device);
  if (nearest == nullptr || nearest->binary || nearest->status != CL_BUILD_NONE) return nearest;
  const Device* parent = nearest->device->parent.get();
  const Build* inherited = parent != nullptr ? build_serving(builds, *parent) : nullptr;
  return inherited != nullptr ? inherited : nearest;
}

Build& Program::own_build(Device& device) {
  for (Build& build : builds_)
    if (build.device.get() == &device) return build;
  Binary inherited = entry_for(builds_, device)->binary;
  return builds_.emplace_back(Build{&device, std::move(inherited)});
}

cl_int Program::begin_build(compiler::Request& request, std::vector<Target>& targets) {
  const std::lock_guard lock(mutex_);
  if (attached_kernels_ != 0)
    return fail(CL_INVALID_OPERATION, "{} kernels of the program still exist", attached_kernels_);
  for (Target& target : targets) {
    const Build* build = entry_for(builds_, *target.device);
    if (build == nullptr) return fail(CL_INVALID_DEVICE, "the device is not the program's");
    if (build->status == CL_BUILD_IN_PROGRESS)
      return fail(CL_INVALID_OPERATION, "another thread is building the program");
    if (origin == Origin::binary) target.inputs = {build->binary};
  }

  const std::string options = request.options;
  request.source.text = source;
  if (origin == Origin::binary) {
    if (const auto valid = compiler::parse_options(options, Step::build, platform().settings);
        !valid)
      return fail(CL_INVALID_BUILD_OPTIONS, "{}", valid.error().message);
    // The options of a build are the compiler's, and it is too late for them.
    request.step = Step::link;
    request.options.clear();
  }
  for (const Target& target : targets) {
    Build& build = own_build(*target.device);
    build.status = CL_BUILD_IN_PROGRESS;
    build.options = options;
  }
  return CL_SUCCESS;
}

cl_int Program::build(compiler::Request request, std::vector<Target> targets) {
  const Step step = request.step;
  TAIGA_CL_TRY(begin_build(request, targets));
  const std::vector<Outcome> outcomes = produce_all(request, targets);

  const std::lock_guard lock(mutex_);
  loaded_.clear();
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const auto& [status, log, binary] = outcomes[i];
    Build& build = own_build(*targets[i].device);
    build.status = binary ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
    build.log = log;
    if (binary || origin != Origin::binary) build.binary = binary;
  }
  for (const auto& [status, log, binary] : outcomes)
    if (!binary) return fail(error_code(step, status), "the log follows\n{}", trim(log));
  return CL_SUCCESS;
}

std::vector<Build> Program::builds() const {
  const std::lock_guard lock(mutex_);
  return builds_;
}

cl_int Program::find_executables(std::vector<const Build*>& found) const {
  for (const Build& build : builds_)
    if (build.is_executable()) found.push_back(&build);
  if (!found.empty()) return CL_SUCCESS;
  const bool has_failed = std::ranges::count(builds_, CL_BUILD_ERROR, &Build::status) != 0;
  return fail(CL_INVALID_PROGRAM_EXECUTABLE, "the program {}",
              has_failed ? "failed to build" : "has not been built or linked");
}

cl_int Program::kernel_names(std::vector<std::string>& names) const {
  const std::lock_guard lock(mutex_);
  std::vector<const Build*> executables;
  TAIGA_CL_TRY(find_executables(executables));
  for (const isa::Kernel& kernel : executables.front()->binary->kernels)
    names.push_back(kernel.name);
  return CL_SUCCESS;
}

cl_int Program::load_kernel(const Binary& binary, std::string_view name,
                            std::shared_ptr<const KernelCode>& code) {
  const auto kernel = std::ranges::find(binary->kernels, name, &isa::Kernel::name);
  if (kernel == binary->kernels.end()) return unknown_kernel(*binary, name);
  std::shared_ptr<const KernelCode>& kept = loaded_[&*kernel];
  if (!kept) {
    const auto loaded = KernelCode::load(binary, kernel - binary->kernels.begin());
    if (!loaded)
      return fail(CL_INVALID_PROGRAM_EXECUTABLE, "kernel '{}' cannot be loaded: {}", name,
                  loaded.error().message);
    kept = *loaded;
  }
  code = kept;
  return CL_SUCCESS;
}

cl_int Program::attach_kernel(std::string_view name, std::vector<DeviceCode>& codes) {
  const std::lock_guard lock(mutex_);
  std::vector<const Build*> executables;
  TAIGA_CL_TRY(find_executables(executables));
  for (const Build* build : executables) {
    if (!build->device->is_online) continue;
    DeviceCode& entry = codes.emplace_back(DeviceCode{build->device});
    TAIGA_CL_TRY(load_kernel(build->binary, name, entry.code));
    if (!take_same_arguments(*codes.front().code, *entry.code))
      return fail(CL_INVALID_KERNEL_DEFINITION, "kernel '{}' has other arguments on other devices",
                  name);
  }
  if (codes.empty())
    return fail(CL_INVALID_PROGRAM_EXECUTABLE, "the program is built for offline devices only");
  ++attached_kernels_;
  return CL_SUCCESS;
}

void Program::attach_kernel_again() {
  const std::lock_guard lock(mutex_);
  ++attached_kernels_;
}

void Program::detach_kernel() {
  const std::lock_guard lock(mutex_);
  --attached_kernels_;
}

bool Program::shows_argument_info() const {
  const std::lock_guard lock(mutex_);
  const auto asks = [](const Build& build) {
    return build.options.find("-cl-kernel-arg-info") != std::string::npos;
  };
  return origin != Origin::source || std::ranges::any_of(builds_, asks);
}

} // namespace taiga::icd
