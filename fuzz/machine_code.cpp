#include "device/device.h"
#include "isa/abi.h"
#include "isa/disassemble.h"
#include "isa/validate.h"

#include <cstring>

namespace {

using namespace taiga;

device::Device& card() {
  Settings settings;
  settings.engine = "interpreter";
  settings.threads = 1;
  settings.instruction_budget = 2000;
  static const auto made = std::move(*device::Device::create(isa::known_chips()[0], settings));
  return *made;
}

void exercise(const isa::Kernel& kernel) {
  static_cast<void>(isa::disassemble(kernel));
  isa::validate(kernel, card().chip());
  const auto executable = card().load(kernel);
  if (!executable) return;
  device::Launch launch{.group_size = {70, 1, 1}};
  const device::Surface buffer{device::SurfaceKind::buffer, 256, 4096};
  device::bind_uav(launch, kernel.abi, isa::abi::default_uav, buffer);
  launch.global_buffer = buffer;
  launch.resources[0] = {.kind = device::SurfaceKind::texture_2d,
                         .base = 256,
                         .bytes = 4096,
                         .extent = {8, 8, 1},
                         .row_pitch = 32};
  static_cast<void>(card().run(**executable, launch));
}

} // namespace

/// No binary, and no bare machine code, may harm the host that loads, lists and runs it.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  if (const auto program = isa::load_program({data, size})) {
    for (const isa::Kernel& kernel : program->kernels)
      exercise(kernel);
  } else if (size >= 4) {
    isa::Kernel kernel{.words = std::vector<std::uint32_t>(size / 4),
                       .registers = 16,
                       .stack_size = 8,
                       .lds_bytes = 256,
                       .scratch_elements = 8};
    std::memcpy(kernel.words.data(), data, size / 4 * 4);
    exercise(kernel);
  }
  return 0;
}
