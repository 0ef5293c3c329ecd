#include "cal/image.h"
#include "cal/runtime.h"
#include "isa/abi.h"

#include <algorithm>
#include <bit>
#include <cstring>

using namespace taiga;
using namespace taiga::cal;

namespace {

/// No kernel can reach the application's memory, so pinned resources are copied in and out.
CALresult run(CALevent* event, CALcontext context, CALfunc function,
              const std::function<Result<>(Runtime&, Module&)>& launch) {
  return with_runtime([&](Runtime& state) {
    required(event, "event") = 0;
    Module& module = state.contexts[context].modules[function];
    std::vector<const ResourceState*> written;
    for (const auto& [name, variable] : module.variables())
      for (const auto& [handle, entry] : state.resources.all()) {
        if (entry.resource != variable.resource) continue;
        if (!entry.rows.empty())
          fail(CAL_RESULT_BUSY, fmt::format("the resource bound to '{}' is still mapped", name));
        if (entry.pinned == nullptr) continue;
        entry.resource->write_rows(entry.pinned);
        state.spend_on(timing::Transfer::upload, entry);
        if (variable.role != Module::Role::input && variable.role != Module::Role::constants)
          written.push_back(&entry);
      }
    checked(launch(state, module));
    for (const ResourceState* entry : written) {
      entry->resource->read_rows(entry->pinned);
      state.spend_on(timing::Transfer::download, *entry);
    }
    *event = ++state.contexts[context].last_event;
  });
}

/// The constant buffer from which a pixel kernel interpolates its inputs; see isa/abi.h.
std::shared_ptr<Resource> planes_for(runtime::Card& card, const CALdomain& domain,
                                     const CALdomainparam& parameters) {
  using namespace isa::abi;
  using Vector = std::array<float, 4>;
  using Corners = std::array<Vector, 3>;
  constexpr unsigned size = first_plane_element + 3 * plane_count;
  std::array<Vector, size> elements{};
  elements[has_planes_element][0] = 1;
  Vector* plane = &elements[first_plane_element];
  for (const auto& [upper_left, lower_left, lower_right] :
       std::bit_cast<std::array<Corners, plane_count>>(parameters)) {
    for (unsigned lane = 0; lane < 4; ++lane) {
      const double along_x =
          (double{lower_right[lane]} - lower_left[lane]) / std::max(domain.width, 1U);
      const double along_y =
          (double{lower_left[lane]} - upper_left[lane]) / std::max(domain.height, 1U);
      plane[0][lane] =
          static_cast<float>(upper_left[lane] - along_x * domain.x - along_y * domain.y);
      plane[1][lane] = static_cast<float>(along_x);
      plane[2][lane] = static_cast<float>(along_y);
    }
    plane += 3;
  }
  auto resource =
      checked(Resource::create(card, {.type = {.is_float = true}, .width = size, .pitch = size}));
  resource->write_rows(std::as_bytes(std::span(elements)).data());
  return resource;
}

std::vector<std::byte> rows_of(const ResourceState& entry) {
  std::vector<std::byte> rows(entry.resource->row_major_bytes());
  if (entry.pinned != nullptr)
    std::memcpy(rows.data(), entry.pinned, rows.size());
  else
    entry.resource->read_rows(rows.data());
  return rows;
}

void copy(const ResourceState& from, const ResourceState& to) {
  const Resource::Shape &source = from.resource->shape(), &target = to.resource->shape();
  const std::size_t row = std::size_t{source.width} * source.type.bytes();
  if (row > std::size_t{target.pitch} * target.type.bytes() || source.height > target.height)
    fail(CAL_RESULT_INVALID_PARAMETER,
         fmt::format("{} rows of {} bytes do not fit {} rows of {}", source.height, row,
                     target.height, target.width * target.type.bytes()));
  const std::vector<std::byte> input = rows_of(from);
  std::vector<std::byte> output = rows_of(to);
  for (std::size_t y = 0; y < source.height; ++y)
    std::memcpy(&output[y * target.pitch * target.type.bytes()],
                &input[y * source.pitch * source.type.bytes()], row);
  if (to.pinned != nullptr)
    std::ranges::copy(output, to.pinned);
  else
    to.resource->write_rows(output.data());
}

timing::Transfer transfer_between(const ResourceState& from, const ResourceState& to) {
  if (from.is_remote) return timing::Transfer::upload;
  return to.is_remote ? timing::Transfer::download : timing::Transfer::copy;
}

} // namespace

