#pragma once

#include "device/wave.h"

namespace taiga::device {

/// `--perturb`: other choices for what a card may do either way. Each depends only on the seed and
/// on where it is made, so a run repeats exactly, and so does a part of one. docs/perturbation.md
/// lists them.
class Perturbation {
public:
  explicit Perturbation(std::uint64_t seed);

  /// Which of `count` things takes its turn at that position.
  std::uint64_t reorder(std::uint64_t position, std::uint64_t count, std::uint64_t salt = 0) const;

  void fill_lds(const Wave& wave, std::uint32_t bytes) const;
  /// The registers and scratch to fill: all, except the registers in which the ids arrive.
  static std::vector<std::pair<unsigned, Home>> unset_homes(const Plan& faithful);
  void fill_registers(const Wave& wave, std::span<const std::pair<unsigned, Home>> homes) const;

  // The two tests come at every step. They are inlined, as each build of the interpreter has an
  // instruction set of its own.
  [[gnu::always_inline]] bool is_open(const Wave& wave, const Step& step) const {
    if (step.kind != StepKind::compute)
      return writes_memory(step.kind) && step.access.space != private_space;
    const Freedom& freedom = freedoms_[unsigned(step.op)];
    if (!freedom.passes_nans) return freedom.vary != nullptr;
    const std::uint32_t *a = row_of(wave, step.in[1]), *b = row_of(wave, step.in[3]);
    std::uint32_t sums = 0;
    for (unsigned lane = 0; lane < max_lanes; ++lane)
      sums |= ((a[lane] & INT32_MAX) + 0x00100000) | ((b[lane] & INT32_MAX) + 0x00100000);
    return sums > INT32_MAX; // An exponent of all ones has carried.
  }
  /// After a step has run: whether it has given a NaN whose bits are open.
  [[gnu::always_inline]] bool has_open_nan(const Wave& wave, const Step& step) const {
    const std::uint32_t nan = freedoms_[unsigned(step.op)].nan;
    if (nan == 0 || step.kind != StepKind::compute) return false;
    const std::uint32_t* results = row_of(wave, step.out[step.outputs - 1]);
    std::uint32_t found = 0;
    for (unsigned lane = 0; lane < max_lanes; ++lane)
      found |= results[lane] == nan ? 1 : 0;
    return found != 0;
  }

  /// These two run an open step in place of the engine.
  void run_alu_step(Wave& wave, const Step& step) const;
  void run_write(Wave& wave, const Step& step) const;
  void vary_nans(Wave& wave, const Step& step) const;

  /// The rows of a step that has run. Of a double, the operand and the result are the high dword.
  struct Outcomes {
    const std::uint32_t *operands, *low_results;
    std::uint32_t* results;
    std::uint64_t active, salt;
  };
  struct Freedom {
    void (*vary)(const Outcomes&) = nullptr; ///< Leaves other results that a card might give.
    std::uint32_t nan = 0;    ///< The engines' NaN, or its high dword, if a card's may differ.
    bool passes_nans = false; ///< Whether it gives the first of its two doubles that is a NaN.
  };

private:
  static constexpr unsigned pool_rows = 16;

  static void pass_nans(Wave& wave, const Step& step);
  std::uint64_t noise(std::uint64_t a, std::uint64_t b = 0) const;
  std::uint64_t salt_of(const Wave& wave) const;
  const std::uint32_t* noisy_row(std::uint64_t salt, unsigned number) const;

  std::uint64_t seed_;
  std::array<Freedom, op_count> freedoms_;
  /// Rows of noise are copied from any place in here, which is faster than making each anew.
  std::array<std::uint32_t, std::size_t{pool_rows + 1} * max_lanes> pool_;
};

} // namespace taiga::device
