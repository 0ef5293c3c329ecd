#include "cli/exec/request.h"
#include "runtime/il_module.h"
#include "support/text.h"

#include <algorithm>
#include <cstring>
#include <fmt/format.h>

namespace taiga::cli {
namespace {

using Role = runtime::IlModule::Role;

/// An array as a resource on the device.
struct Bound {
  Binding* binding;
  runtime::IlModule::Variable* variable;

  std::size_t row_bytes() const {
    return binding->before.bytes.size() / variable->resource->shape().height;
  }
  std::size_t pitch_bytes() const {
    return variable->resource->row_major_bytes() / variable->resource->shape().height;
  }

  void upload() const {
    std::vector<std::byte> rows(variable->resource->row_major_bytes());
    for (std::size_t y = 0; y < variable->resource->shape().height; ++y)
      std::memcpy(&rows[y * pitch_bytes()], &binding->before.bytes[y * row_bytes()], row_bytes());
    variable->resource->write_rows(rows.data());
  }

  std::string download() const {
    std::vector<std::byte> rows(variable->resource->row_major_bytes());
    variable->resource->read_rows(rows.data());
    std::string bytes;
    for (std::size_t y = 0; y < variable->resource->shape().height; ++y)
      bytes.append(reinterpret_cast<const char*>(&rows[y * pitch_bytes()]), row_bytes());
    return bytes;
  }
};

Result<runtime::Resource::Shape>
shape_for(const Array& array, const runtime::IlModule::Variable& variable, bool tiled) {
  if (variable.is_raw && !tiled) {
    const auto bytes = static_cast<std::uint32_t>(array.bytes.size());
    return runtime::Resource::Shape{{1, 1}, bytes, 1, bytes};
  }
  const unsigned channel_bytes = std::min(array.type.bytes, 4U);
  const runtime::ElementType type{channel_bytes, array.channels * array.type.bytes / channel_bytes,
                                  isa::NumberFormat::integer, array.type.kind != 'u',
                                  array.type.name == "float"};
  if (type.channels > 4) return Error{"a texel has at most four channels of four bytes"};
  const auto width = static_cast<std::uint32_t>(array.width());
  return runtime::Resource::Shape{type, width, static_cast<std::uint32_t>(array.height()),
                                  tiled ? (width + 7) / 8 * 8 : width, tiled};
}

class IlRun {
public:
  IlRun(ExecRequest& request, runtime::IlModule& module) : request_(request), module_(module) {}

  Result<> run() {
    TAIGA_TRY(bind());
    TAIGA_TRY(launch());
    for (const Bound& bound : bound_)
      bound.binding->after.bytes = bound.download();
    note_uncovered_outputs();
    return note_clamped_samples();
  }

private:
  Result<> bind() {
    std::vector<std::string> names;
    for (Binding& binding : request_.bindings)
      binding.name = to_lower(binding.name);
    for (auto& [name, variable] : module_.variables()) {
      if (variable.role == Role::sampler || variable.holds_planes()) continue;
      names.push_back(variable.role == Role::global ? "g" : name);
      const auto binding = request_.take({names.back(), name});
      if (!binding) return binding.error();
      if (*binding == nullptr) {
        request_.notes.push_back(fmt::format(
            "nothing is bound to {}, so it reads as zero and writes to it are lost", names.back()));
        continue;
      }
      const auto shape =
          shape_for((*binding)->before, variable,
                    std::ranges::count(request_.options.tiled, (*binding)->name) != 0);
      const auto resource =
          shape ? runtime::Resource::create(request_.card, *shape) : shape.error();
      if (!resource) return Error{fmt::format("{}: {}", name, resource.error().message)};
      variable.resource = *resource;
      bound_.push_back({*binding, &variable});
    }
    for (const std::string& name : request_.options.tiled)
      if (std::ranges::count(request_.bindings, name, &Binding::name) == 0)
        return Error{fmt::format("--tiled {}: nothing is bound to that", name)};
    return request_.check_all_taken(names);
  }

  Result<device::Domain> domain() const {
    const auto& given =
        request_.options.domain.empty() ? request_.options.global : request_.options.domain;
    if (given.size() == 4) return device::Domain{given[2], given[3], given[0], given[1]};
    if (given.size() == 1 || given.size() == 2)
      return device::Domain{0, 0, given[0], to_extent(given)[1]};
    for (const Bound& bound : bound_)
      if (given.empty() && bound.variable->role == Role::output)
        return device::Domain{0, 0, bound.variable->resource->shape().width,
                              bound.variable->resource->shape().height};
    return Error{
        "a pixel-mode kernel needs --domain WIDTH,HEIGHT[,X,Y] or an output to take it from"};
  }

  Result<> launch() {
    for (const Bound& bound : bound_)
      bound.upload();
    if (request_.kernel.pixel_mode) {
      const auto pixels = domain();
      return pixels ? module_.run_domain(*pixels) : pixels.error();
    }
    const std::uint32_t usual =
        std::min(request_.card.chip().wavefront_size,
                 request_.options.global.empty() ? UINT32_MAX : request_.options.global[0]);
    const Extent size = !request_.options.local.empty()
                            ? to_extent(request_.options.local)
                            : module_.fixed_group_size().value_or(Extent{usual, 1, 1});
    const auto count = request_.group_count(size);
    return count ? module_.run_grid(size, *count) : count.error();
  }

  void note_uncovered_outputs() {
    for (const Bound& bound : bound_) {
      if (bound.variable->role != Role::output) continue;
      const runtime::Resource::Shape& shape = bound.variable->resource->shape();
      const auto [x, y, width, height] = *domain();
      if (x > 0 || y > 0 || width < shape.width || height < shape.height)
        request_.notes.push_back(fmt::format(
            "the domain is {} x {} from ({}, {}) and {} is {} x {}: elements outside the domain "
            "are not written",
            width, height, x, y, bound.binding->name, shape.width, shape.height));
    }
  }

  /// Runs again with a zero border: whatever changes came from a sample beyond an edge.
  Result<> note_clamped_samples() {
    bool samples = false, normalized = false;
    for (auto& [name, variable] : module_.variables()) {
      samples |= variable.role == Role::sampler;
      normalized |= variable.role == Role::input && !variable.is_raw &&
                    !variable.declared.has(il::Controls::unnormalized);
      variable.sampler.address = device::AddressMode::clamp_to_border;
    }
    if (!samples) return {};
    module_.hide_from_tools();
    TAIGA_TRY(launch());
    for (const Bound& bound : bound_) {
      const Array& clamped = bound.binding->after;
      const std::string bordered = bound.download();
      std::size_t changed = 0;
      const std::size_t step = std::size_t{clamped.type.bytes} * clamped.channels;
      for (std::size_t at = 0; at < bordered.size(); at += step)
        changed += bordered.compare(at, step, clamped.bytes, at, step) != 0 ? 1 : 0;
      if (changed > 0)
        request_.notes.push_back(fmt::format(
            "{} of the {} elements of {} come from samples clamped at an edge{}", changed,
            bordered.size() / step, bound.binding->name,
            normalized ? "; without unnorm in a resource's type, coordinates run from 0 to 1"
                       : ""));
    }
    return {};
  }

  ExecRequest& request_;
  runtime::IlModule& module_;
  std::vector<Bound> bound_;
};

} // namespace

Result<> run_il(ExecRequest& request) {
  auto module = runtime::IlModule::load(request.card, request.program);
  return module ? IlRun(request, *module).run() : module.error();
}

} // namespace taiga::cli
