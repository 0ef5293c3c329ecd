#include "backend/testing/bench.h"

#include "device/device.h"
#include "isa/abi.h"
#include "isa/disassemble.h"
#include "support/testing/fuzz_seeds.h"

#include <cstring>
#include <stdexcept>

namespace taiga::backend::testing {
namespace {

template <class T> T unwrap(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return std::move(*result);
}

} // namespace

isa::Kernel compiled(std::string_view text, Options options, const isa::Chip& chip) {
  offer_fuzz_seed("il_text", text);
  options.passes.verify = true;
  return unwrap(compile_text(text, "test.il", chip, options)).kernels[0];
}

std::string listing(std::string_view text, const Options& options) {
  return unwrap(isa::disassemble(compiled(text, options)));
}

Words run(const isa::Kernel& kernel, Words memory, unsigned group_size, unsigned groups) {
  static const auto card =
      unwrap(device::Device::create(isa::known_chips()[0], unwrap(settings_from_environment())));
  const auto bytes = static_cast<std::uint32_t>(4 * memory.size());
  const device::Address base = unwrap(card->memory().allocate(bytes));
  std::memcpy(card->memory().at(base), memory.data(), bytes);

  device::Launch launch{.group_size = {group_size, 1, 1},
                        .group_count = {groups, 1, 1},
                        .lds_bytes = kernel.lds_bytes};
  const device::Surface buffer{device::SurfaceKind::buffer, base, bytes};
  const device::Surface texture{.kind = device::SurfaceKind::texture_2d,
                                .base = base,
                                .bytes = bytes,
                                .format = {isa::DataFormat::x32_32_32_32},
                                .extent = {4, 4, 1},
                                .row_pitch = 64};
  for (const unsigned uav : {0U, isa::abi::arena_uav, isa::abi::default_uav})
    device::bind_uav(launch, kernel.abi, uav, buffer);
  device::bind_uav(launch, kernel.abi, 1, texture);
  device::bind_constant_buffer(launch, card->memory(), 0, base, bytes);
  launch.resources[0] = launch.global_buffer = buffer;
  launch.resources[1] = texture;
  if (const auto done = card->run(*unwrap(card->load(kernel)), launch); !done)
    throw std::runtime_error(done.error().message);

  std::memcpy(memory.data(), card->memory().at(base), bytes);
  card->memory().release(base);
  return memory;
}

} // namespace taiga::backend::testing
