#pragma once

#include "device/device.h"
#include "icd/allocation.h"
#include "il/metadata.h"

namespace taiga::icd {

/// A kernel as it is loaded on the card. The kernel objects made from one build share it.
struct KernelCode {
  /// Refuses a kernel whose metadata would take the runtime outside its own tables.
  static Result<std::shared_ptr<const KernelCode>> load(const isa::Program& program,
                                                        std::size_t index);

  std::string name;
  isa::Abi abi = isa::Abi::taiga;
  il::Metadata metadata;
  std::shared_ptr<device::Executable> executable;
  Allocation constant_data;
  std::uint32_t lds_bytes = 0;
  std::uint32_t private_bytes = 0;
  std::size_t argument_dwords = 0; ///< The size of cb1.
  /// Under --check: the program, for its source text, and this kernel's place in it.
  std::shared_ptr<const isa::Program> program;
  std::size_t index = 0;
};

/// How many bytes of cb1 an argument fills.
std::uint32_t bytes_in_cb1(const il::Argument& argument);

} // namespace taiga::icd
