#include "device/jit/analysis.h"

#include "device/plan/nans.h"

#include <algorithm>

namespace taiga::device::jit {
namespace {

/// LLVM's time grows faster than the length of a basic block does.
constexpr std::uint32_t max_segment_steps = 400;

constexpr Form varying{Form::varying};

unsigned most_items(const GroupShape& group) {
  const auto [x, y, z] = group.id_bits;
  return (x + 1) * (y + 1) * (z + 1);
}

unsigned slice_lanes(const Plan& plan, HostVectors host) {
  const unsigned vector = 4U << unsigned(host);
  // Two vectors hide each other's latency.
  unsigned lanes = std::min(plan.lanes, 2 * vector);
  // It matters more that a slice lies in one row of the group, which makes its accesses regular.
  const unsigned narrowest = std::min(vector, 8U);
  if (plan.group.run >= narrowest) lanes = std::min(lanes, plan.group.run);
  return std::min(lanes, std::max(narrowest, most_items(plan.group)));
}

/// Liveness::step_back for the readings that can tell one NaN from another.
bool step_back_over_bits(const Step& step, RowSet& live) {
  const bool is_wanted =
      std::ranges::any_of(step.writes(), [&](Row row) { return live.contains(row); });
  for (const Row row : step.writes())
    live.erase(row);
  if (step.kind != StepKind::compute) {
    for (const Row row : step.reads())
      live.insert(row);
    return true;
  }
  const Signature& shape = signature(step.op);
  const bool copies = step.op == Op::MOV || step.op == Op::NEGATE || step.op == Op::ABSOLUTE;
  for (unsigned i = 0; i < shape.arity; ++i) {
    const bool is_copied = copies || (is_choice(step.op) && i != 0);
    const bool is_any_nan = shape.parameters[i] == isa::AluType::f32 && !has_own_nan(step.op);
    if (is_any_nan || (is_copied && !is_wanted)) continue;
    for (const Row row : step.reads().subspan(shape.first_row(i), rows_of(shape.parameters[i])))
      live.insert(row);
  }
  return true;
}

/// What a segment has done that lanes of a later slice may depend on, or may disturb.
class Hazards {
public:
  /// Whether every slice must catch up before the step.
  bool conflicts(const Step& step, bool is_streamed) const {
    if (!is_access(step.kind)) return false;
    if (step.access.space == lds_space)
      return wrote_lds_ || (read_lds_ && writes_memory(step.kind));
    return (step.access.coherent || is_streamed) && wrote_device_;
  }
  void note(const Step& step) {
    read_lds_ |= step.kind == StepKind::load && step.access.space == lds_space;
    wrote_lds_ |= writes_memory(step.kind) && step.access.space == lds_space;
    wrote_device_ |= writes_memory(step.kind) && step.access.space > private_space;
  }

private:
  bool read_lds_ = false, wrote_lds_ = false, wrote_device_ = false;
};

} // namespace

bool is_interpreted(const Step& step) {
  const bool reads_neighbours = step.access.space == private_space && step.access.coherent;
  return (step.kind == StepKind::atomic && step.access.space != lds_space) || reads_neighbours ||
         step.rounding != Rounding::nearest;
}

Analysis::Analysis(const Plan& plan, HostVectors host)
    : plan(plan), liveness(plan), slice(slice_lanes(plan, host)),
      used_lanes(std::clamp(most_items(plan.group), slice, plan.lanes)), streams(plan),
      blocks(liveness.blocks.size(),
             {{}, RowSet(plan.rows), RowSet(plan.rows), RowSet(plan.rows), {}, {}}),
      bits_liveness_(plan, step_back_over_bits) {
  for (std::uint32_t block = 0; block < blocks.size(); ++block)
    split(block);
  find_idle_spans();
  blocks[0].at_body.resize(plan.rows);
  for (bool changed = true; changed;) {
    changed = propagate();
    changed |= spread_divergence();
  }
  pairs = RowPairs(*this);
}

void Analysis::split(std::uint32_t block) {
  const Liveness::Block& range = liveness.blocks[block];
  std::vector<Segment>& segments = blocks[block].segments;
  Hazards hazards;
  for (std::uint32_t index = range.first; index <= range.control; ++index) {
    const Step& step = plan.steps[index];
    const bool control = index == range.control;
    if (control && step.inputs == 0) break;
    if (segments.empty() || segments.back().interpreted || is_interpreted(step) ||
        hazards.conflicts(step, streams.loop_of_load(index) != nullptr) ||
        index - segments.back().first == max_segment_steps) {
      segments.push_back({index, index, is_interpreted(step), {}});
      hazards = {};
    }
    // The last segment works out the control step's condition, even if it has nothing else to do.
    if (!control) segments.back().end = index + 1;
    hazards.note(step);
  }

  RowSet live = range.live_out;
  for (auto segment = segments.rbegin(); segment != segments.rend(); ++segment) {
    RowSet unseen = live;
    if (segment == segments.rbegin()) Liveness::step_back(plan.steps[range.control], live);
    for (std::uint32_t index = segment->end; index-- > segment->first;) {
      for (const Row row : plan.steps[index].writes()) {
        if (unseen.contains(row)) segment->written.push_back(row);
        unseen.erase(row);
      }
      Liveness::step_back(plan.steps[index], live);
    }
  }
}

void Analysis::find_idle_spans() {
  for (std::uint32_t block = 0; block < blocks.size(); ++block) {
    const std::optional<std::uint32_t> resumption = liveness.resumption(block);
    if (!resumption) continue;
    const Step& step = plan.steps[liveness.blocks[block].control];
    const bool in_frame = step.kind == StepKind::narrow || step.kind == StepKind::flip;
    const std::uint32_t last_step = in_frame ? step.target : step.operand;
    const Step& last = plan.steps[last_step];
    const bool whole_loop = last.kind == StepKind::loop_end && step.kind != StepKind::loop_continue;
    const IdleSpan& span = idle_spans_.emplace_back(
        IdleSpan{block, whole_loop ? liveness.block_of[last.target] : block + 1,
                 liveness.block_of[last_step], *resumption});
    for (std::uint32_t during = span.first; during <= span.last; ++during)
      blocks[during].waiting |= liveness.blocks[*resumption].live_in;
  }
}

/// Lanes diverge at a condition that varies, and also where lanes that are already idle will wake
/// before those that the step turns off.
bool Analysis::spread_divergence() {
  bool changed = false;
  std::vector<const IdleSpan*> work;
  const auto mark = [&](IdleSpan& span) {
    span.divergent = changed = true;
    work.push_back(&span);
    for (std::uint32_t during = span.first; during <= span.last; ++during) {
      const RowSet& needed = liveness.blocks[span.resumption].live_in;
      blocks[during].spared |= needed;
      for (const Segment& segment : blocks[during].segments)
        for (const Row row : segment.written)
          if (needed.contains(row)) blocks[span.resumption].mixed.insert(row);
    }
  };
  for (IdleSpan& span : idle_spans_)
    if (!span.divergent && !blocks[span.block].uniform_condition) mark(span);
  while (!work.empty()) {
    const IdleSpan& idle = *work.back();
    work.pop_back();
    for (auto other = std::ranges::lower_bound(idle_spans_, idle.first, {}, &IdleSpan::block);
         other != idle_spans_.end() && other->block <= idle.last; ++other)
      if (!other->divergent && idle.resumption >= other->first && idle.resumption <= other->last)
        mark(*other);
  }
  return changed;
}

Form Analysis::form_of(const Forms& forms, Row row) const {
  if (!is_constant(row)) {
    Form form = forms[row];
    if (std::exchange(form.backed, false) && form.nan == Form::pending)
      form.nan = Form::only_default;
    return form.kind == Form::unset ? Form{Form::uniform} : form;
  }
  const std::uint32_t ones = plan.literal(row).value_or(UINT32_MAX);
  const bool number = (ones & INT32_MAX) <= 0x7F800000;
  return {Form::uniform, number ? Form::only_default : Form::any, 0, ones};
}

Form Analysis::Walk::result_of(const Step& step) const {
  if (is_interpreted(step)) return varying;
  switch (step.kind) {
  case StepKind::compute: {
    std::array<Operand, 6> in;
    for (unsigned i = 0; i < step.inputs; ++i)
      in[i] = {analysis_.form_of(forms, step.in[i]), analysis_.plan.literal(step.in[i])};
    return form_of_result(step.op, std::span(in).first(step.inputs), analysis_.slicing());
  }
  case StepKind::atomic: return varying;
  case StepKind::load: {
    // Uniform values are worked out before the loop, where this lane's own store has yet to happen.
    const Form address = analysis_.form_of(forms, step.in[0]);
    return address.is_scalar() ? Form{after_store_ ? Form::affine : address.kind} : varying;
  }
  case StepKind::lane_value: {
    const auto which = LaneValue(step.operand);
    const GroupShape& group = analysis_.plan.group;
    const auto [lanes, slice] = analysis_.slicing();
    if (which == LaneValue::lane) return {Form::linear, Form::any, 1, 0};
    if (group.run < slice) return varying;
    const std::uint32_t ones = group.id_bits[step.operand];
    if (which != LaneValue::local_x)
      return {group.run >= lanes ? Form::uniform : Form::affine, Form::any, 0, ones};
    if (group.run >= lanes) return {Form::linear, Form::any, 1, ones & (0 - lanes)};
    return {Form::affine, Form::any, 1, ones & (0 - slice)};
  }
  default: return {Form::uniform};
  }
}

void Analysis::Walk::advance(const Step& step) {
  const Form result = result_of(step);
  for (const Row row : step.writes())
    forms[row] = result;
  after_store_ |= writes_memory(step.kind);
}

SegmentForms Analysis::forms_through(const Block& block, const Segment& segment, Forms forms,
                                     Form* condition) const {
  const auto steps = std::span(plan.steps).subspan(segment.first, segment.end - segment.first);
  if (segment.interpreted) {
    for (const Row row : steps[0].reads())
      if (!is_constant(row)) forms[row] = varying;
    for (const Row row : steps[0].writes())
      forms[row] = varying;
  }
  // A spared row mixes old values with new ones, so it must already be fit for both.
  for (;;) {
    Walk walk(*this, forms);
    for (const Step& step : steps)
      walk.advance(step);
    SegmentForms segment_forms{forms, forms};
    for (const Row row : segment.written) {
      segment_forms.after[row] = walk.forms[row];
      if (!block.spared.contains(row)) continue;
      Form &before = forms[row], &after = segment_forms.after[row];
      if (before.kind == Form::unset) before = {Form::varying, Form::only_default};
      before.nan = after.nan = std::max(before.nan, after.nan);
      before.backed = before.kind != Form::varying;
      after.backed = after.kind != Form::varying;
    }
    if (condition != nullptr) *condition = form_of(walk.forms, plan.steps[segment.end].in[0]);
    if (forms == segment_forms.before) return segment_forms;
  }
}

Analysis::Successors Analysis::successors(std::uint32_t block) const {
  const Step& step = plan.steps[liveness.blocks[block].control];
  const std::uint32_t target = liveness.block_of[step.target];
  switch (step.kind) {
  case StepKind::end: return {};
  case StepKind::barrier:
  case StepKind::push:
  case StepKind::loop_start: return {block + 1};
  case StepKind::loop_end: return {target, block + 1};
  default:
    if (step.kind != StepKind::flip && !lets_lanes_pass(plan, step)) return {{}, {}, target};
    return {block + 1, {}, target};
  }
}

bool Analysis::merge(Forms& into, const Forms& from, const RowSet& live,
                     const RowSet& waiting) const {
  bool changed = into.empty();
  into.resize(plan.rows);
  const auto merge_row = [&](Row row) {
    const Form form = joined(into[row], from[row], slicing());
    changed |= std::exchange(into[row], form) != form;
  };
  live.for_each(merge_row);
  waiting.for_each(merge_row);
  return changed;
}

/// One pass in order. Says whether anything changed at the head of a loop.
bool Analysis::propagate() {
  bool changed = false;
  const auto enter_body = [&](std::uint32_t block, Forms forms) {
    blocks[block].mixed.for_each([&](Row row) {
      forms[row] = joined(forms[row], {Form::varying, Form::only_default}, slicing());
    });
    // A sum that starts from memory would otherwise have its NaNs settled on every trip.
    liveness.blocks[block].live_in.for_each([&](Row row) {
      const bool is_exposed =
          bits_liveness_.blocks[block].live_in.contains(row) || blocks[block].spared.contains(row);
      if (!is_exposed) forms[row].nan = std::min(forms[row].nan, Form::pending);
    });
    return merge(blocks[block].at_body, forms, liveness.blocks[block].live_in,
                 blocks[block].waiting);
  };
  for (std::uint32_t index = 0; index < blocks.size(); ++index) {
    Block& block = blocks[index];
    if (!block.at_body.empty()) {
      Forms forms = block.at_body;
      const bool tests = plan.steps[liveness.blocks[index].control].inputs != 0;
      Form condition{Form::uniform};
      for (const Segment& segment : block.segments)
        forms = forms_through(block, segment, std::move(forms),
                              tests && &segment == &block.segments.back() ? &condition : nullptr)
                    .after;
      block.uniform_condition &= condition.kind == Form::uniform;
      merge(block.at_control, forms, liveness.blocks[index].live_out, block.waiting);
    }
    if (block.at_control.empty()) continue;
    const Successors next = successors(index);
    if (next.active) changed |= enter_body(*next.active, block.at_control) && *next.active <= index;
    if (next.after_loop) enter_body(*next.after_loop, block.at_control);
    if (next.idle)
      merge(blocks[*next.idle].at_control, block.at_control, RowSet(), blocks[*next.idle].waiting);
  }
  return changed;
}

} // namespace taiga::device::jit
