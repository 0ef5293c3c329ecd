#include "device/plan/plan_builder.h"

#include "isa/abi.h"

#include <algorithm>
#include <bit>
#include <fmt/format.h>

namespace taiga::device {
namespace {

using isa::AluType;

bool follows_rounding_mode(Op op) {
  return op == Op::SUBTRACT || has_trait(op, isa::AluOpInfo::rounds);
}

} // namespace

const Surface& surface_of(const Launch& launch, Space space) {
  static constexpr Surface unbound;
  const auto of = [&](const auto& surfaces) -> const Surface& {
    return space.number < surfaces.size() ? surfaces[space.number] : unbound;
  };
  switch (space.kind) {
  case Space::resource: return of(launch.resources);
  case Space::rat: return of(launch.rats);
  case Space::output: return of(launch.outputs);
  case Space::global_buffer: return launch.global_buffer;
  default: return unbound;
  }
}

SurfaceShape shape_of(isa::Abi abi, const isa::Chip& chip, const Launch& launch, Space space) {
  if (space.kind == Space::resource && abi == isa::Abi::llvm_r600 &&
      (space.number == isa::abi::llvm_code_resource ||
       space.number == isa::abi::llvm_argument_resource))
    return {SurfaceKind::buffer};
  const Surface& surface = surface_of(launch, space);
  const bool whole_memory = surface.kind == SurfaceKind::buffer && surface.base == 0 &&
                            surface.bytes >= chip.memory_bytes;
  return {surface.kind,     surface.stride, surface.format, surface.swizzle,
          surface.uncached, surface.tiled,  whole_memory};
}

PlanBuilder::PlanBuilder(const isa::Kernel& kernel, const isa::Code& code, const isa::Chip& chip,
                         const Launch& launch, Lowering lowering)
    : kernel(kernel), chip(chip), launch(launch),
      registers_(std::min(kernel.registers, isa::first_clause_temporary)) {
  plan.lowering = lowering;
  plan.lanes = chip.wavefront_size;
  space({Space::lds});
  space({Space::lane_private});
  scan(code);
  reset_modes();
  std::ranges::generate(returned_value, [&] { return new_row(true); });
  std::ranges::generate(cf_index, [&] { return new_row(true); });
  std::ranges::generate(texel_offset, [&] { return new_row(true); });
  if (kernel.pixel_mode) assign(killed.emplace(new_row(true)), literal(0));
  returned_slot = new_row(true);
  lane_ = new_row(true);
  lane_bytes_ = new_row(true);
  const Row lane = lane_value(LaneValue::lane);
  assign(lane_bytes_, compute(Op::LSHL_INT, {lane, literal(2)}));
  assign(lane_, lane);
  commit();
}

/// Finds what must be known before the first step: what is indexed, and who keeps denormals.
void PlanBuilder::scan(const isa::Code& code) {
  const auto index_scratch = [&](const auto& in) {
    const std::size_t end =
        std::min<std::size_t>(in.array_base + in.array_size + in.burst, kernel.scratch_elements);
    indexed_scratch_.resize(std::max(indexed_scratch_.size(), end));
    for (std::size_t element = in.array_base; element < end; ++element)
      indexed_scratch_[element] = true;
  };
  bool keeps = kernel.keeps_f32_denormals;
  for (const isa::CfInstruction& cf : code) {
    if (cf.op == isa::CfOp::MEM_SCRATCH && cf.output.indexed) index_scratch(cf.output);
    if (cf.output.relative) indexed_channels_ = 15;
    has_kills |= cf.op == isa::CfOp::KILL;
    for (const isa::FetchInstruction& in : cf.fetches) {
      if (in.op == isa::FetchOp::RD_SCRATCH && in.indexed) index_scratch(in);
      if (in.relative || in.source_relative) indexed_channels_ = 15;
      if (info(in.op).reads_quad) read_by_quads_.set(in.source_gpr % isa::register_count);
    }
    for (const isa::Bundle& bundle : cf.bundles) {
      for (const isa::AluInstruction& in : bundle.instructions) {
        const isa::AluOpInfo& op = info(in.op);
        keeps |= in.op == isa::AluOp::SET_MODE || op.source_type == AluType::f64 ||
                 op.result_type == AluType::f64;
        has_kills |= op.has(isa::AluOpInfo::kills);
        if (in.index_mode >= isa::IndexMode::shared) continue;
        if (in.relative) indexed_channels_ |= 1U << in.channel;
        for (const isa::AluSource& source : in.sources)
          if (source.relative) indexed_channels_ |= 1U << source.channel;
      }
    }
  }
  plan.host_flushes = !keeps;
  plan.reads_quads = read_by_quads_.any();
  const unsigned register_rows = indexed_channels_ != 0 || plan.reads_quads ? 4 * registers_ : 0;
  plan.private_bytes = (register_rows + 4 * indexed_scratch_.size()) * row_bytes;
}

bool PlanBuilder::is_in_memory(unsigned gpr, unsigned channel) const {
  return gpr < registers_ && ((indexed_channels_ >> channel & 1) != 0 || read_by_quads_[gpr]);
}

void PlanBuilder::refuse(std::string_view why) {
  if (!error)
    error = Error{fmt::format("cannot run '{}': at slot {}, {}", kernel.name, at.slot, why)};
}

void PlanBuilder::reset_modes() {
  f32_mode = {Rounding::nearest, kernel.keeps_f32_denormals, kernel.keeps_f32_denormals};
  f64_mode = {Rounding::nearest, kernel.keeps_f64_denormals, kernel.keeps_f64_denormals};
}

void PlanBuilder::append_marker(const Instruction& instruction) {
  if (plan.lowering != Lowering::faithful) return;
  if (instruction.is_control_flow()) current_cf_ = plan.instructions.size();
  Step& step = append(StepKind::marker, {}, 0);
  step.from = instruction;
  step.instruction = plan.instructions.size();
  plan.instructions.push_back(instruction);
}

void PlanBuilder::mark(const isa::CfInstruction& cf) {
  append_marker({cf, &cf, nullptr, nullptr, scope});
}

void PlanBuilder::mark(const isa::Bundle& bundle) {
  if (plan.instructions.empty()) return;
  append_marker(
      {bundle.instructions[0], plan.instructions[current_cf_].cf, &bundle, nullptr, scope});
}

void PlanBuilder::mark(const isa::FetchInstruction& fetch) {
  if (plan.instructions.empty()) return;
  append_marker({fetch, plan.instructions[current_cf_].cf, nullptr, &fetch, scope});
}

void PlanBuilder::list_homes() {
  for (const auto& [key, row] : named_rows_)
    plan.homes[key] = {false, row};
  const auto add_private = [&](unsigned number, unsigned channel, const PrivateAddress& address) {
    plan.homes[number * 4 + channel] = {true, address.access.offset / row_bytes};
  };
  for (unsigned channel = 0; channel < 4; ++channel) {
    for (unsigned gpr = 0; gpr < registers_; ++gpr)
      if (is_in_memory(gpr, channel)) add_private(gpr, channel, register_address(gpr, channel, {}));
    for (unsigned element = 0; element < indexed_scratch_.size(); ++element)
      if (indexed_scratch_[element])
        add_private(isa::register_count + element, channel, scratch_address(element, channel, {}));
  }
}

Row PlanBuilder::constant(Constant value) {
  const auto [entry, added] = constants_.try_emplace(value, constant_row + plan.constants.size());
  if (added) plan.constants.push_back(value);
  return entry->second;
}

Row PlanBuilder::float_literal(float value) { return literal(std::bit_cast<std::uint32_t>(value)); }

Row PlanBuilder::new_row(bool persistent) {
  persistent_.push_back(persistent);
  flushed_.push_back(0);
  return plan.rows++;
}

Row PlanBuilder::temporary() {
  std::vector<Row>& pool = temporaries_[0];
  if (temporaries_used_ == pool.size()) pool.push_back(new_row(false));
  flushed_[pool[temporaries_used_]] = 0;
  return pool[temporaries_used_++];
}

Row PlanBuilder::named_row(unsigned key, bool persistent) {
  const auto [entry, added] = named_rows_.try_emplace(key, plan.rows);
  if (added) new_row(persistent);
  return entry->second;
}

Step& PlanBuilder::append(StepKind kind, std::span<const Row> in, unsigned outputs) {
  Step& step = plan.steps.emplace_back();
  step.kind = kind;
  step.from = at;
  step.instruction = current_cf_;
  step.inputs = in.size();
  step.outputs = outputs;
  std::ranges::copy(in, step.in.begin());
  std::generate_n(step.out.begin(), outputs, [&] { return temporary(); });
  return step;
}

Row PlanBuilder::lane_value(LaneValue which) {
  Step& step = append(StepKind::lane_value, {}, 1);
  step.operand = unsigned(which);
  return step.out[0];
}

Row PlanBuilder::wave_value(WaveValue which) {
  Step& step = append(StepKind::wave_value, {}, 1);
  step.operand = unsigned(which);
  return step.out[0];
}

void PlanBuilder::flush(std::span<Row> value) {
  if (value.size() == 1) {
    const auto bits = plan.literal(value[0]);
    if (bits && (*bits == 0 || (*bits & 0x7F800000) != 0)) return;
    if (!is_constant(value[0]) && flushed_[value[0]] == epoch_) return;
  }
  Step& step = append(StepKind::compute, value, value.size());
  step.op = value.size() == 1 ? Op::FLUSH : Op::FLUSH_64;
  std::copy_n(step.out.begin(), value.size(), value.begin());
  if (value.size() == 1) flushed_[value[0]] = epoch_;
}

std::array<Row, 2> PlanBuilder::compute_rows(Op op, std::span<const Row> in) {
  const Signature& shape = signature(op);
  const auto mode = [&](AluType type) { return type == AluType::f64 ? f64_mode : f32_mode; };
  const auto in_software = [&](AluType type) {
    return type != AluType::bits && !plan.host_flushes;
  };
  std::array<Row, 6> rows{};
  std::ranges::copy(in, rows.begin());
  for (unsigned i = 0; i < shape.arity; ++i)
    if (in_software(shape.parameters[i]) && !mode(shape.parameters[i]).keeps_inputs)
      flush(std::span(rows).subspan(shape.first_row(i), rows_of(shape.parameters[i])));

  Step& step = append(StepKind::compute, std::span(rows).first(in.size()), rows_of(shape.result));
  step.op = op;
  if (mode(shape.result).rounding != Rounding::nearest && follows_rounding_mode(op))
    step.rounding = mode(shape.result).rounding;
  std::array<Row, 2> result{step.out[0], step.out[1]};
  if (in_software(shape.result) && !mode(shape.result).keeps_results)
    flush(std::span(result).first(rows_of(shape.result)));
  return result;
}

std::uint16_t PlanBuilder::space(Space which) {
  const std::size_t index = std::ranges::find(plan.spaces, which) - plan.spaces.begin();
  if (index == plan.spaces.size()) {
    plan.spaces.push_back(which);
    plan.shapes.push_back(shape_of(kernel.abi, chip, launch, which));
  }
  return index;
}

Step& PlanBuilder::append_access(StepKind kind, Access access, Row index,
                                 std::span<const Row> values, unsigned outputs) {
  access.whole_memory = plan.shapes[access.space].whole_memory;
  const Row limit = access.whole_memory ? literal(chip.memory_bytes + 1 - access.bytes())
                                        : constant({Constant::limit, access.space, access.bytes()});
  std::array<Row, 6> in{index, limit};
  std::ranges::copy(values, in.begin() + 2);
  Step& step = append(kind, std::span(in).first(2 + values.size()), outputs);
  step.access = access;
  plan.uses_lds |= access.space == lds_space;
  return step;
}

Quad PlanBuilder::load(Access access, Row index) {
  return append_access(StepKind::load, access, index, {}, access.elements).out;
}

void PlanBuilder::store(Access access, Row index, std::span<const Row> values) {
  access.elements = values.size();
  append_access(StepKind::store, access, index, values, 0);
}

Row PlanBuilder::atomic(Access access, Row index, Op op, Row b, Row c) {
  Step& step = append_access(StepKind::atomic, access, index, std::array{b, c}, 1);
  step.op = op;
  return step.out[0];
}

Step& PlanBuilder::control(StepKind kind) {
  ++epoch_;
  first_step_ = plan.steps.size() + 1;
  return append(kind, {}, 0);
}

PlanBuilder::PrivateAddress PlanBuilder::private_address(unsigned row, std::optional<Row> index) {
  const Access access{.offset = row * row_bytes, .space = private_space};
  if (!index) return {access, lane_bytes_};
  const Row bytes = compute(Op::LSHL_INT, {*index, literal(std::countr_zero(row_bytes))});
  return {access, compute(Op::ADD_INT, {bytes, lane_bytes_})};
}

PlanBuilder::PrivateAddress PlanBuilder::register_address(unsigned gpr, unsigned channel,
                                                          std::optional<Row> index) {
  return private_address(channel * registers_ + gpr, index);
}

PlanBuilder::PrivateAddress PlanBuilder::scratch_address(unsigned element, unsigned channel,
                                                         std::optional<Row> index) {
  const unsigned elements = indexed_scratch_.size();
  const unsigned first = plan.private_bytes / row_bytes - 4 * elements;
  return private_address(first + channel * elements + element, index);
}

Row PlanBuilder::read_register(unsigned gpr, unsigned channel, std::optional<Row> index) {
  if (index) {
    // Out of range, an indexed read gives R0.
    const Row number = compute(Op::ADD_INT, {*index, literal(gpr)});
    const Row inside = compute(Op::SETGT_UINT, {literal(registers_), number});
    const PrivateAddress address =
        register_address(0, channel, compute(Op::AND_INT, {number, inside}));
    return load(address.access, address.index)[0];
  }
  if (gpr >= registers_)
    return gpr >= isa::first_clause_temporary && gpr < isa::register_count
               ? named_row(gpr * 4 + channel, false)
               : literal(0);
  if (!is_in_memory(gpr, channel)) return named_row(gpr * 4 + channel, true);
  const PrivateAddress address = register_address(gpr, channel, {});
  return load(address.access, address.index)[0];
}

void PlanBuilder::write_register(unsigned gpr, unsigned channel, Row value,
                                 std::optional<Row> index) {
  if (index) {
    const Row number = compute(Op::ADD_INT, {*index, literal(gpr)});
    const Row inside = compute(Op::SETGT_UINT, {literal(registers_), number});
    const PrivateAddress address = register_address(0, channel, number);
    const Row nowhere = literal(plan.private_bytes);
    store_on_commit(address.access, compute(Op::CNDE_INT, {inside, nowhere, address.index}), value);
  } else if (is_in_memory(gpr, channel)) {
    const PrivateAddress address = register_address(gpr, channel, {});
    store_on_commit(address.access, address.index, value);
  } else if (const Row row = read_register(gpr, channel); !is_constant(row)) {
    assign(row, value);
  }
}

Row PlanBuilder::read_neighbour(unsigned gpr, unsigned channel, unsigned keep, unsigned set) {
  if (!is_in_memory(gpr, channel)) return literal(0);
  Access access = register_address(gpr, channel, {}).access;
  access.coherent = true;
  const Row kept = compute(Op::AND_INT, {lane_bytes_, literal(4 * keep)});
  return load(access, compute(Op::OR_INT, {kept, literal(4 * set)}))[0];
}

std::optional<Row> PlanBuilder::by_loop_index(bool relative) {
  if (relative && !loop_index) refuse("only a LOOP_START gives the loop counter a value");
  return relative ? loop_index : std::nullopt;
}

Row PlanBuilder::index_of_mode(unsigned mode) {
  if (mode - 1 >= cf_index.size()) refuse("the manual gives this index mode no meaning");
  return cf_index[(mode - 1) % cf_index.size()];
}

Row PlanBuilder::read_scratch(unsigned element, unsigned channel, std::optional<Row> index) {
  if (element >= kernel.scratch_elements) return literal(0);
  if (element >= indexed_scratch_.size() || !indexed_scratch_[element])
    return named_row((isa::register_count + element) * 4 + channel, true);
  const PrivateAddress address = scratch_address(element, channel, index);
  return load(address.access, address.index)[0];
}

void PlanBuilder::write_scratch(unsigned element, unsigned channel, Row value,
                                std::optional<Row> index) {
  if (element >= kernel.scratch_elements) return;
  if (element >= indexed_scratch_.size() || !indexed_scratch_[element])
    return assign(read_scratch(element, channel, {}), value);
  const PrivateAddress address = scratch_address(element, channel, index);
  store(address.access, address.index, {&value, 1});
}

void PlanBuilder::assign(Row to, Row value) {
  const auto used = std::span(temporaries_[0]).first(temporaries_used_);
  if (std::ranges::count(used, value) == 0) value = compute(Op::MOV, {value});
  std::erase_if(assignments_, [&](const Assignment& earlier) { return earlier.to == to; });
  assignments_.push_back({to, value});
}

void PlanBuilder::store_on_commit(Access access, Row index, Row value) {
  stores_.push_back({access, index, value});
}

/// Has the step that computes the value write it in place, unless a later one needs what is there.
bool PlanBuilder::redirect(Assignment assignment, std::span<Row> results) {
  const auto steps = std::span(plan.steps).subspan(first_step_);
  auto producer = steps.end();
  do {
    if (producer == steps.begin()) return false;
    if (producer != steps.end() && std::ranges::count(producer->reads(), assignment.to) != 0)
      return false;
    --producer;
  } while (std::ranges::count(producer->writes(), assignment.value) == 0);
  // A value that has already moved to one place must stay there.
  if (std::ranges::count(temporaries_[0], assignment.value) == 0) return false;

  const auto rename = [&](std::span<Row> rows) {
    std::ranges::replace(rows, assignment.value, assignment.to);
  };
  rename(std::span(producer->out).first(producer->outputs));
  producer->masked |= persistent_[assignment.to];
  for (Step& step : std::span(producer + 1, steps.end()))
    rename(std::span(step.in).first(step.inputs));
  for (Assignment& other : assignments_)
    rename({&other.value, 1});
  rename(results);
  return true;
}

void PlanBuilder::commit(std::span<Row> results) {
  for (const Store& each : stores_)
    store(each.access, each.index, {&each.value, 1});
  for (const Assignment assignment : assignments_) {
    if (!redirect(assignment, results)) {
      Step& move = append(StepKind::compute, {&assignment.value, 1}, 0);
      move.out[move.outputs++] = assignment.to;
      move.masked = persistent_[assignment.to];
    }
    flushed_[assignment.to] = flushed_[assignment.value];
  }
  stores_.clear();
  assignments_.clear();
  std::swap(temporaries_[0], temporaries_[1]);
  temporaries_used_ = 0;
  first_step_ = plan.steps.size();
}

} // namespace taiga::device
