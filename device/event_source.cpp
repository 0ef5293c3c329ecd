#include "device/event_source.h"

namespace taiga::device {
namespace {

unsigned index_of(const Wave& wave) { return wave.values[unsigned(WaveValue::wave_in_group)]; }

MemoryAccess::Kind kind_of(const Step& step) {
  switch (step.kind) {
  case StepKind::load: return MemoryAccess::Kind::load;
  case StepKind::store: return MemoryAccess::Kind::store;
  default: return MemoryAccess::Kind::atomic;
  }
}

/// In 32 bits, which std::count_if's 64 would make half as fast.
std::uint32_t count_of(const std::array<std::uint32_t, max_lanes>& row, auto is_counted) {
  std::uint32_t count = 0;
  for (const std::uint32_t each : row)
    count += is_counted(each) ? 1 : 0;
  return count;
}

} // namespace

EventSource::EventSource(const Execution& execution, std::span<Observer* const> observers,
                         const Perturbation* perturbation)
    : perturbation(perturbation), execution_(execution),
      first_marker_(
          std::to_address(std::ranges::find(execution.plan.steps, StepKind::marker, &Step::kind))),
      wavefronts_(execution.launch.wavefronts_per_group(execution.plan.lanes)) {
  if (perturbation != nullptr) unset_homes_ = Perturbation::unset_homes(execution.plan);
  for (Observer* observer : observers)
    subscribers_.push_back({observer, observer->begin_execution(execution)});
  sort_subscribers();
}

void EventSource::sort_subscribers() {
  const auto subscribed_to = [&](bool Subscription::* event) {
    std::vector<Observer*> observers;
    for (const Subscriber& each : subscribers_)
      if (each.events.*event) observers.push_back(each.observer);
    return observers;
  };
  on_control_flow_ = subscribed_to(&Subscription::control_flow);
  on_instruction_ = subscribed_to(&Subscription::instructions);
  on_access_ = subscribed_to(&Subscription::accesses);
  on_operation_ = subscribed_to(&Subscription::operations);
  has_subscribers_ = !subscribers_.empty();
  has_operation_observers_ = !on_operation_.empty();
}

bool EventSource::begin_group(std::uint64_t group) {
  is_lds_fresh_ = true;
  const auto leaves = [&](const Subscriber& each) { return !each.observer->begin_group(group); };
  if (std::erase_if(subscribers_, leaves) != 0) sort_subscribers();
  return !subscribers_.empty();
}

void EventSource::end_group() {
  for (const Subscriber& each : subscribers_)
    each.observer->end_group();
}

void EventSource::begin_wavefront(const Wave& wave) {
  Wavefront& wavefront = wavefronts_[index_of(wave)];
  wavefront = {execution_.plan, wave, execution_.launch.lds_bytes_for(execution_.kernel)};
  if (perturbation != nullptr && std::exchange(is_lds_fresh_, false) && execution_.plan.uses_lds)
    perturbation->fill_lds(wave, wavefront.lds().size());
  for (const Subscriber& each : subscribers_)
    each.observer->begin_wavefront(wavefront);
}

/// The arithmetic that a fetch or an export is lowered to is the card's own, and is not perturbed.
bool EventSource::is_in_alu_clause(const Step& step) const {
  return !execution_.plan.instructions[step.instruction].cf->bundles.empty();
}

bool EventSource::run_perturbed(Wave& wave, const Step& step) const {
  if (step.kind != StepKind::compute)
    perturbation->run_write(wave, step);
  else if (is_in_alu_clause(step))
    perturbation->run_alu_step(wave, step);
  else
    return false;
  return true;
}

void EventSource::vary_nans(Wave& wave, const Step& step) const {
  if (is_in_alu_clause(step)) perturbation->vary_nans(wave, step);
}

Result<> EventSource::may_continue() {
  for (const Subscriber& each : subscribers_)
    TAIGA_TRY(each.observer->may_continue());
  return {};
}

void EventSource::announce(const Wave& wave, const Step& step) {
  Wavefront& wavefront = wavefronts_[index_of(wave)];
  const std::vector<Instruction>& instructions = execution_.plan.instructions;
  if (step.kind == StepKind::marker)
    return announce_instruction(wavefront, instructions[step.instruction]);
  // An idle wavefront comes straight to the step that can wake it, past that one's marker.
  if (is_control(step.kind) && wave.active == 0) {
    const Instruction& waking = instructions[step.instruction];
    if (wavefront.instruction_ == nullptr || wavefront.instruction_->cf != waking.cf)
      announce_instruction(wavefront, waking);
  }
  if (is_access(step.kind) && !on_access_.empty()) announce_access(wavefront, step);
  for (Observer* observer : on_operation_)
    observer->operation(wavefront, step);
  if (step.kind == StepKind::barrier)
    for (const Subscriber& each : subscribers_)
      each.observer->barrier(wavefront);
  if (step.kind == StepKind::end)
    for (const Subscriber& each : subscribers_)
      each.observer->end_wavefront(wavefront);
}

void EventSource::announce_instruction(Wavefront& wavefront, const Instruction& instruction) {
  if (perturbation != nullptr && wavefront.instruction_ == nullptr)
    perturbation->fill_registers(wavefront.state(), unset_homes_);
  wavefront.instruction_ = &instruction;
  if (instruction.is_control_flow())
    for (Observer* observer : on_control_flow_)
      observer->control_flow(wavefront, *instruction.cf);
  for (Observer* observer : on_instruction_)
    observer->instruction(wavefront, instruction);
}

void EventSource::announce_access(const Wavefront& wavefront, const Step& step) {
  const Wave& wave = wavefront.state();
  const Access& access = step.access;
  if (access.space == private_space || execution_.plan.spaces[access.space] == sync_space) return;
  access_.kind = kind_of(step);
  access_.space = execution_.plan.spaces[access.space];
  access_.from = step.from;
  access_.element_bytes = access.element_bytes;
  access_.elements = access.elements;
  access_.uncached = access.coherent;
  access_.memory = access.space == lds_space ? wave.lds : wave.spaces[access.space];
  access_.base = surface_of(execution_.launch, access_.space).base;

  const std::uint32_t* indices = row_of(wave, step.in[0]);
  const std::uint32_t limit = row_of(wave, step.in[1])[0];
  const std::uint32_t shift = access.shift, offset = access.offset;
  for (unsigned lane = 0; lane < max_lanes; ++lane)
    access_.offsets[lane] = (indices[lane] << shift) + offset;
  // Counted first, because counting vectorises and making a mask does not.
  const auto is_outside = [limit](std::uint32_t at) { return at >= limit; };
  const unsigned outside = limit == 0 ? max_lanes : count_of(access_.offsets, is_outside);
  access_.lanes = outside == max_lanes ? 0 : wave.active;
  for (unsigned lane = 0; outside % max_lanes != 0 && lane < max_lanes; ++lane)
    access_.lanes &= ~(std::uint64_t{access_.offsets[lane] >= limit} << lane);

  access_.data = {};
  for (unsigned i = 2; i < step.inputs; ++i)
    access_.data[i - 2] = row_of(wave, step.in[i]);
  for (Observer* observer : on_access_)
    observer->access(wavefront, access_);
}

} // namespace taiga::device
