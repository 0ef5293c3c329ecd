#include "device/plan/lower.h"

#include "device/plan/liveness.h"
#include "device/plan/lower_parts.h"

#include <algorithm>
#include <bit>
#include <fmt/format.h>
#include <set>

namespace taiga::device {
namespace {

using isa::CfOp;

constexpr std::size_t max_steps = 4 << 20, max_frames = 1024, max_call_depth = 32;
constexpr std::uint32_t nowhere = UINT32_MAX;
constexpr std::uint32_t max_scratch_elements = 16384;

GroupShape group_shape(const Launch& launch) {
  const auto [x, y, z] = launch.group_size;
  return {{std::bit_ceil(x) - 1, std::bit_ceil(y) - 1, std::bit_ceil(z) - 1},
          y * z == 1 ? max_lanes : std::min(x & (0 - x), max_lanes)};
}

bool allocates_in_order(const isa::Code& code) {
  return std::ranges::any_of(code, [](const isa::CfInstruction& cf) {
    return std::ranges::count(cf.fetches, isa::LdsOp::ORDERED_ALLOC_RET,
                              &isa::FetchInstruction::gds_op) != 0;
  });
}

/// Lowers control flow, with subroutines expanded in place. Every control step learns where a
/// wavefront with no active lane next has something to do. That makes the machine's own jumps
/// redundant, so they are only checked for agreeing.
class FlowLowering final : Flow {
public:
  FlowLowering(PlanBuilder& b, const isa::Code& code)
      : b_(b), steps_(b.plan.steps), code_(code), rows_(b) {}

  void run() {
    set_up_registers();
    frames_.emplace_back();
    const bool is_ordered = allocates_in_order(code_);
    // A frame around the whole program wakes the lanes that it leaves idle.
    if (is_ordered) push_inner();
    const std::size_t depth = frames_.size();
    walk(0, 0);
    if (frames_.size() != depth) b_.refuse("the stack is not empty at the end of the program");
    if (b_.error) return;
    if (is_ordered) {
      pop_inner();
      give_up_turn(b_, *this);
    }
    wake(StepKind::end);
    for (const Jump& jump : jumps_)
      check(jump);
  }

private:
  struct Frame {
    bool is_loop = false;
    std::uint16_t loop = 0;
    std::uint32_t start = 0; ///< The machine instruction that pushed it.
    std::uint32_t first_step = 0;
    std::uint64_t instructions = 0;     ///< Those before it.
    std::vector<std::uint32_t> waiting; ///< Steps that need the next waking as their target.
    std::vector<std::size_t> jumps;     ///< The same.
    std::vector<std::uint32_t> exits;   ///< Steps that need to know the loop_end.
    bool is_inner = false;              ///< Part of an instruction; the machine has no such frame.
    std::optional<Row> outer_loop_index;
  };
  struct Jump {
    isa::Provenance from;
    unsigned pop_count = 0;
    std::size_t depth = 0;
    std::uint32_t waking = 0;             ///< The step at which idle lanes can next wake.
    std::optional<std::uint32_t> arrival; ///< The first step of its target, if depths agree.
  };

  void set_up_registers() {
    for (unsigned axis = 0; axis < 3; ++axis) {
      const Row local =
          b_.plan.group.id_bits[axis] != 0 ? b_.lane_value(LaneValue(axis)) : b_.literal(0);
      const Row group = b_.wave_value(WaveValue(axis));
      if (!b_.kernel.pixel_mode) {
        b_.write_register(0, axis, local);
        b_.write_register(1, axis, group);
      } else if (axis < 2) {
        const Row pixel = pixel_position(b_, axis);
        b_.write_register(
            0, axis,
            b_.compute(Op::ADD, {b_.compute(Op::INT_TO_FLT, {pixel}), b_.float_literal(0.5)}));
      }
    }
    if (b_.kernel.pixel_mode && b_.plan.reads_quads) mark_helpers(b_);
    b_.commit();
  }

  Step& control(StepKind kind) {
    Step& step = b_.control(kind);
    step.frame = frames_.size() - 1;
    step.loop = frames_.back().loop;
    return step;
  }

  void may_leave_idle() { frames_.back().waiting.push_back(steps_.size() - 1); }

  Step& wake(StepKind kind) {
    for (const std::uint32_t step : std::exchange(frames_.back().waiting, {}))
      steps_[step].target = steps_.size();
    for (const std::size_t jump : std::exchange(frames_.back().jumps, {}))
      jumps_[jump].waking = steps_.size();
    return control(kind);
  }

