#include "il/validate.h"

#include "il/spelling.h"

#include <algorithm>
#include <fmt/core.h>
#include <map>
#include <set>
#include <utility>

namespace taiga::il {
namespace {

using enum Opcode;

constexpr unsigned max_nesting = 200, max_constant_buffer = 14, max_elements = 4096;
constexpr unsigned max_uav = 11, max_resource = 127, max_sampler = 17, max_output = 7;
constexpr unsigned max_group_size = 1024, max_shared = 123;

class Validator {
public:
  explicit Validator(const Program& program) : program_(program) {}

  Result<> run() {
    // Declarations and functions may follow their uses.
    for (const auto step : {&Validator::declare, &Validator::check})
      for (const Instruction& instruction : program_.instructions) {
        current_ = &instruction;
        (this->*step)(instruction);
        if (error_) return error_;
      }
    require_closed();
    return error_;
  }

private:
  template <class... Arguments>
  void require(bool condition, fmt::format_string<Arguments...> text, Arguments&&... arguments) {
    if (!condition && !error_)
      error_ = error_at(*current_, fmt::format(text, std::forward<Arguments>(arguments)...));
  }

  void declare(const Instruction& instruction) {
    const std::uint32_t id = instruction.controls.id;
    const auto& numbers = instruction.numbers;
    switch (instruction.opcode) {
    case func:
      require(functions_.insert(numbers[0]).second, "function {} is defined twice", numbers[0]);
      return;
    case dcl_literal:
    case def:
    case defb: return declare_literal(instruction);
    case dcl_cb: return declare_array(instruction, RegisterKind::constant_buffer);
    case dcldef:
      return require(instruction.destination->reg.kind == RegisterKind::temp,
                     "dcldef declares an r# register");
    case dcl_immed_cb:
      require(!std::exchange(has_immediates_, true), "there is one immediate constant buffer");
      return require(numbers.size() <= std::size_t{4} * max_elements,
                     "the size is limited to {} elements", max_elements);
    case dcl_indexed_temp_array: return declare_array(instruction, RegisterKind::indexed_temp);
    case dcl_shared_temp: {
      const Register& reg = instruction.destination->reg;
      shared_registers_ = std::max(shared_registers_, reg.number + 1);
      return require(reg.kind == RegisterKind::shared && reg.number <= max_shared,
                     "expected sr0 to sr{}", max_shared);
    }
    case dcl_num_thread_per_group:
    case dcl_max_thread_per_group: {
      double threads = 1;
      for (const std::uint32_t size : numbers)
        threads *= size;
      return require(threads >= 1 && threads <= max_group_size, "a group has 1 to {} threads",
                     max_group_size);
    }
    case dcl_resource:
    case dcl_raw_srv:
    case dcl_struct_srv:
      resources_.insert(id);
      return require(id <= max_resource, "resources are numbered 0 to {}", max_resource);
    case dcl_uav:
    case dcl_raw_uav:
    case dcl_struct_uav:
      uavs_.insert(id);
      return require(id <= max_uav, "UAVs are numbered 0 to {}", max_uav);
    case dcl_arena_uav: uavs_.insert(id); return;
    case dcl_lds:
    case dcl_struct_lds: lds_ids_.insert(id); return;
    case dcl_gds:
    case dcl_struct_gds: gds_ids_.insert(id); return;
    case dcl_lds_size_per_thread:
      has_owner_lds_ = true;
      return require(numbers[0] % 4 == 0 && numbers[0] <= 64,
                     "the size per thread counts dwords: a multiple of 4, at most 64");
    default: return;
    }
  }

  void declare_literal(const Instruction& instruction) {
    const Register& reg = instruction.destination->reg;
    if (instruction.opcode == dcl_literal)
      require(reg.kind == RegisterKind::literal, "dcl_literal declares an l# register");
    else if (instruction.opcode == defb)
      require(reg.kind == RegisterKind::bool_constant, "defb declares a b# register");
    else
      require(reg.kind == RegisterKind::int_constant || reg.kind == RegisterKind::float_constant,
              "def declares an i# or c# register");
    const auto earlier = literals_.try_emplace({reg.kind, reg.number}, &instruction).first;
    require(earlier->second->numbers == instruction.numbers,
            "{}{} already has other values, from line {}", spelling::name_of(reg.kind).text,
            reg.number, earlier->second->line);
  }

