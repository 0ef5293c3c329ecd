#include "backend/translate.h"

#include "il/validate.h"

#include <fmt/core.h>
#include <set>
#include <span>

namespace taiga::backend {
namespace {

using enum il::Opcode;
using Statements = std::span<const il::Instruction>;

constexpr std::size_t max_inlined_statements = 4'000'000;
constexpr std::size_t max_depth = 250;

bool opens(il::Opcode opcode) { return info(opcode).opens_construct(); }
bool closes(il::Opcode opcode) { return info(opcode).action == il::Action::end_construct; }

/// A function's statements up to its end or its first unconditional return.
struct Routine {
  Statements statements;
  bool returns_early = false;
  bool active = false;
};

Routine find_routine(Statements rest) {
  Routine routine{rest};
  unsigned depth = 0;
  for (std::size_t i = 0; i < rest.size(); ++i) {
    const il::Opcode opcode = rest[i].opcode;
    if (opcode == func || opcode == endfunc || opcode == endmain ||
        (depth == 0 && (opcode == ret || opcode == ret_dyn))) {
      routine.statements = rest.first(i);
      break;
    }
    routine.returns_early |= info(opcode).action == il::Action::return_;
    depth = depth + (opens(opcode) ? 1 : 0) - (closes(opcode) ? 1 : 0);
  }
  return routine;
}

class FlowTranslator {
public:
  FlowTranslator(const il::Program& program, const isa::Chip& chip, Function& function,
                 const il::Instruction*& current)
      : program_(program), chip_(chip), current_(current), declarations_(program, chip, function),
        builder_(function), registers_(builder_, program, declarations_, chip) {}

  void run() {
    const Statements all = program_.instructions;
    for (std::size_t i = 0; i < all.size(); ++i)
      if (all[i].opcode == func) routines_[all[i].numbers[0]] = find_routine(all.subspan(i + 1));
    builder_.write(discarded_, constant(0));
    Routine main = find_routine(all);
    inline_routine(main);
    if (program_.mode == il::Mode::pixel && reachable_) {
      if (discards_) builder_.begin_if(builder_.read(discarded_), false);
      registers_.export_outputs();
      if (discards_) close_if_without_else();
    }
    builder_.end_block(Ending::end);
  }

private:
  enum class LoopKind : std::uint8_t { loop, switch_, routine };
  using Exit = std::pair<std::size_t, Jump>; ///< An index into loops_, and how to leave that loop.

  struct Loop {
    LoopKind kind;
    std::size_t header;
    bool left = false;
    std::map<Jump, Builder::Variable> flags; ///< Set by inner loops that want to leave this one.
    std::set<Exit> passing_through;
  };

  void inline_routine(Routine& routine) {
    if (std::exchange(routine.active, true)) throw Unsupported{"functions cannot call themselves"};
    if (routine.returns_early) open_loop(LoopKind::routine);
    Statements rest = routine.statements;
    translate_region(rest);
    if (routine.returns_early) close_loop();
    routine.active = false;
  }

  /// Consumes statements up to the one that ends or divides the current region.
  void translate_region(Statements& rest) {
    if (++depth_ > max_depth)
      throw Unsupported{fmt::format("control flow and calls nest more than {} deep", max_depth)};
    for (unsigned skipped_depth = 0; !rest.empty();) {
      const il::Instruction& instruction = rest[0];
      const il::Opcode opcode = instruction.opcode;
      if (skipped_depth == 0 && (closes(opcode) || info(opcode).action == il::Action::next_arm))
        break;
      rest = rest.subspan(1);
      if (++translated_ > max_inlined_statements)
        throw Unsupported{
            fmt::format("calls expand to more than {} statements", max_inlined_statements)};
      if (reachable_)
        translate_statement(instruction, rest);
      else
        skipped_depth = skipped_depth + (opens(opcode) ? 1 : 0) - (closes(opcode) ? 1 : 0);
    }
    --depth_;
  }

  void set_origin(const il::Instruction& instruction) {
    current_ = &instruction;
    auto& origins = builder_.function().kernel.origins;
    const auto [file, line, column] = instruction.location;
    const isa::Origin origin{instruction.line, file, line, column};
    if (origins.back() != origin) origins.push_back(origin);
    builder_.set_origin(static_cast<std::uint32_t>(origins.size() - 1));
  }

  const il::Instruction& take(Statements& rest) {
    set_origin(rest[0]);
    rest = rest.subspan(1);
    return *current_;
  }