  void push(bool is_loop, std::uint32_t index) {
    if (frames_.size() == max_frames) return b_.refuse("the stack is too deep");
    const auto loop = std::uint16_t(is_loop ? frames_.size() : frames_.back().loop);
    frames_.push_back({is_loop, loop, index, std::uint32_t(steps_.size()), instructions_});
    frames_.back().outer_loop_index = b_.loop_index;
    b_.plan.frames = std::max<std::uint32_t>(b_.plan.frames, frames_.size());
    control(is_loop ? StepKind::loop_start : StepKind::push);
    b_.plan.scopes.push_back({b_.scope, std::uint16_t(frames_.size() - 1), is_loop});
    b_.scope = b_.plan.scopes.size() - 1;
  }

  void pop_frame() {
    b_.loop_index = frames_.back().outer_loop_index;
    frames_.pop_back();
    b_.scope = b_.plan.scopes[b_.scope].outer;
  }

  bool has_push() {
    const bool has = frames_.size() > 1 && !frames_.back().is_loop && !frames_.back().is_inner;
    if (!has) b_.refuse("a pop or else has no matching push");
    return has;
  }

  void pop(unsigned count) {
    for (; count != 0 && has_push(); --count) {
      wake(StepKind::pop);
      pop_frame();
      may_leave_idle();
    }
  }

  void flip() {
    if (!has_push()) return;
    wake(StepKind::flip);
    may_leave_idle();
  }

  void turn_off(StepKind kind, Row condition) {
    const std::uint16_t loop = frames_.back().loop;
    if (kind != StepKind::narrow) {
      if (loop == 0) return b_.refuse("a break or continue is outside any loop");
      frames_[loop].exits.push_back(steps_.size());
    }
    Step& step = control(kind);
    step.in[step.inputs++] = condition;
    may_leave_idle();
  }

  /// The same for a temporary, and ends the instruction.
  void turn_off_unless(StepKind kind, Row test) {
    b_.assign(rows_.condition, test);
    b_.commit();
    turn_off(kind, rows_.condition);
  }

  /// The mask stack that tools see does not have it.
  void push_inner() {
    const std::uint32_t scope = b_.scope;
    push(false, 0);
    frames_.back().is_inner = true;
    b_.scope = scope;
  }

  void pop_inner() {
    if (b_.error) return;
    wake(StepKind::pop);
    frames_.pop_back();
    may_leave_idle();
  }

  void only_where(const std::function<Row()>& test, const std::function<void()>& body) override {
    push_inner();
    if (b_.error) return;
    turn_off_unless(StepKind::narrow, test());
    body();
    b_.commit();
    pop_inner();
  }

  void repeat_while(const std::function<Row()>& body) override {
    push(true, 0);
    if (b_.error) return;
    ++instructions_;
    turn_off_unless(StepKind::loop_break, body());
    close_loop();
  }

  /// Control-flow constants belong to the kernel, so a condition is the same in every launch.
  bool holds(const isa::CfInstruction& cf) const {
    using enum isa::CfCondition;
    const bool is_set = (b_.kernel.boolean_constants >> cf.constant % 32 & 1) != 0;
    return cf.condition == active || cf.condition == (is_set ? constant_set : constant_clear);
  }

  std::uint32_t constant_of(const isa::CfInstruction& cf) const {
    const auto& constants = b_.kernel.loop_constants;
    return cf.constant < constants.size() ? constants[cf.constant] : 0;
  }

  /// A jump that every lane takes. Gives the instruction to go on with.
  std::uint32_t skip(const isa::CfInstruction& cf, std::uint32_t index) {
    if (cf.target <= index) b_.refuse("only LOOP_END may jump backwards");
    pop(cf.pop_count);
    return cf.target;
  }

  /// Lanes count at the head of the loop, where those that have continued are awake again.
  std::uint32_t start_loop(const isa::CfInstruction& cf, std::uint32_t index) {
    const auto loop = std::bit_cast<isa::LoopConstant>(constant_of(cf));
    const bool has_count = cf.op != CfOp::LOOP_START_DX10;
    if (!holds(cf) || (has_count && loop.trips == 0)) return skip(cf, index);
    const bool repeats = cf.target - 1 >= code_.size() || holds(code_[cf.target - 1]);
    if (!has_count && repeats) return push(true, index), index + 1;

    const Row trips_left = b_.new_row(true), loop_index = b_.new_row(true);
    b_.assign(trips_left, b_.literal(repeats ? loop.trips : 1));
    b_.assign(loop_index, b_.literal(loop.first_index - loop.step));
    b_.commit();
    push(true, index);
    if (cf.op == CfOp::LOOP_START) b_.loop_index = loop_index;
    b_.assign(trips_left, b_.compute(Op::SUB_INT, {trips_left, b_.literal(1)}));
    b_.assign(loop_index, b_.compute(Op::ADD_INT, {loop_index, b_.literal(loop.step)}));
    turn_off_unless(StepKind::loop_break, trips_left);
    return index + 1;
  }

