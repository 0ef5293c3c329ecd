#pragma once

#include "fuzz/harness.h"
#include "il/metadata.h"
#include "isa/abi.h"
#include "support/files.h"
#include "tools/tool.h"

#include <cstring>

namespace taiga::fuzz {

/// The kernel of seeds/debugged.cl, which takes one buffer.
class Debuggee {
public:
  Debuggee() {
    cb0_[il::cb0::global_size] = {group_size * groups, 1, 1, 1};
    cb0_[il::cb0::group_size] = {group_size, 1, 1};
    cb0_[il::cb0::group_count] = {groups, 1, 1};
    cb0_[il::cb0::private_memory] = {private_memory_, private_bytes_};
    launch_.constant_buffers[0] = {cb0_[0].data(), cb0_.size() * 4};
    launch_.constant_buffers[1] = cb1_;
    const device::Surface all_memory{device::SurfaceKind::buffer, 0, 1 << 20};
    device::bind_uav(launch_, kernel_.abi, isa::abi::default_uav, all_memory);
    device::bind_uav(launch_, kernel_.abi, isa::abi::arena_uav, all_memory);
  }

  void run_under(tools::Tool& debugger) {
    std::memset(card_->memory().at(cb1_[0]), 0, buffer_bytes);
    tools::Bindings bindings;
    bindings.add_buffer("argument 'out'", cb1_[0], buffer_bytes);
    bindings.add_internal("private memory", private_memory_, private_bytes_ * group_size * groups);
    const tools::LaunchInfo info{bindings, card_->chip(),   program_, kernel_,
                                 launch_,  card_->memory(), 1};
    device::Observer* const observer = debugger.begin_launch(info);
    const Result<> outcome = card_->run(*executable_, launch_, {&observer, observer ? 1U : 0U});
    debugger.end_launch(outcome);
    require(bool(outcome));
  }

private:
  static constexpr std::uint32_t group_size = 66, groups = 2;
  static constexpr std::uint32_t buffer_bytes = group_size * groups * 4;

  device::Address allocate(std::uint32_t bytes) {
    return required(card_->memory().allocate(bytes, device::Memory::End::bottom));
  }

  const std::unique_ptr<device::Device> card_ = make_device(100000);
  const isa::Program program_ = required(isa::load_program(required(read_file("debugged.bin"))));
  const isa::Kernel& kernel_ = program_.kernels.at(0);
  const std::shared_ptr<device::Executable> executable_ = required(card_->load(kernel_));
  const std::uint32_t private_bytes_ =
      required(il::parse_metadata(kernel_.metadata)).emulated_private_bytes;
  const device::Address private_memory_ = allocate(private_bytes_ * group_size * groups);
  const std::array<std::uint32_t, 4> cb1_{allocate(buffer_bytes)};
  std::array<std::array<std::uint32_t, 4>, il::cb0::elements> cb0_{};
  device::Launch launch_{.group_size = {group_size, 1, 1}, .group_count = {groups, 1, 1}};
};

} // namespace taiga::fuzz
