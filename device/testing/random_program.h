#pragma once

#include "device/testing/rig.h"

#include <random>

namespace taiga::device::testing {

/// Seeded legal machine code for tests. Opcodes are dealt in turn from where the seed says, so a
/// run of seeds covers them all. Its results do not depend on how wavefronts are cut into slices.
class RandomProgram {
public:
  // What the launch must bind.
  static constexpr unsigned input_uav = 1, output_uav = 2, atomic_uav = 3, texture = 0;
  static constexpr unsigned max_items = 256, region_dwords = 4 * max_items, max_regions = 40;

  enum class Mix : std::uint8_t {
    everything,
    control_flow, ///< Just ifs and loops around integer arithmetic, and many more of them.
    race_free,    ///< No two groups write the same address, so their order does not matter.
  };
  explicit RandomProgram(unsigned seed, Mix mix = Mix::everything);

  std::uint32_t word();
  unsigned below(unsigned limit) { return random_() % limit; }

  isa::Kernel kernel;

private:
  using Alu = isa::AluInstruction;
  using Source = isa::AluSource;

  bool one_in(unsigned n) { return below(n) == 0; }
  std::uint8_t data_register();
  Source data();
  Source any_source(const std::vector<isa::Bundle>& before, bool is_float);
  std::vector<Alu> instructions(isa::AluOp op, const std::vector<isa::Bundle>& before,
                                bool predicated);
  void step(isa::AluOp op, Source to, std::array<Source, 3> from, std::uint32_t literal = 0);
  void address(std::uint32_t mask);
  void test(isa::CfOp op);

  void set_up();
  void arithmetic();
  void regular_arithmetic();
  void load(bool from_texture);
  void store(std::uint8_t gpr);
  void local_memory();
  void global_share();
  void atomic();
  void scratch();
  void indexed_registers();
  void branch(unsigned depth, unsigned loops);
  void loop(unsigned depth, unsigned loops);
  void leave_loop();
  void statements(unsigned count, unsigned depth, unsigned loops);

  std::mt19937 random_;
  unsigned next_alu_, next_lds_, next_rat_, next_fetch_;
  const bool control_only_, race_free_, has_doubles_, has_indexing_;
  unsigned regions_ = 0;
  isa::Code code_;
};

} // namespace taiga::device::testing