  /// Under an index, each stretch of code from one target to the next runs for the lanes that have
  /// come to it, until all have come to the same place. Gives that place.
  std::uint32_t jump_through_table(const isa::CfInstruction& cf, std::uint32_t index,
                                   std::size_t calls) {
    constexpr unsigned bytes_of_constant = 4;
    if (cf.target - index - 1 > isa::max_jump_table_entries)
      b_.refuse("a jump table has 0 to 256 entries, and ADDR comes after them");
    if (!holds(cf) || b_.error) return cf.target;
    if (cf.jump_table < bytes_of_constant)
      return std::min(index + 1 + (constant_of(cf) >> 8 * cf.jump_table & 255), cf.target);

    const Row place = b_.new_row(true);
    const Row entry = b_.index_of_mode(cf.jump_table - bytes_of_constant + 1);
    const Row unbounded = b_.compute(Op::ADD_INT, {entry, b_.literal(index + 1)});
    b_.assign(place, b_.compute(Op::MIN_UINT, {unbounded, b_.literal(cf.target)}));
    b_.commit();
    std::set<std::uint32_t> places;
    for (std::uint32_t each = index + 1; each <= cf.target; ++each)
      places.insert(each);
    while (places.size() > 1 && !b_.error) {
      const std::uint32_t start = places.extract(places.begin()).value();
      const auto is_here = [&] { return b_.compute(Op::SETE_INT, {place, b_.literal(start)}); };
      only_where(is_here, [&] {
        const std::uint32_t next = walk(start, calls, *places.begin());
        places.insert(next);
        b_.assign(place, b_.literal(next));
      });
    }
    return *places.begin();
  }

  void kill() {
    if (!b_.killed) return b_.refuse("only a pixel kernel can KILL");
    b_.assign(*b_.killed, b_.literal(UINT32_MAX));
    b_.commit();
  }

  void end_loop(const isa::CfInstruction& cf, std::uint32_t index) {
    const Frame& frame = frames_.back();
    if (!frame.is_loop || cf.target != frame.start + 1 || code_[frame.start].target != index + 1)
      return b_.refuse("a loop's start and end do not match");
    close_loop();
  }

  void close_loop() {
    const Frame& frame = frames_.back();
    for (const std::uint32_t exit : frame.exits)
      steps_[exit].operand = steps_.size();
    steps_[frame.first_step].operand = steps_.size();
    Step& step = wake(StepKind::loop_end);
    step.target = frame.first_step + 1;
    step.operand = std::min<std::uint64_t>(instructions_ - frame.instructions, INT32_MAX);
    b_.plan.has_loops = true;
    pop_frame();
  }

  void check(const Jump& jump) {
    const auto is_pop = [](const Step& step) { return step.kind == StepKind::pop; };
    if (jump.arrival && (*jump.arrival <= jump.waking ||
                         (*jump.arrival - jump.waking == jump.pop_count &&
                          std::all_of(&steps_[jump.waking], &steps_[*jump.arrival], is_pop))))
      return;
    b_.at = jump.from;
    b_.refuse("a jump does not follow the structure of its if or else");
  }

  void lower_clause(const isa::CfInstruction& cf, std::uint32_t index) {
    if (cf.op == CfOp::ALU_PUSH_BEFORE) push(false, index);
    const std::optional<Row> condition = lower_alu_clause(b_, rows_, cf);
    b_.at = cf;
    if (condition)
      turn_off(cf.op == CfOp::ALU_BREAK      ? StepKind::loop_break
               : cf.op == CfOp::ALU_CONTINUE ? StepKind::loop_continue
                                             : StepKind::narrow,
               *condition);
    if (cf.op == CfOp::ALU_ELSE_AFTER) flip();
    pop(cf.op == CfOp::ALU_POP_AFTER ? 1 : cf.op == CfOp::ALU_POP2_AFTER ? 2 : 0);
  }

  /// This and lower_instruction give the instruction to go on with.
  std::uint32_t lower_flow(const isa::CfInstruction& cf, std::uint32_t index, std::size_t calls) {
    using enum CfOp;
    const bool passes = holds(cf);
    switch (cf.op) {
    case LOOP_START:
    case LOOP_START_NO_AL:
    case LOOP_START_DX10: return start_loop(cf, index);
    case JUMPTABLE: return jump_through_table(cf, index, calls);
    case JUMP: return passes ? index + 1 : skip(cf, index);
    case LOOP_END: end_loop(cf, index); break;
    case GLOBAL_WAVE_SYNC: lower_wave_sync(b_, *this, cf.sync); break;
    case PUSH:
    case POP:
      cf.op == PUSH ? push(false, index) : pop(cf.pop_count);
      if (!passes) turn_off(StepKind::narrow, b_.literal(0));
      break;
    default:
      if (passes) lower_for_passing_lanes(cf, calls);
    }
    return index + 1;
  }

