#include "cal/include/cal_ext.h"
#include "cal/runtime.h"

using namespace taiga;
using namespace taiga::cal;

namespace {

CALresult create_pinned_1d(CALresource* resource, CALdevice device, CALvoid* memory, CALuint width,
                           CALformat format, CALuint size, CALuint flags) {
  return create_pinned_2d(resource, device, memory, width, 1, format, size, flags);
}

CALresult wait_for_events(CALcontext context, CALevent* events, CALuint count, CALuint /*flags*/) {
  CALresult result = guarded([&] { required(events, "events"); });
  for (CALuint i = 0; result == CAL_RESULT_OK && i < count; ++i)
    result = calCtxIsEventDone(context, events[i]);
  return result;
}

device::AddressMode address_mode(float mode) {
  if (mode == float{CAL_SAMPLER_WRAP_REPEAT}) return device::AddressMode::repeat;
  if (mode == float{CAL_SAMPLER_WRAP_MIRRORED_REPEAT}) return device::AddressMode::mirror;
  if (mode == float{CAL_SAMPLER_WRAP_CLAMP_TO_EDGE}) return device::AddressMode::clamp_to_edge;
  if (mode == float{CAL_SAMPLER_WRAP_CLAMP_TO_BORDER}) return device::AddressMode::clamp_to_border;
  fail(CAL_RESULT_NOT_SUPPORTED, fmt::format("wrap mode {} is not supported", mode));
}

CALresult set_sampler_parameter(CALcontext context, CALname name, CALsamplerParameter parameter,
                                CALvoid* value) {
  return with_runtime([&](Runtime& state) {
    Module::Variable& variable = *state.contexts[context].names[name].variable;
    if (variable.role != Module::Role::sampler)
      fail(CAL_RESULT_BAD_NAME_TYPE, "the name is not that of a sampler");
    const auto mode = [&] { return required(static_cast<const float*>(value), "value"); };
    switch (parameter) {
    case CAL_SAMPLER_PARAM_DEFAULT: variable.sampler = {}; return;
    case CAL_SAMPLER_PARAM_MIN_FILTER: return; // Nothing is minified without mipmaps.
    case CAL_SAMPLER_PARAM_MAG_FILTER:
      variable.sampler.filter = mode() == float{CAL_SAMPLER_MAG_LINEAR} ? device::Filter::linear
                                                                        : device::Filter::nearest;
      return;
    case CAL_SAMPLER_PARAM_WRAP_S:
    case CAL_SAMPLER_PARAM_WRAP_T:
    case CAL_SAMPLER_PARAM_WRAP_R: variable.sampler.address = address_mode(mode()); return;
    }
    fail(CAL_RESULT_NOT_SUPPORTED,
         fmt::format("sampler parameter {} is not supported", static_cast<int>(parameter)));
  });
}

struct Entry {
  CALextid extension;
  std::string_view name;
  CALextproc function;
};

template <class Function>
Entry entry(CALextid extension, std::string_view name, Function function) {
  return {extension, name, reinterpret_cast<CALextproc>(function)};
}

/// The extension's function of that name, or with no name its first.
CALextproc find(CALextid extension, const char* name) {
  if (extension == CAL_EXT_COUNTERS) {
    const Settings settings = checked(settings_from_environment());
    if (!settings.timing)
      fail(CAL_RESULT_NOT_SUPPORTED, "the counters come from the timing model; use --timing");
  }
  const Entry entries[] = {
      entry<PFNCALCTXCREATECOUNTER>(CAL_EXT_COUNTERS, "calCtxCreateCounter", create_counter),
      entry<PFNCALCTXDESTROYCOUNTER>(CAL_EXT_COUNTERS, "calCtxDestroyCounter", destroy_counter),
      entry<PFNCALCTXBEGINCOUNTER>(CAL_EXT_COUNTERS, "calCtxBeginCounter", begin_counter),
      entry<PFNCALCTXENDCOUNTER>(CAL_EXT_COUNTERS, "calCtxEndCounter", end_counter),
      entry<PFNCALCTXGETCOUNTER>(CAL_EXT_COUNTERS, "calCtxGetCounter", read_counter),
      entry<PFNCALCTXRUNPROGRAMPARAMS>(CAL_EXT_DOMAIN_PARAMS, "calCtxRunProgramParams",
                                       run_with_parameters),
      entry<PFNCALRESCREATE1D>(CAL_EXT_RES_CREATE, "calResCreate1D", create_pinned_1d),
      entry<PFNCALRESCREATE2D>(CAL_EXT_RES_CREATE, "calResCreate2D", create_pinned_2d),
      entry(CAL_EXT_COMPUTE_SHADER, "calCtxRunProgramGrid", calCtxRunProgramGrid),
      entry(CAL_EXT_COMPUTE_SHADER, "calCtxRunProgramGridArray", calCtxRunProgramGridArray),
      entry(CAL_EXT_COMPUTE_SHADER, "calModuleGetFuncInfo", calModuleGetFuncInfo),
      entry<PFNCALSETSAMPLERPARAMS>(CAL_EXT_SAMPLER_PARAM, "calCtxSetSamplerParams",
                                    set_sampler_parameter),
      entry<PFNCALCTXWAITFOREVENTS>(CAL_EXT_WAIT_FOR_EVENTS, "calCtxWaitForEvents",
                                    wait_for_events),
  };
  for (const Entry& known : entries)
    if (known.extension == extension && (name == nullptr || known.name == name))
      return known.function;
  fail(CAL_RESULT_NOT_SUPPORTED,
       fmt::format("Taiga lacks {} of extension {:#x}", name == nullptr ? "all" : name,
                   static_cast<int>(extension)));
}

} // namespace

CALresult calExtSupported(CALextid extension) {
  return guarded([&] { find(extension, nullptr); });
}

CALresult calExtGetVersion(CALuint* major, CALuint* minor, CALextid extension) {
  return guarded([&] {
    find(extension, nullptr);
    required(major, "major") = 1;
    required(minor, "minor") = 0;
  });
}

CALresult calExtGetProc(CALextproc* function, CALextid extension, const CALchar* name) {
  return guarded([&] {
    required(function, "function") = nullptr;
    *function = find(extension, &required(name, "name"));
  });
}