  void translate_statement(const il::Instruction& instruction, Statements& rest) {
    const il::OpcodeInfo& row = info(instruction.opcode);
    if (row.group == il::Group::declaration) return;
    set_origin(instruction);
    if (!chip_.has_fp64 && row.has(il::OpcodeInfo::needs_fp64))
      throw Unsupported{
          fmt::format("{} has no '{}': only Cypress has doubles and FMA", chip_.name, row.name)};
    const Translation translation{builder_, registers_, declarations_};
    if (row.group == il::Group::lanewise)
      translate_lanewise(translation, instruction);
    else if (row.group == il::Group::whole)
      translate_whole(translation, instruction);
    else if (row.group == il::Group::pixel)
      translate_pixel(translation, instruction);
    else if (instruction.controls.has(il::Controls::indexed))
      translate_indexed(translation, instruction);
    else if (row.group == il::Group::texture)
      translate_texture(translation, instruction);
    else if (row.group != il::Group::flow)
      translate_memory(translation, instruction);
    else if (instruction.opcode == switch_)
      translate_switch(instruction, rest);
    else if (row.action == il::Action::begin_loop)
      translate_loop(instruction, rest);
    else if (opens(instruction.opcode))
      translate_if(instruction, rest);
    else if (!instruction.sources.empty())
      translate_conditional(instruction);
    else
      translate_action(instruction);
  }

  Operand any_negative(const il::Source& source) {
    Operand any = constant(0);
    for (const Operand& lane : registers_.read(source, il::SourceType::f32))
      any =
          builder_.alu(AluOp::OR_INT, any, compare(builder_, il::Relation::lt, lane, constant(0)));
    return any;
  }

  /// Opens an `if` whose first arm runs where the statement's test gives `outcome`.
  void begin_test(const il::Instruction& instruction, bool outcome) {
    const il::OpcodeInfo& row = info(instruction.opcode);
    Operand condition = instruction.opcode == kill
                            ? any_negative(instruction.sources[0])
                            : registers_.read_lane(instruction.sources[0], row.source_type);
    if (row.takes(il::OpcodeInfo::relop))
      condition = compare(builder_, instruction.controls.relation, condition,
                          registers_.read_lane(instruction.sources[1], row.source_type));
    builder_.begin_if(condition, outcome != row.has(il::OpcodeInfo::tests_zero));
  }

  void close_if_without_else() {
    builder_.end_block(Ending::else_);
    builder_.end_block(Ending::endif);
    reachable_ = true;
  }

  void translate_if(const il::Instruction& instruction, Statements& rest) {
    begin_test(instruction, true);
    translate_region(rest);
    if (take(rest).opcode == endif) return close_if_without_else();
    builder_.end_block(Ending::else_);
    const bool first_arm_falls_through = std::exchange(reachable_, true);
    translate_region(rest);
    take(rest);
    builder_.end_block(Ending::endif);
    reachable_ |= first_arm_falls_through;
  }

  /// The action goes into the second arm: ALU_BREAK takes out the lanes whose test is false.
  void translate_conditional(const il::Instruction& instruction) {
    begin_test(instruction, false);
    builder_.end_block(Ending::else_);
    translate_action(instruction);
    builder_.end_block(Ending::endif);
    reachable_ = true;
  }

  void translate_action(const il::Instruction& instruction) {
    const il::Action action = info(instruction.opcode).action;
    const auto innermost = [&](auto accepts) {
      std::size_t index = loops_.size() - 1;
      while (!accepts(loops_[index].kind))
        --index;
      return index;
    };
    if (action == il::Action::break_)
      leave({innermost([](LoopKind kind) { return kind != LoopKind::routine; }), Jump::break_});
    if (action == il::Action::continue_)
      leave({innermost([](LoopKind kind) { return kind == LoopKind::loop; }), Jump::continue_});
    if (action == il::Action::return_)
      leave({innermost([](LoopKind kind) { return kind == LoopKind::routine; }), Jump::break_});
    if (action == il::Action::call) inline_routine(routines_.at(instruction.numbers[0]));
    if (action == il::Action::discard) {
      builder_.write(discarded_, constant(~0U));
      discards_ = true;
    }
  }

  /// The count has eight bits. Counting comes first in each trip, where `continue` cannot skip it.
  void open_counted_loop(const il::Source& count) {
    const Builder::Variable left = builder_.new_variable();
    const Operand trips = registers_.read_lane(count, il::SourceType::i32);
    builder_.write(left, builder_.alu(AluOp::AND_INT, trips, constant(255)));
    open_loop(LoopKind::loop);
    builder_.begin_if(builder_.read(left), true);
    builder_.end_block(Ending::else_);
    leave({loops_.size() - 1, Jump::break_});
    builder_.end_block(Ending::endif);
    reachable_ = true;
    builder_.write(left, builder_.alu(AluOp::SUB_INT, builder_.read(left), constant(1)));
  }