CALresult calCtxCreate(CALcontext* context, CALdevice device) {
  return with_runtime([&](Runtime& state) {
    state.devices[device];
    required(context, "context") = state.contexts.add({});
  });
}

CALresult calCtxDestroy(CALcontext context) {
  return with_runtime([&](Runtime& state) { state.contexts.remove(context); });
}

CALresult calCtxGetMem(CALmem* memory, CALcontext context, CALresource resource) {
  return with_runtime([&](Runtime& state) {
    state.resources[resource];
    required(memory, "memory") = state.contexts[context].memories.add(resource);
  });
}

CALresult calCtxReleaseMem(CALcontext context, CALmem memory) {
  return with_runtime([&](Runtime& state) { state.contexts[context].memories.remove(memory); });
}

CALresult calImageRead(CALimage* image, const CALvoid* bytes, CALuint size) {
  return guarded([&] {
    required(image, "image") = nullptr;
    *image = new CALimageRec(
        checked(load_image({&required(static_cast<const char*>(bytes), "the buffer"), size})));
  });
}

CALresult calImageFree(CALimage image) {
  return guarded([&] { delete &required(image, "image"); });
}

CALresult calModuleLoad(CALmodule* module, CALcontext context, CALimage image) {
  return with_runtime([&](Runtime& state) {
    required(module, "module") = 0;
    const auto& programs = required(image, "image").programs;
    const auto found = std::ranges::find(programs, state.card->chip().name, &isa::Program::chip);
    *module = state.contexts[context].modules.add(
        checked(Module::load(*state.card, found != programs.end() ? *found : programs[0])));
  });
}

CALresult calModuleUnload(CALcontext context, CALmodule module) {
  return with_runtime([&](Runtime& state) {
    state.contexts[context].modules.remove(module);
    std::erase_if(state.contexts[context].names.all(),
                  [&](const auto& entry) { return entry.second.module == module; });
  });
}

CALresult calModuleGetEntry(CALfunc* function, CALcontext context, CALmodule module,
                            const CALchar* entry) {
  return with_runtime([&](Runtime& state) {
    state.contexts[context].modules[module];
    if (std::string_view(&required(entry, "the entry's name")) != "main")
      fail(CAL_RESULT_ERROR, fmt::format("the entry point is 'main', not '{}'", entry));
    required(function, "function") = module;
  });
}

CALresult calModuleGetFuncInfo(CALfuncInfo* info, CALcontext context, CALmodule module,
                               CALfunc /*function*/) {
  return with_runtime([&](Runtime& state) {
    const Module& loaded = state.contexts[context].modules[module];
    const isa::Kernel& kernel = loaded.kernel();
    const isa::Chip& chip = state.card->chip();
    const auto [x, y, z] = loaded.fixed_group_size().value_or(std::array<std::uint32_t, 3>{});
    required(info, "info") = {.maxScratchRegsNeeded = kernel.scratch_elements,
                              .numSharedGPRUser = kernel.shared_registers,
                              .numSharedGPRTotal = kernel.shared_registers,
                              .numThreadPerGroup = x * y * z,
                              .numThreadPerGroupX = x,
                              .numThreadPerGroupY = y,
                              .numThreadPerGroupZ = z,
                              .wavefrontSize = chip.wavefront_size,
                              .numGPRsAvailable = isa::registers_per_simd,
                              .numGPRsUsed = kernel.registers,
                              .LDSSizeAvailable = chip.lds_bytes,
                              .LDSSizeUsed = kernel.lds_bytes,
                              .stackSizeUsed = kernel.stack_size};
  });
}