  /// What does nothing at all if its condition fails.
  void lower_for_passing_lanes(const isa::CfInstruction& cf, std::size_t calls) {
    switch (cf.op) {
    case CfOp::ELSE: return flip();
    case CfOp::LOOP_BREAK: return turn_off(StepKind::loop_break, b_.literal(0));
    case CfOp::LOOP_CONTINUE: return turn_off(StepKind::loop_continue, b_.literal(0));
    case CfOp::KILL: return kill();
    case CfOp::CALL:
      if (calls == max_call_depth) return b_.refuse("subroutines are recursive or nest too deeply");
      walk(cf.target, calls + 1);
      return;
    default: return; // Among these is HALT, from which the driver goes on at once.
    }
  }

  std::uint32_t lower_instruction(const isa::CfInstruction& cf, std::uint32_t index,
                                  std::size_t calls) {
    b_.at = cf;
    b_.mark(cf);
    instructions_ += 1 + cf.bundles.size() + cf.fetches.size();
    if (steps_.size() > max_steps || instructions_ > max_steps)
      b_.refuse("the program is too long");
    if (cf.condition != isa::CfCondition::active && !info(cf.op).takes_condition())
      b_.refuse("only branches and loops have a condition");
    if (b_.error) return nowhere;
    switch (info(cf.op).kind) {
    case isa::CfClass::flow: return lower_flow(cf, index, calls);
    case isa::CfClass::alu: lower_clause(cf, index); break;
    case isa::CfClass::fetch:
      for (const isa::FetchInstruction& fetch : cf.fetches)
        lower_fetch(b_, *this, cf, fetch);
      break;
    default: lower_export(b_, *this, cf);
    }
    return index + 1;
  }

  /// Lowers the main program or one call of a subroutine. With a `stop` it lowers a case of a jump
  /// table, and gives the first place from there on that it comes to outside any if or loop.
  std::uint32_t walk(std::uint32_t index, std::size_t calls, std::uint32_t stop = nowhere) {
    const std::size_t depth = frames_.size();
    std::multimap<std::uint32_t, std::size_t> arriving;
    while (!b_.error && index < code_.size()) {
      for (auto [entry, end] = arriving.equal_range(index); entry != end; ++entry)
        if (Jump& jump = jumps_[entry->second]; jump.depth == frames_.size() + jump.pop_count)
          jump.arrival = steps_.size();
      if (index >= stop && frames_.size() == depth) return index;
      const isa::CfInstruction& cf = code_[index];
      index = lower_instruction(cf, index, calls);
      if ((cf.op == CfOp::JUMP && holds(cf)) || cf.op == CfOp::ELSE) {
        arriving.emplace(cf.target, jumps_.size());
        frames_.back().jumps.push_back(jumps_.size());
        jumps_.push_back({cf, cf.pop_count, frames_.size()});
      }
      const bool returns = cf.op == CfOp::RETURN && holds(cf);
      if (!returns && !cf.end_of_program) continue;
      if (stop != nowhere) b_.refuse("the cases of a jump table must meet again");
      if (returns != (calls != 0) || (calls != 0 && frames_.size() != depth))
        b_.refuse("a return does not match a call");
      return nowhere;
    }
    b_.refuse("control flow runs past the last instruction");
    return nowhere;
  }

  PlanBuilder& b_;
  std::vector<Step>& steps_;
  const isa::Code& code_;
  ClauseRows rows_;
  std::vector<Frame> frames_;
  std::vector<Jump> jumps_;
  std::uint64_t instructions_ = 0;
};

} // namespace

Result<Plan> lower(const isa::Kernel& kernel, const isa::Code& code, const isa::Chip& chip,
                   const Launch& launch, Lowering lowering) {
  if (kernel.scratch_elements > max_scratch_elements)
    return Error{fmt::format(
        "cannot run '{}': it needs {} KiB of scratch for each work-item, and the limit is {}",
        kernel.name, kernel.scratch_elements / 64, max_scratch_elements / 64)};
  PlanBuilder builder(kernel, code, chip, launch, lowering);
  builder.plan.group = group_shape(launch);
  FlowLowering(builder, code).run();
  if (builder.error) return *builder.error;
  if (lowering == Lowering::faithful) builder.list_homes();
  finish_plan(builder.plan);
  return std::move(builder.plan);
}

bool is_compatible(const Plan& plan, const isa::Kernel& kernel, const isa::Chip& chip,
                   const Launch& launch) {
  for (std::size_t i = 0; i < plan.spaces.size(); ++i)
    if (plan.shapes[i] != shape_of(kernel.abi, chip, launch, plan.spaces[i])) return false;
  return plan.group == group_shape(launch) && std::ranges::all_of(plan.samplers, [&](auto& used) {
           return launch.samplers[used.first] == used.second;
         });
}

} // namespace taiga::device
