#include "fuzz/harness.h"
#include "isa/abi.h"
#include "isa/disassemble.h"
#include "isa/validate.h"

namespace taiga::fuzz {
namespace {

/// Some slots hold a buffer and some a texture, so that code can meet either.
device::Launch launch_for(const isa::Kernel& kernel, const isa::Chip& chip) {
  const device::Surface buffer{device::SurfaceKind::buffer, 256, 4096};
  const device::Surface texture{.kind = device::SurfaceKind::texture_2d,
                                .base = 256,
                                .bytes = 4096,
                                .format = {isa::DataFormat::x32_32_32_32_float},
                                .extent = {8, 8, 1},
                                .row_pitch = 128};
  device::Launch launch{.group_size = {70, 1, 1}, .group_count = {2, 1, 1}};
  for (unsigned uav = 0; uav < launch.rats.size(); ++uav)
    device::bind_uav(launch, kernel.abi, uav, uav % 8 == 4 ? texture : buffer);
  launch.global_buffer = launch.resources[1] = buffer;
  launch.resources[0] = launch.resources[2] = launch.outputs[0] = texture;
  launch.samplers[1].filter = device::Filter::linear;
  if (kernel.pixel_mode) device::cover_domain(launch, {0, 0, 7, 5}, chip.wavefront_size);
  return launch;
}

} // namespace

/// No machine code may harm the host that lists and runs it.
void try_input(std::string_view input) {
  static const auto card = make_device(2000);
  isa::Kernel kernel{.words = std::vector<std::uint32_t>(input.size() / 4),
                     .registers = 16,
                     .shared_registers = 2,
                     .stack_size = 8,
                     .lds_bytes = 256,
                     .scratch_elements = 8,
                     .loop_constants = {0x01000003, 0xFF005002},
                     .boolean_constants = 0b10};
  input.copy(reinterpret_cast<char*>(kernel.words.data()), kernel.words.size() * 4);
  static_cast<void>(isa::disassemble(kernel));
  for (const bool pixel_mode : {false, true}) {
    kernel.pixel_mode = pixel_mode;
    isa::validate(kernel, card->chip());
    if (const auto executable = card->load(kernel))
      static_cast<void>(card->run(**executable, launch_for(kernel, card->chip())));
  }
}

} // namespace taiga::fuzz