CALresult calModuleGetName(CALname* name, CALcontext context, CALmodule module,
                           const CALchar* variable) {
  return with_runtime([&](Runtime& state) {
    Context& owner = state.contexts[context];
    Module::Variable* found =
        checked(owner.modules[module].find(&required(variable, "the variable's name")));
    auto& names = owner.names.all();
    const auto known = std::ranges::find_if(
        names, [&](const auto& entry) { return entry.second.variable == found; });
    required(name, "name") = known != names.end() ? known->first : owner.names.add({module, found});
  });
}

CALresult calCtxSetMem(CALcontext context, CALname name, CALmem memory) {
  return with_runtime([&](Runtime& state) {
    Context& owner = state.contexts[context];
    Module::Variable& variable = *owner.names[name].variable;
    if (variable.role == Module::Role::sampler)
      fail(CAL_RESULT_BAD_NAME_TYPE, "a sampler takes no memory");
    variable.resource = memory == 0 ? nullptr : state.resources[owner.memories[memory]].resource;
  });
}

CALresult calCtxRunProgram(CALevent* event, CALcontext context, CALfunc function,
                           const CALdomain* domain) {
  return run(event, context, function, [&](Runtime& /*state*/, Module& module) {
    const auto [x, y, width, height] = required(domain, "domain");
    return module.run_domain({x, y, width, height});
  });
}

CALresult taiga::cal::run_with_parameters(CALevent* event, CALcontext context, CALfunc function,
                                          const CALdomain* domain,
                                          const CALdomainparam* parameters) {
  return run(event, context, function, [&](Runtime& state, Module& module) {
    const auto [x, y, width, height] = required(domain, "domain");
    const auto planes = planes_for(*state.card, *domain, required(parameters, "params"));
    const auto bind_planes = [&](const std::shared_ptr<Resource>& resource) {
      for (auto& [name, variable] : module.variables())
        if (variable.holds_planes()) variable.resource = resource;
    };
    bind_planes(planes);
    Result<> outcome = module.run_domain({x, y, width, height});
    bind_planes(nullptr);
    return outcome;
  });
}

CALresult calCtxRunProgramGrid(CALevent* event, CALcontext context, CALprogramGrid* grid) {
  if (const CALresult result = guarded([&] { required(grid, "grid"); })) return result;
  return run(event, context, grid->func, [&](Runtime& /*state*/, Module& module) {
    const auto& [function, block, size, flags] = *grid;
    return module.run_grid({block.width, block.height, block.depth},
                           {size.width, size.height, size.depth});
  });
}

CALresult calCtxRunProgramGridArray(CALevent* event, CALcontext context,
                                    CALprogramGridArray* grids) {
  CALresult result = guarded([&] { required(required(grids, "grids").gridArray, "gridArray"); });
  for (CALuint i = 0; result == CAL_RESULT_OK && i < grids->num; ++i)
    result = calCtxRunProgramGrid(event, context, &grids->gridArray[i]);
  return result;
}

CALresult calMemCopy(CALevent* event, CALcontext context, CALmem from, CALmem to,
                     CALuint /*flags*/) {
  return with_runtime([&](Runtime& state) {
    required(event, "event") = 0;
    Context& owner = state.contexts[context];
    const ResourceState& source = state.resources[owner.memories[from]];
    const ResourceState& target = state.resources[owner.memories[to]];
    copy(source, target);
    state.spend_on(transfer_between(source, target), source);
    *event = ++owner.last_event;
  });
}

CALresult calCtxIsEventDone(CALcontext context, CALevent event) {
  return with_runtime([&](Runtime& state) {
    if (event > state.contexts[context].last_event)
      fail(CAL_RESULT_BAD_HANDLE, fmt::format("{} is not an event of this context", event));
  });
}

CALresult calCtxFlush(CALcontext context) {
  return with_runtime([&](Runtime& state) { state.contexts[context]; });
}