  void translate_loop(const il::Instruction& instruction, Statements& rest) {
    if (instruction.sources.empty())
      open_loop(LoopKind::loop);
    else
      open_counted_loop(instruction.sources[0]);
    translate_region(rest);
    take(rest);
    close_loop();
  }

  /// Each label guards the statements up to the next, and lanes that fall through stay in.
  void translate_switch(const il::Instruction& instruction, Statements& rest) {
    const Operand selector = registers_.read_lane(instruction.sources[0], il::SourceType::i32);
    const auto matches = [&](const il::Instruction& label) {
      return builder_.alu(AluOp::SETE_INT, selector, constant(label.numbers[0]));
    };
    Operand any_case = constant(0);
    for (unsigned i = 0, depth = 0; depth > 0 || rest[i].opcode != endswitch; ++i) {
      if (depth == 0 && rest[i].opcode == case_)
        any_case = builder_.alu(AluOp::OR_INT, any_case, matches(rest[i]));
      depth = depth + (opens(rest[i].opcode) ? 1 : 0) - (closes(rest[i].opcode) ? 1 : 0);
    }
    open_loop(LoopKind::switch_);
    reachable_ = false;
    translate_region(rest);
    reachable_ = true;
    Operand entered = constant(0);
    for (const auto* label = &take(rest); label->opcode != endswitch; label = &take(rest)) {
      entered = builder_.alu(AluOp::OR_INT, entered,
                             label->opcode == case_ ? matches(*label)
                                                    : builder_.alu(AluOp::NOT_INT, any_case));
      builder_.begin_if(entered, true);
      translate_region(rest);
      close_if_without_else();
    }
    close_loop();
  }

  void open_loop(LoopKind kind) {
    builder_.end_block(Ending::loop);
    loops_.push_back({kind, builder_.function().blocks.size() - 1});
  }

  void close_loop() {
    if (reachable_ && loops_.back().kind != LoopKind::loop)
      leave({loops_.size() - 1, Jump::break_});
    builder_.end_block(Ending::endloop);
    const Loop loop = std::move(loops_.back());
    loops_.pop_back();
    auto& header = builder_.function().blocks[loop.header].body;
    for (const auto [jump, flag] : loop.flags)
      header.insert(
          header.begin(),
          Instr{.kind = Kind::write_variable, .operands = {constant(0)}, .access = {.id = flag}});
    reachable_ = loop.left;
    for (const Exit& exit : loop.passing_through) {
      builder_.begin_if(builder_.read(loops_[exit.first].flags.at(exit.second)), false);
      builder_.end_block(Ending::else_);
      leave(exit);
      builder_.end_block(Ending::endif);
      reachable_ = true;
    }
  }

  /// The hardware leaves one loop at a time, so a flag carries the wish through the inner ones.
  void leave(Exit exit) {
    auto [target, jump] = exit;
    if (target != loops_.size() - 1) {
      const auto [flag, added] = loops_[target].flags.try_emplace(jump);
      if (added) flag->second = builder_.new_variable();
      builder_.write(flag->second, constant(~0U));
      loops_.back().passing_through.insert(exit);
      jump = Jump::break_;
    }
    loops_.back().left |= jump == Jump::break_;
    builder_.jump(jump);
    reachable_ = false;
  }

  const il::Program& program_;
  const isa::Chip& chip_;
  const il::Instruction*& current_;
  Declarations declarations_;
  Builder builder_;
  Registers registers_;
  std::map<std::uint32_t, Routine> routines_;
  std::vector<Loop> loops_;
  Builder::Variable discarded_ = builder_.new_variable();
  bool discards_ = false;
  bool reachable_ = true;
  std::size_t depth_ = 0;
  std::size_t translated_ = 0;
};

} // namespace

Result<Function> translate(const il::Program& program, const isa::Chip& chip) {
  Function function;
  function.may_use_alu_break = !chip.has_stack_erratum;
  const il::Instruction start{.line = 1, .column = 1};
  const il::Instruction* current =
      program.instructions.empty() ? &start : program.instructions.data();
  try {
    FlowTranslator(program, chip, function, current).run();
  } catch (const Unsupported& problem) {
    return il::error_at(*current, problem.message);
  }
  link_blocks(function);
  return function;
}

} // namespace taiga::backend
