#pragma once

#include "device/observer.h"
#include "device/perturbation.h"

namespace taiga::device {

/// Turns the steps of a faithful plan into events, and hands them to the observers in their order.
class EventSource {
public:
  EventSource(const Execution& execution, std::span<Observer* const> observers,
              const Perturbation* perturbation = nullptr);

  const Perturbation* const perturbation;

  /// False once no observer is left.
  bool begin_group(std::uint64_t group);
  void end_group();
  void begin_wavefront(const Wave& wave);
  Result<> may_continue();

  /// The interpreter calls it before each step. It is inlined, as each build of the interpreter
  /// has an instruction set of its own.
  [[gnu::always_inline]] void before(const Wave& wave, const Step& step) {
    if (!has_subscribers_ && &step != first_marker_) return;
    if (step.kind != StepKind::compute || has_operation_observers_) announce(wave, step);
  }

  /// Under a perturbation: runs an open step and gives true, unless it is to run as usual.
  bool run_perturbed(Wave& wave, const Step& step) const;
  void vary_nans(Wave& wave, const Step& step) const;

private:
  struct Subscriber {
    Observer* observer;
    Subscription events;
  };

  void announce(const Wave& wave, const Step& step);
  void announce_instruction(Wavefront& wavefront, const Instruction& instruction);
  void announce_access(const Wavefront& wavefront, const Step& step);
  void sort_subscribers();
  bool is_in_alu_clause(const Step& step) const;

  const Execution& execution_;
  std::vector<Subscriber> subscribers_;
  std::vector<Observer*> on_control_flow_, on_instruction_, on_access_, on_operation_;
  bool has_subscribers_ = false, has_operation_observers_ = false, is_lds_fresh_ = false;
  const Step* first_marker_; ///< Where a perturbation fills the registers.
  std::vector<std::pair<unsigned, Home>> unset_homes_;
  std::vector<Wavefront> wavefronts_;
  MemoryAccess access_;
};

} // namespace taiga::device
