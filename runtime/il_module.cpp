#include "runtime/il_module.h"

#include "il/text.h"
#include "isa/abi.h"
#include "isa/encoding.h"
#include "support/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace taiga::runtime {
namespace {

device::Surface surface_for(const IlModule::Variable& variable) {
  if (variable.is_raw) return variable.resource->as_buffer();
  const bool is_line = variable.declared.type == il::TextureType::d1 ||
                       variable.declared.type == il::TextureType::buffer;
  device::Surface surface = variable.resource->as_texture(
      is_line ? device::SurfaceKind::texture_1d : device::SurfaceKind::texture_2d);
  if (is_line && !surface.tiled)
    surface.extent = {surface.bytes / variable.resource->shape().type.bytes(), 1, 1};
  if (is_line && variable.resource->shape().height == 1)
    surface.extent[0] = variable.resource->shape().width;
  // AMD's driver gives a lone channel to every lane, and kernels read it from any.
  const ElementType& type = variable.resource->shape().type;
  if (variable.role == IlModule::Role::input && type.channels == 1 &&
      type.packed == isa::DataFormat::invalid)
    surface.swizzle.fill(isa::Select::x);
  // The formats of 2008 have no integer kinds: there the declaration says what is meant.
  const il::ElementFormat declared = variable.declared.formats[0];
  if (declared == il::ElementFormat::uint || declared == il::ElementFormat::sint)
    surface.format.number = isa::NumberFormat::integer;
  return surface;
}

} // namespace

bool IlModule::Variable::holds_planes() const {
  return role == Role::constants && number == isa::abi::grid_buffer;
}

Result<IlModule> IlModule::load(Card& card, const isa::Program& program) {
  if (program.chip != card.chip().name)
    return Error{fmt::format("the program was compiled for {}, and the device is a {}",
                             program.chip, card.chip().name)};
  const auto text =
      program.il.empty() ? std::vector<il::Program>(1) : il::parse(program.il, "<image>");
  if (!text) return text.error();
  if (program.kernels.size() != 1)
    return Error{
        fmt::format("a module is one IL program, and this has {}", program.kernels.size())};
  auto plain = card.load(std::make_shared<isa::Program>(program), 0);
  if (!plain) return plain.error();
  IlModule module(card, std::move(*plain));
  if (const auto second = probed_build(card, program)) {
    auto probed = card.load(second, 0);
    if (!probed) return probed.error();
    module.probed_ = std::move(*probed);
  }
  module.max_group_size_ = card.chip().max_group_size;
  for (const il::Instruction& instruction : text->front().instructions)
    module.declare(instruction);
  if (const auto code = isa::decode(module.kernel()))
    for (const isa::CfInstruction& cf : *code)
      module.declare_uses(cf);
  return module;
}

IlModule::Variable& IlModule::variable(Role role, std::uint32_t number) {
  constexpr std::string_view forms[] = {"i{}", "o{}", "cb{}", "uav{}", "g[]", "s{}"};
  const std::string name = fmt::format(fmt::runtime(forms[static_cast<unsigned>(role)]), number);
  return variables_
      .try_emplace(name, Variable{role, number, role == Role::global || role == Role::constants})
      .first->second;
}

void IlModule::declare(const il::Instruction& instruction) {
  using enum il::Opcode;
  const auto note = [&](const il::Register& reg) {
    if (reg.kind == il::RegisterKind::global) variable(Role::global, 0);
    if (reg.kind == il::RegisterKind::output) variable(Role::output, reg.number);
    if (reg.kind == il::RegisterKind::constant_buffer) variable(Role::constants, reg.number);
  };
  if (instruction.destination) note(instruction.destination->reg);
  for (const il::Source& source : instruction.sources)
    note(source.reg);

  const il::Controls& controls = instruction.controls;
  if (info(instruction.opcode).takes(il::OpcodeInfo::sampler))
    variable(Role::sampler, controls.sampler);
  switch (instruction.opcode) {
  case init_shared_registers: variable(Role::constants, 0); break;
  case dcl_resource: variable(Role::input, controls.id).declared = controls; break;
  case dcl_uav: variable(Role::uav, controls.id).declared = controls; break;
  case dcl_raw_srv:
  case dcl_struct_srv: variable(Role::input, controls.id).is_raw = true; break;
  case dcl_raw_uav:
  case dcl_struct_uav: variable(Role::uav, controls.id).is_raw = true; break;
  case dcl_arena_uav: {
    Variable& arena = variable(Role::uav, controls.id);
    arena.is_raw = true;
    arena.number = isa::abi::arena_uav;
    break;
  }
  case dcl_max_thread_per_group: max_group_size_ = instruction.numbers[0]; break;
  case dcl_num_thread_per_group:
    std::ranges::copy(instruction.numbers,
                      fixed_group_size_.emplace(std::array<std::uint32_t, 3>{1, 1, 1}).begin());
    break;
  default: break;
  }
}

