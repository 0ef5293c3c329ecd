#pragma once

#include "compiler/compiler.h"
#include "icd/context.h"

#include <map>
#include <memory>
#include <mutex>

namespace taiga::icd {

struct KernelCode;

using Binary = std::shared_ptr<const isa::Program>;

/// What a program holds for one device, and for the sub-devices that have nothing of their own.
struct Build {
  bool is_executable() const;
  bool is_linkable() const;

  Ref<Device> device;
  Binary binary;
  cl_build_status status = CL_BUILD_NONE;
  std::string options;
  std::string log;
};

/// A kernel as it was built for one device.
struct DeviceCode {
  Ref<Device> device;
  std::shared_ptr<const KernelCode> code;
};

/// The entry for the device or else for its nearest ancestor. Null if there is none.
template <class Entry>
const Entry* entry_for(const std::vector<Entry>& entries, const Device& device) {
  for (const Device* each = &device; each != nullptr; each = each->parent.get())
    for (const Entry& entry : entries)
      if (entry.device.get() == each) return &entry;
  return nullptr;
}

/// The same, but it passes over sub-devices for which nothing was built if an ancestor has more.
const Build* build_serving(const std::vector<Build>& builds, const Device& device);

class Program final : public Object, public _cl_program {
public:
  using Handle = cl_program;
  static constexpr ObjectKind kind{"program", CL_INVALID_PROGRAM};

  enum class Origin : std::uint8_t { source, binary, link };

  /// A device to build for, with what is to be linked for it.
  struct Target {
    Ref<Device> device;
    std::vector<Binary> inputs;
  };

  Program(Context& context, Origin origin, std::string source, std::vector<Build> builds)
      : Object(kind), context(&context), origin(origin), source(std::move(source)),
        builds_(std::move(builds)) {}

  /// Builds, compiles or links into this program. Without source, building takes up the binaries.
  cl_int build(compiler::Request request, std::vector<Target> targets);

  /// In the order of CL_PROGRAM_DEVICES.
  std::vector<Build> builds() const;

  [[nodiscard]] cl_int kernel_names(std::vector<std::string>& names) const;

  /// Loads a kernel for a new kernel object. The program cannot be rebuilt until it is detached.
  [[nodiscard]] cl_int attach_kernel(std::string_view name, std::vector<DeviceCode>& codes);
  void attach_kernel_again();
  void detach_kernel();

  /// The specification withholds it from source built without -cl-kernel-arg-info.
  bool shows_argument_info() const;

  const Ref<Context> context;
  const Origin origin;
  const std::string source;

private:
  cl_int begin_build(compiler::Request& request, std::vector<Target>& targets);
  Build& own_build(Device& device);
  cl_int find_executables(std::vector<const Build*>& found) const;
  cl_int load_kernel(const Binary& binary, std::string_view name,
                     std::shared_ptr<const KernelCode>& code);

  mutable std::mutex mutex_;
  std::vector<Build> builds_;
  std::map<const isa::Kernel*, std::shared_ptr<const KernelCode>> loaded_;
  std::size_t attached_kernels_ = 0;
};

} // namespace taiga::icd
