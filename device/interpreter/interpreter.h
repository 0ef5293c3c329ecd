#pragma once

#include "device/event_source.h"
#include "device/float_mode.h"
#include "device/interpreter/lanes.h"

namespace taiga::device::TAIGA_HOST {

inline constexpr unsigned width = TAIGA_HOST_LANES;
template <class T> using Vector = Lanes<T, width>;

inline std::uint32_t* output_row(const Wave& wave, Row row) { return wave.rows + row * max_lanes; }

using Handler = void (*)(Wave&, const Step&);
extern const std::array<Handler, op_count> compute_handlers;

/// Runs a step that is not control.
void run_step(Wave& wave, const Step& step);

/// The lanes in which the row is not zero.
std::uint64_t nonzero_lanes(const std::uint32_t* row);

struct Frames {
  Wave& wave;

  std::uint64_t& at(unsigned depth, FrameMask mask) const {
    return *reinterpret_cast<std::uint64_t*>(reinterpret_cast<std::byte*>(&wave) +
                                             WaveLayout::frame_mask(depth, mask));
  }
  std::uint64_t get(unsigned depth, FrameMask mask) const { return at(depth, mask); }
  void set(unsigned depth, FrameMask mask, std::uint64_t lanes) const { at(depth, mask) = lanes; }
};

/// The loop that nobody watches has no hooks.
template <bool watched> Stop interpret(Wave& wave) {
  const Step* const steps = wave.steps;
  Frames frames{wave};
  const Perturbation* const perturbation = watched ? wave.events->perturbation : nullptr;
  for (const Step* next = steps + wave.next;;) {
    const Step& step = *next++;
    if constexpr (watched) {
      wave.events->before(wave, step);
      if (step.kind == StepKind::marker) continue;
      if (perturbation != nullptr && perturbation->is_open(wave, step) &&
          wave.events->run_perturbed(wave, step))
        continue;
    }
    const bool is_plain = step.kind == StepKind::compute && step.rounding == Rounding::nearest;
    if (is_plain || !is_control(step.kind)) {
      (is_plain ? compute_handlers[unsigned(step.op)] : run_step)(wave, step);
      if (perturbation != nullptr && perturbation->has_open_nan(wave, step))
        wave.events->vary_nans(wave, step);
      continue;
    }
    if (step.kind == StepKind::end) return Stop::finished;
    if (step.kind == StepKind::barrier) {
      wave.next = next - steps;
      return Stop::barrier;
    }
    const std::uint64_t passed = step.inputs != 0 ? nonzero_lanes(row_of(wave, step.in[0])) : 0;
    wave.active = apply_control(step, frames, wave.active, passed);
    if (step.kind != StepKind::loop_end) {
      if (wave.active == 0) next = steps + step.target;
    } else if (wave.active == 0) {
      wave.active = frames.get(step.frame, FrameMask::saved);
    } else {
      next = steps + step.target;
      wave.fuel -= step.operand;
      if (wave.fuel >= 0) continue;
      wave.next = step.target;
      return Stop::out_of_fuel;
    }
  }
}

} // namespace taiga::device::TAIGA_HOST