  void declare_array(const Instruction& instruction, RegisterKind kind) {
    const Register& reg = instruction.destination->reg;
    require(reg.kind == kind && !reg.index, "expected {}#[size]", spelling::name_of(kind).text);
    require(reg.offset <= max_elements, "the size is limited to {} elements", max_elements);
    require(kind != RegisterKind::constant_buffer || reg.number <= max_constant_buffer,
            "constant buffers are numbered 0 to {}", max_constant_buffer);
    arrays_.emplace(kind, reg.number);
  }

  void check(const Instruction& instruction) {
    const OpcodeInfo& row = info(instruction.opcode);
    if (row.group == Group::declaration) return;
    if (row.group == Group::flow)
      check_flow(instruction);
    else
      check_memory(instruction, row);
    for (const Source& source : instruction.sources) {
      check_register(source.reg);
      require(source.reg.kind != RegisterKind::memory, "'mem' only carries a store's mask");
    }
    if (row.group == Group::pixel)
      require(program_.mode == Mode::pixel, "'{}' exists only in pixel mode", row.name);
    if (row.group == Group::shared)
      require(program_.mode == Mode::compute, "'{}' exists only in compute mode", row.name);
    if (instruction.opcode == eval_snapped) {
      const RegisterKind kind = instruction.sources[0].reg.kind;
      require(kind == RegisterKind::input || kind == RegisterKind::window_position,
              "'eval_snapped' evaluates a v# register");
    }
    if (row.has(OpcodeInfo::takes_matrix))
      check_rows(instruction.sources.back().reg, matrix_rows(instruction.controls.matrix));
    if (instruction.opcode == transpose) check_rows(instruction.destination->reg, 4);
    if (!instruction.destination) return;
    const Register& reg = instruction.destination->reg;
    check_register(reg);
    require(spelling::name_of(reg.kind).writable, "'{}' registers cannot be written",
            spelling::name_of(reg.kind).text);
  }

  void check_rows(const Register& first, unsigned rows) {
    const spelling::RegisterName& name = spelling::name_of(first.kind);
    require(name.numbered || name.indexed, "'{}' cannot hold a matrix", name.text);
    for (unsigned row = 1; row < rows; ++row)
      check_register(row_of(first, row));
  }

  void check_memory(const Instruction& instruction, const OpcodeInfo& row) {
    const std::uint32_t id = instruction.controls.id;
    if (row.group == Group::uav || instruction.controls.has(Controls::of_uav)) {
      require(uavs_.contains(id), "UAV {} is not declared", id);
    } else if (row.group == Group::texture || row.group == Group::srv) {
      require(resources_.contains(id), "resource {} is not declared", id);
      require(instruction.controls.sampler <= max_sampler, "samplers are numbered 0 to {}",
              max_sampler);
    } else if (row.group == Group::gds) {
      require(gds_ids_.contains(id), "GDS {} is not declared", id);
    } else if (row.group == Group::counter) {
      require(id <= max_uav, "append counters are numbered 0 to {}", max_uav);
    } else if (row.takes(OpcodeInfo::owner_lds)) {
      require(has_owner_lds_, "'{}' needs dcl_lds_size_per_thread", row.name);
      require(lds_ids_.empty(), "dcl_lds_size_per_thread and dcl_lds_id cannot be mixed");
    } else if (row.group == Group::lds) {
      require(lds_ids_.contains(id), "LDS {} is not declared", id);
    }
    if (row.group == Group::lds || instruction.controls.has(Controls::fence_threads))
      require(program_.mode == Mode::compute, "pixel mode has no groups and no LDS; use il_cs_2_0");
  }