/// A resource or UAV that nothing declares is raw or two-dimensional, as its first use says.
void IlModule::declare_use(Role role, std::uint32_t number, bool is_raw) {
  const auto is_same = [&](const auto& entry) {
    return entry.second.role == role && entry.second.number == number;
  };
  if (std::ranges::none_of(variables_, is_same)) variable(role, number).is_raw = is_raw;
}

void IlModule::declare_uses(const isa::FetchInstruction& fetch) {
  using namespace isa::abi;
  const isa::FetchOpInfo& op = info(fetch.op);
  if (fetch.op == isa::FetchOp::RD_SCATTER) variable(Role::global, 0);
  if (op.uses_sampler) variable(Role::sampler, fetch.sampler);
  if (op.kind == isa::FetchClass::memory || op.sets_state) return;

  const bool is_raw = op.kind == isa::FetchClass::vertex;
  const auto use_range = [&](Role role, unsigned first, unsigned count) {
    if (fetch.resource >= first && fetch.resource < first + count)
      declare_use(role, fetch.resource - first, is_raw);
  };
  use_range(Role::input, 0, constant_buffer_resource);
  use_range(Role::constants, constant_buffer_resource, grid_buffer);
  use_range(Role::uav, cached_uav_resource, uav_count);
  use_range(Role::uav, uncached_uav_resource, uav_count);
}

void IlModule::declare_uses(const isa::CfInstruction& cf) {
  const isa::CfClass kind = info(cf.op).kind;
  const isa::Export& out = cf.output;
  if (kind == isa::CfClass::memory && cf.op != isa::CfOp::MEM_SCRATCH) variable(Role::global, 0);
  if (kind == isa::CfClass::rat) {
    const bool is_typed = info(out.rat_op).has(isa::RatOpInfo::typed);
    const bool is_narrow =
        out.rat == isa::abi::arena_byte_rat || out.rat == isa::abi::arena_short_rat;
    const bool is_arena =
        is_typed && is_narrow && !variables_.contains(fmt::format("uav{}", out.rat));
    declare_use(Role::uav, is_arena ? isa::abi::arena_uav : out.rat, is_arena || !is_typed);
  }
  for (unsigned burst = 0; kind == isa::CfClass::pixel && burst < out.burst; ++burst)
    variable(Role::output, out.array_base + burst);
  for (const isa::KcacheSet& set : cf.kcache)
    if (set.mode != isa::KcacheMode::none &&
        (set.buffer != isa::abi::grid_buffer || kernel().pixel_mode))
      variable(Role::constants, set.buffer);
  for (const isa::FetchInstruction& fetch : cf.fetches)
    declare_uses(fetch);
}

Result<IlModule::Variable*> IlModule::find(std::string_view name) {
  const auto found = variables_.find(to_lower(name));
  if (found != variables_.end()) return &found->second;
  std::vector<std::string_view> names;
  for (const auto& variable : variables_)
    names.push_back(variable.first);
  return Error{
      fmt::format("the kernel has no '{}'; its names are: {}", name, fmt::join(names, ", "))};
}

