#include "icd/entry.h"
#include "icd/platform.h"
#include "icd/program.h"
#include "support/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace taiga::icd {
namespace {

using compiler::Step;
using Callback = void (*)(cl_program, void*);
using Origin = Program::Origin;
using Targets = std::vector<Program::Target>;

std::vector<Build> empty_builds(const Devices& devices) {
  std::vector<Build> builds;
  for (const Ref<Device>& device : devices)
    builds.push_back({device});
  return builds;
}

cl_int read_devices_of(const Context& context, cl_uint count, const cl_device_id* handles,
                       Devices& devices) {
  TAIGA_CL_TRY(read_devices(count, handles, devices));
  for (const Ref<Device>& device : devices)
    TAIGA_CL_TRY(context.check_has(*device));
  return CL_SUCCESS;
}

Created<cl_program> create_from_source(Context& context, cl_uint count, const char** strings,
                                       const std::size_t* lengths) {
  if (count == 0 || strings == nullptr) return fail(CL_INVALID_VALUE, "no source is given");
  std::string source;
  for (cl_uint i = 0; i < count; ++i) {
    if (strings[i] == nullptr) return fail(CL_INVALID_VALUE, "strings[{}] is NULL", i);
    // Lengths often count the terminator, or the whole of a larger buffer.
    const bool has_length = lengths != nullptr && lengths[i] != 0;
    source.append(strings[i],
                  has_length ? strnlen(strings[i], lengths[i]) : std::strlen(strings[i]));
  }
  return publish(
      make<Program>(context, Origin::source, std::move(source), empty_builds(context.devices)));
}

cl_int read_binary(const unsigned char* bytes, std::size_t length, Build& build) {
  if (bytes == nullptr || length == 0) return fail(CL_INVALID_VALUE, "the binary is empty");
  auto program = isa::load_program({reinterpret_cast<const char*>(bytes), length});
  if (!program) return fail(CL_INVALID_BINARY, "{}", program.error().message);
  const std::string& chip = build.device->chip.name;
  if (to_lower(program->chip) != to_lower(chip))
    return fail(CL_INVALID_BINARY, "the binary is for {}, not {}", program->chip, chip);
  build.binary = std::make_shared<isa::Program>(std::move(*program));
  return CL_SUCCESS;
}

Created<cl_program> create_from_binary(Context& context, cl_uint count, const cl_device_id* handles,
                                       const std::size_t* lengths, const unsigned char** binaries,
                                       cl_int* statuses) {
  if (handles == nullptr) return fail(CL_INVALID_VALUE, "the list of devices is NULL");
  Devices devices;
  TAIGA_CL_TRY(read_devices_of(context, count, handles, devices));
  if (lengths == nullptr || binaries == nullptr)
    return fail(CL_INVALID_VALUE, "no binary is given");
  std::vector<Build> builds = empty_builds(devices);
  cl_int first_error = CL_SUCCESS;
  for (cl_uint i = 0; i < count; ++i) {
    const cl_int status = read_binary(binaries[i], lengths[i], builds[i]);
    if (statuses != nullptr) statuses[i] = status;
    if (first_error == CL_SUCCESS) first_error = status;
  }
  TAIGA_CL_TRY(first_error);
  return publish(make<Program>(context, Origin::binary, "", std::move(builds)));
}

Created<cl_program> create_from_built_ins(Context& context, cl_uint count,
                                          const cl_device_id* handles) {
  Devices devices;
  TAIGA_CL_TRY(read_devices_of(context, count, handles, devices));
  return fail(CL_INVALID_VALUE, "the device has no built-in kernels");
}

compiler::Request make_request(Step step, const char* options) {
  return {.step = step, .options = options != nullptr ? options : ""};
}

/// Without a list, the targets are all the program's devices.
cl_int read_targets(const Program& program, cl_uint count, const cl_device_id* handles,
                    Targets& targets) {
  Devices devices;
  TAIGA_CL_TRY(read_devices(count, handles, devices));
  for (const Ref<Device>& device : devices)
    targets.push_back({device});
  if (targets.empty())
    for (const Build& build : program.builds())
      targets.push_back({build.device});
  return CL_SUCCESS;
}

cl_int build_and_notify(Program& program, compiler::Request request, Targets targets,
                        Callback callback, void* user_data) {
  const cl_int status = program.build(std::move(request), std::move(targets));
  const bool has_begun = status != CL_INVALID_OPERATION && status != CL_INVALID_DEVICE;
  if (callback != nullptr && has_begun) callback(&program, user_data);
  return status;
}

cl_int build_program(Program& program, cl_uint device_count, const cl_device_id* devices,
                     const char* options, Callback callback, void* user_data) {
  Targets targets;
  TAIGA_CL_TRY(read_targets(program, device_count, devices, targets));
  TAIGA_CL_TRY(check_callback(callback != nullptr, user_data));
  if (program.origin == Origin::link)
    return fail(CL_INVALID_OPERATION, "the program came from clLinkProgram, and cannot be built");
  return build_and_notify(program, make_request(Step::build, options), std::move(targets), callback,
                          user_data);
}

cl_int compile_program(Program& program, cl_uint device_count, const cl_device_id* devices,
                       const char* options, cl_uint header_count, const cl_program* headers,
                       const char** names, Callback callback, void* user_data) {
  Targets targets;
  TAIGA_CL_TRY(read_targets(program, device_count, devices, targets));
  TAIGA_CL_TRY(check_callback(callback != nullptr, user_data));
  TAIGA_CL_TRY(check_list(header_count, headers, "input_headers"));
  TAIGA_CL_TRY(check_list(header_count, static_cast<const void*>(names), "header_include_names"));
  if (program.origin != Origin::source)
    return fail(CL_INVALID_OPERATION, "the program has no source");
  compiler::Request request = make_request(Step::compile, options);
  for (cl_uint i = 0; i < header_count; ++i) {
    TAIGA_CL_TRY(check_handle(headers[i], Program::kind));
    const auto& header = static_cast<Program&>(*headers[i]);
    if (header.origin != Origin::source)
      return fail(CL_INVALID_OPERATION, "header {} has no source", i);
    if (names[i] == nullptr) return fail(CL_INVALID_VALUE, "header {} has no name", i);
    request.headers.push_back({names[i], header.source});
  }
  return build_and_notify(program, std::move(request), std::move(targets), callback, user_data);
}

/// A device is left out if no input was compiled for it.
cl_int read_link_inputs(std::span<const cl_program> inputs, const Devices& devices,
                        Targets& targets) {
  for (const Ref<Device>& device : devices)
    targets.push_back({device});
  for (cl_program input : inputs) {
    TAIGA_CL_TRY(check_handle(input, Program::kind));
    const std::vector<Build> builds = static_cast<Program*>(input)->builds();
    for (Program::Target& target : targets)
      if (const Build* build = build_serving(builds, *target.device); build && build->is_linkable())
        target.inputs.push_back(build->binary);
  }
  std::erase_if(targets, [](const Program::Target& target) { return target.inputs.empty(); });
  const auto has_all = [&](const auto& target) { return target.inputs.size() == inputs.size(); };
  if (!targets.empty() && std::ranges::all_of(targets, has_all)) return CL_SUCCESS;
  return fail(CL_INVALID_OPERATION, "an input is no compiled object or library");
}

Created<cl_program> link_program(Context& context, cl_uint device_count,
                                 const cl_device_id* handles, const char* options,
                                 cl_uint input_count, const cl_program* inputs, Callback callback,
                                 void* user_data) {
  Devices devices;
  TAIGA_CL_TRY(read_devices_of(context, device_count, handles, devices));
  if (devices.empty()) devices = context.devices;
  TAIGA_CL_TRY(check_callback(callback != nullptr, user_data));
  if (input_count == 0 || inputs == nullptr)
    return fail(CL_INVALID_VALUE, "there is nothing to link");
  Targets targets;
  TAIGA_CL_TRY(read_link_inputs({inputs, input_count}, devices, targets));

  const auto program = make<Program>(context, Origin::link, "", empty_builds(devices));
  const cl_int status = program->build(make_request(Step::link, options), std::move(targets));
  if (status == CL_INVALID_LINKER_OPTIONS) return status;
  // A failed link gives its program too, which has the log.
  cl_program handle = publish(program);
  if (callback != nullptr) callback(handle, user_data);
  return {handle, status};
}

std::string saved_binary(const Build& build) {
  return build.binary ? isa::save_program(*build.binary) : "";
}

template <class T, class Function>
cl_int give_for_each(const std::vector<Build>& builds, const Reply& reply, Function function) {
  std::vector<T> values(builds.size());
  std::ranges::transform(builds, values.begin(), function);
  return reply.list(values);
}

/// The reply's own bytes say where each binary goes.
cl_int give_binaries(const std::vector<Build>& builds, const Reply& reply) {
  std::vector<unsigned char*> destinations(builds.size());
  const std::size_t bytes = std::span(destinations).size_bytes();
  if (reply.destination != nullptr && reply.capacity >= bytes)
    std::memcpy(static_cast<void*>(destinations.data()), reply.destination, bytes);
  for (std::size_t i = 0; i < builds.size(); ++i)
    if (destinations[i] != nullptr) std::ranges::copy(saved_binary(builds[i]), destinations[i]);
  return reply.list(destinations);
}

cl_int get_program_info(Program& program, cl_program_info name, Reply reply) {
  std::vector<std::string> kernels;
  if (name == CL_PROGRAM_NUM_KERNELS || name == CL_PROGRAM_KERNEL_NAMES)
    TAIGA_CL_TRY(program.kernel_names(kernels));
  const std::vector<Build> builds = program.builds();
  switch (name) {
  case CL_PROGRAM_REFERENCE_COUNT: return reply.value<cl_uint>(program.reference_count());
  case CL_PROGRAM_CONTEXT: return reply.value<cl_context>(program.context.get());
  case CL_PROGRAM_NUM_DEVICES: return reply.value<cl_uint>(builds.size());
  case CL_PROGRAM_DEVICES:
    return give_for_each<cl_device_id>(builds, reply,
                                       [](const Build& build) { return build.device.get(); });
  case CL_PROGRAM_SOURCE: return reply.text(program.source);
  case CL_PROGRAM_BINARY_SIZES:
    return give_for_each<std::size_t>(
        builds, reply, [](const Build& build) { return saved_binary(build).size(); });
  case CL_PROGRAM_BINARIES: return give_binaries(builds, reply);
  case CL_PROGRAM_IL: return reply.nothing();
  case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
  case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: return reply.value<cl_bool>(CL_FALSE);
  case CL_PROGRAM_NUM_KERNELS: return reply.value<std::size_t>(kernels.size());
  case CL_PROGRAM_KERNEL_NAMES: return reply.text(fmt::to_string(fmt::join(kernels, ";")));
  default: return unknown_query(name);
  }
}

cl_program_binary_type binary_type(const Binary& binary) {
  if (!binary) return CL_PROGRAM_BINARY_TYPE_NONE;
  switch (binary->kind) {
  case isa::ProgramKind::object: return CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
  case isa::ProgramKind::library: return CL_PROGRAM_BINARY_TYPE_LIBRARY;
  default: return CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  }
}

cl_int get_build_info(Program& program, Device& device, cl_program_build_info name, Reply reply) {
  const std::vector<Build> builds = program.builds();
  const Build* build = build_serving(builds, device);
  if (build == nullptr) return fail(CL_INVALID_DEVICE, "the device is not the program's");
  switch (name) {
  case CL_PROGRAM_BUILD_STATUS: return reply.value<cl_build_status>(build->status);
  case CL_PROGRAM_BUILD_OPTIONS: return reply.text(build->options);
  case CL_PROGRAM_BUILD_LOG: return reply.text(build->log);
  case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE: return reply.value<std::size_t>(0);
  case CL_PROGRAM_BINARY_TYPE:
    return reply.value<cl_program_binary_type>(binary_type(build->binary));
  default: return unknown_query(name);
  }
}

} // namespace

void add_program_entries(cl_icd_dispatch& table) {
  TAIGA_ENTRY(clCreateProgramWithSource, create_from_source);
  TAIGA_ENTRY(clCreateProgramWithBinary, create_from_binary);
  TAIGA_ENTRY(clCreateProgramWithBuiltInKernels, create_from_built_ins);
  TAIGA_ENTRY(clRetainProgram, retain<Program>);
  TAIGA_ENTRY(clReleaseProgram, release<Program>);
  TAIGA_ENTRY(clBuildProgram, build_program);
  TAIGA_ENTRY(clCompileProgram, compile_program);
  TAIGA_ENTRY(clLinkProgram, link_program);
  TAIGA_ENTRY(clGetProgramInfo, get_program_info);
  TAIGA_ENTRY(clGetProgramBuildInfo, get_build_info);
}

} // namespace taiga::icd