  void check_register(const Register& reg) {
    if (reg.index) check_register({reg.index->kind, reg.index->number});
    const std::string_view name = spelling::name_of(reg.kind).text;
    if (is_literal(reg.kind))
      return require(literals_.contains({reg.kind, reg.number}), "{}{} is not declared", name,
                     reg.number);
    switch (reg.kind) {
    case RegisterKind::constant_buffer:
    case RegisterKind::indexed_temp:
      require(arrays_.contains({reg.kind, reg.number}), "{}{} is not declared", name, reg.number);
      return require(reg.index || reg.offset < max_elements, "{}{} has at most {} elements", name,
                     reg.number, max_elements);
    case RegisterKind::shared:
      return require(reg.number < shared_registers_, "sr{} is not declared by dcl_shared_temp",
                     reg.number);
    case RegisterKind::macro_input:
    case RegisterKind::macro_output: return require(false, "'{}#' exists only in a macro", name);
    case RegisterKind::immediate_buffer:
      return require(has_immediates_, "icb is not declared by dcl_immed_cb");
    case RegisterKind::output:
      require(reg.number <= max_output, "outputs are numbered 0 to {}", max_output);
      [[fallthrough]];
    case RegisterKind::input:
    case RegisterKind::object_index:
    case RegisterKind::window_position:
      return require(program_.mode == Mode::pixel,
                     "'{}{}' exists only in pixel mode; compute mode has vAbsTid, g[] and UAVs",
                     name, reg.number);
    default:
      return require(!spelling::name_of(reg.kind).compute_only || program_.mode == Mode::compute,
                     "'{}' exists only in compute mode; pixel mode has vWinCoord0", name);
    }
  }

  bool inside(Action opener) const {
    return std::ranges::any_of(
        open_, [&](const Instruction* each) { return info(each->opcode).action == opener; });
  }

  void open(const Instruction& instruction) {
    open_.push_back(&instruction);
    require(open_.size() <= max_nesting, "control flow nests more than {} deep", max_nesting);
  }

  bool directly_inside(Action opener) const {
    return !open_.empty() && info(open_.back()->opcode).action == opener;
  }

  void close(Action opener, std::string_view wanted) {
    const std::string_view name = info(current_->opcode).name;
    require(!open_.empty(), "'{}' has no {}", name, wanted);
    if (error_) return;
    require(directly_inside(opener), "'{}' comes before the '{}' of line {} is closed", name,
            info(open_.back()->opcode).name, open_.back()->line);
    open_.pop_back();
  }

  void require_closed() {
    if (open_.empty()) return;
    current_ = open_.back();
    require(false, "this '{}' is never closed", info(current_->opcode).name);
  }

  void check_flow(const Instruction& instruction) {
    const std::string_view name = info(instruction.opcode).name;
    const Action action = info(instruction.opcode).action;
    if (info(instruction.opcode).opens_construct()) return open(instruction);
    switch (instruction.opcode) {
    case else_: close(Action::begin_if, "'if'"); return open(instruction);
    case endif:
      return close(directly_inside(Action::next_arm) ? Action::next_arm : Action::begin_if, "'if'");
    case endloop: return close(Action::begin_loop, "'whileloop'");
    case endswitch: return close(Action::begin_switch, "'switch'");
    case case_:
    case default_:
      return require(directly_inside(Action::begin_switch), "'{}' belongs in a switch", name);
    case func:
    case endfunc:
    case endmain: return require_closed();
    default: break;
    }
    if (action == Action::break_)
      require(inside(Action::begin_loop) || inside(Action::begin_switch),
              "'{}' belongs in a loop or a switch", name);
    if (action == Action::continue_)
      require(inside(Action::begin_loop), "'{}' belongs in a loop", name);
    if (action == Action::discard)
      require(program_.mode == Mode::pixel, "'{}' exists only in pixel mode", name);
    if (action == Action::call)
      require(functions_.contains(instruction.numbers[0]), "function {} is not defined",
              instruction.numbers[0]);
  }

  const Program& program_;
  const Instruction* current_ = nullptr;
  std::optional<Error> error_;
  std::vector<const Instruction*> open_;
  std::map<std::pair<RegisterKind, std::uint32_t>, const Instruction*> literals_;
  std::set<std::pair<RegisterKind, std::uint32_t>> arrays_;
  std::set<std::uint32_t> functions_, resources_, uavs_, lds_ids_, gds_ids_;
  std::uint32_t shared_registers_ = 0;
  bool has_owner_lds_ = false;
  bool has_immediates_ = false;
};

} // namespace

Result<> validate(const Program& program) { return Validator(program).run(); }

Error error_at(const Instruction& instruction, std::string_view message) {
  return {fmt::format("{}:{}: error: {}", instruction.line, instruction.column, message)};
}

} // namespace taiga::il