Result<> IlModule::run_grid(const std::array<std::uint32_t, 3>& group_size,
                            const std::array<std::uint32_t, 3>& group_count) {
  if (kernel().pixel_mode)
    return Error{"an il_ps_2_0 kernel runs over a domain, not a grid of groups"};
  if (fixed_group_size_ && group_size != *fixed_group_size_)
    return Error{fmt::format("the kernel declares groups of {}, and the launch has {}",
                             fmt::join(*fixed_group_size_, " x "), fmt::join(group_size, " x "))};
  if (!fixed_group_size_ &&
      1. * group_size[0] * group_size[1] * group_size[2] > static_cast<double>(max_group_size_))
    return Error{fmt::format("the kernel allows groups of {} threads, and the launch has {}",
                             max_group_size_, fmt::join(group_size, " x "))};
  device::Launch launch{.group_size = group_size, .group_count = group_count};
  return run(launch);
}

Result<> IlModule::run_domain(const device::Domain& domain) {
  if (!kernel().pixel_mode)
    return Error{"an il_cs_2_0 kernel runs over a grid of groups, not a domain"};
  if (std::max(std::uint64_t{domain.x} + domain.width, std::uint64_t{domain.y} + domain.height) >
      Resource::max_extent)
    return Error{fmt::format("a domain must lie within {0} x {0} pixels", Resource::max_extent)};
  device::Launch launch;
  device::cover_domain(launch, domain, card_->chip().wavefront_size);
  return run(launch);
}

Result<> IlModule::run(const device::Launch& shape) {
  if (is_hidden_) return run(plain_, shape, Pass::unwatched);
  const auto capture = CaptureWriter::for_launch(*card_, plain_);
  if (capture) capture->save_inputs(describe(shape, *capture));
  Result<> outcome = run_passes(shape);
  if (capture) capture->save_outputs(outcome);
  return outcome;
}

CapturedLaunch IlModule::describe(const device::Launch& shape, CaptureWriter& capture) const {
  CapturedLaunch launch{.is_opencl = false, .domain = shape.domain};
  for (unsigned axis = 0; axis < 3 && !shape.domain; ++axis) {
    launch.local.push_back(shape.group_size[axis]);
    launch.global.push_back(shape.group_size[axis] * shape.group_count[axis]);
  }
  for (const auto& [name, variable] : variables_) {
    CapturedArgument argument{name, CapturedArgument::Kind::null};
    if (variable.role == Role::sampler) {
      argument.kind = CapturedArgument::Kind::sampler;
      argument.sampler =
          unsigned(variable.sampler.address) + 16 * unsigned(variable.sampler.filter);
    } else if (const auto& resource = variable.resource) {
      argument.kind = CapturedArgument::Kind::resource;
      argument.block = capture.add_block({resource->stored(), resource->stored_bytes()});
      argument.shape = resource->shape();
    }
    launch.arguments.push_back(argument);
  }
  return launch;
}

Result<> IlModule::run_passes(const device::Launch& shape) {
  if (!probed_) return run(plain_, shape, Pass::only);
  TAIGA_TRY(run(*probed_, shape, Pass::probed));
  return run(plain_, shape, Pass::plain);
}

Result<> IlModule::run(const LoadedKernel& kernel, device::Launch launch, Pass pass) {
  tools::Bindings bindings;
  for (const auto& [name, variable] : variables_) {
    const std::uint32_t number = variable.number;
    const auto is_within = [&](const auto& table) { return number < table.size(); };
    if (variable.role == Role::sampler && is_within(launch.samplers))
      launch.samplers[number] = variable.sampler;
    if (!variable.resource) continue;
    const device::Surface surface = surface_for(variable);
    bindings.add_buffer(name, surface.base, surface.bytes);
    if (variable.role == Role::input && is_within(launch.resources))
      launch.resources[number] = surface;
    if (variable.role == Role::output && is_within(launch.outputs))
      launch.outputs[number] = surface;
    if (variable.role == Role::uav) device::bind_uav(launch, kernel.kernel->abi, number, surface);
    if (variable.role == Role::global) launch.global_buffer = surface;
    if (variable.role == Role::constants)
      device::bind_constant_buffer(launch, card_->memory(), number, surface.base, surface.bytes);
  }
  return card_->launch(kernel, launch, std::move(bindings), pass);
}

} // namespace taiga::runtime
