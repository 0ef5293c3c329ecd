#include "icd/kernel.h"

#include "icd/entry.h"
#include "icd/image.h"
#include "icd/platform.h"
#include "icd/sampler.h"

#include <algorithm>

namespace taiga::icd {
namespace {

using enum il::ArgumentKind;

bool is_image(const il::Argument& argument) {
  return argument.kind == read_image || argument.kind == write_image;
}

bool may_be_null(const il::Argument& argument) {
  return argument.kind == global_pointer || argument.kind == constant_pointer;
}

template <class Handle> Handle read_handle(const void* given) {
  Handle handle = nullptr;
  if (given != nullptr) std::memcpy(static_cast<void*>(&handle), given, sizeof(void*));
  return handle;
}

void write_memory_argument(const MemoryObject& memory, std::uint32_t* slot) {
  if (!memory.image) {
    slot[0] = memory.address();
    return;
  }
  const Image& image = *memory.image;
  std::copy_n(image.size.begin(), 3, slot);
  if (memory.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) std::swap(slot[1], slot[2]);
  slot[3] = image.format.name.image_channel_data_type;
  slot[4] = image.format.name.image_channel_order;
}

cl_int make_kernel(Program& program, std::string_view name, Ref<Kernel>& kernel) {
  std::vector<DeviceCode> codes;
  TAIGA_CL_TRY(program.attach_kernel(name, codes));
  kernel = make<Kernel>(program, std::move(codes));
  return CL_SUCCESS;
}

Created<cl_kernel> create_kernel(Program& program, const char* name) {
  if (name == nullptr) return fail(CL_INVALID_VALUE, "the kernel's name is NULL");
  Ref<Kernel> kernel;
  TAIGA_CL_TRY(make_kernel(program, name, kernel));
  return publish(kernel);
}

cl_int create_all_kernels(Program& program, cl_uint capacity, cl_kernel* handles, cl_uint* count) {
  std::vector<std::string> names;
  TAIGA_CL_TRY(program.kernel_names(names));
  if (handles != nullptr) {
    if (capacity < names.size())
      return fail(CL_INVALID_VALUE, "the program has {} kernels but there is room for {}",
                  names.size(), capacity);
    std::vector<Ref<Kernel>> kernels;
    for (const std::string& name : names)
      TAIGA_CL_TRY(make_kernel(program, name, kernels.emplace_back()));
    for (const Ref<Kernel>& kernel : kernels)
      *handles++ = publish(kernel);
  }
  if (count != nullptr) *count = names.size();
  return CL_SUCCESS;
}

Created<cl_kernel> clone_kernel(Kernel& kernel) { return publish(kernel.clone()); }

cl_int set_argument(Kernel& kernel, cl_uint index, std::size_t size, const void* given) {
  return kernel.set_argument(index, size, given);
}

cl_int check_index(const KernelCode& code, cl_uint index) {
  if (index < code.metadata.arguments.size()) return CL_SUCCESS;
  return fail(CL_INVALID_ARG_INDEX, "kernel '{}' has {} arguments, so none has index {}", code.name,
              code.metadata.arguments.size(), index);
}

cl_int get_kernel_info(Kernel& kernel, cl_kernel_info name, Reply reply) {
  const il::Metadata& metadata = kernel.code->metadata;
  switch (name) {
  case CL_KERNEL_FUNCTION_NAME: return reply.text(kernel.code->name);
  case CL_KERNEL_NUM_ARGS: return reply.value<cl_uint>(metadata.arguments.size());
  case CL_KERNEL_REFERENCE_COUNT: return reply.value<cl_uint>(kernel.reference_count());
  case CL_KERNEL_CONTEXT: return reply.value<cl_context>(kernel.program->context.get());
  case CL_KERNEL_PROGRAM: return reply.value<cl_program>(kernel.program.get());
  case CL_KERNEL_ATTRIBUTES: return reply.text(metadata.attributes);
  default: return unknown_query(name);
  }
}

cl_int get_group_info(Kernel& kernel, cl_device_id device, cl_kernel_work_group_info name,
                      Reply reply) {
  if (device != nullptr) TAIGA_CL_TRY(check_handle(device, Device::kind));
  const auto code =
      device != nullptr ? kernel.code_for(static_cast<Device&>(*device)) : kernel.code;
  if (!code) return fail(CL_INVALID_DEVICE, "the kernel was not built for the device");
  const auto& required = code->metadata.required_group_size;
  switch (name) {
  case CL_KERNEL_WORK_GROUP_SIZE: return reply.value<std::size_t>(code->largest_group());
  case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
    return reply.value<Extent>({required[0], required[1], required[2]});
  case CL_KERNEL_LOCAL_MEM_SIZE: return reply.value<cl_ulong>(kernel.local_bytes(*code));
  case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
    return reply.value<std::size_t>(platform().chip.wavefront_size);
  case CL_KERNEL_PRIVATE_MEM_SIZE: return reply.value<cl_ulong>(code->private_bytes);
  default: return unknown_query(name);
  }
}

cl_kernel_arg_address_qualifier address_qualifier(il::ArgumentKind kind) {
  switch (kind) {
  case constant_pointer: return CL_KERNEL_ARG_ADDRESS_CONSTANT;
  case local_pointer: return CL_KERNEL_ARG_ADDRESS_LOCAL;
  case value:
  case sampler: return CL_KERNEL_ARG_ADDRESS_PRIVATE;
  default: return CL_KERNEL_ARG_ADDRESS_GLOBAL;
  }
}

cl_int get_argument_info(Kernel& kernel, cl_uint index, cl_kernel_arg_info name, Reply reply) {
  TAIGA_CL_TRY(check_index(*kernel.code, index));
  if (name < CL_KERNEL_ARG_ADDRESS_QUALIFIER || name > CL_KERNEL_ARG_NAME)
    return unknown_query(name);
  if (!kernel.program->shows_argument_info())
    return fail(CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
                "the program was built without -cl-kernel-arg-info");
  const il::Argument& argument = kernel.code->metadata.arguments[index];
  switch (name) {
  case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
    return reply.value<cl_uint>(address_qualifier(argument.kind));
  case CL_KERNEL_ARG_ACCESS_QUALIFIER:
    if (!is_image(argument)) return reply.value<cl_uint>(CL_KERNEL_ARG_ACCESS_NONE);
    return reply.value<cl_uint>(argument.kind == read_image ? CL_KERNEL_ARG_ACCESS_READ_ONLY
                                                            : CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
  case CL_KERNEL_ARG_TYPE_NAME: return reply.text(argument.type_name);
  case CL_KERNEL_ARG_TYPE_QUALIFIER:
    return reply.value<cl_kernel_arg_type_qualifier>(
        (argument.is_const ? CL_KERNEL_ARG_TYPE_CONST : 0) |
        (argument.is_restrict ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
        (argument.is_volatile ? CL_KERNEL_ARG_TYPE_VOLATILE : 0));
  default: return reply.text(argument.name);
  }
}

} // namespace

Kernel::Kernel(Program& program, std::vector<DeviceCode> loaded)
    : Object(kind), program(&program), codes(std::move(loaded)), code(codes.front().code),
      settings_(code->metadata.arguments.size()), local_bytes_(settings_.size()),
      cb1_(code->argument_dwords) {}

Ref<Kernel> Kernel::clone() const {
  program->attach_kernel_again();
  Ref<Kernel> copy = make<Kernel>(*program, codes);
  const std::lock_guard lock(mutex_);
  copy->settings_ = settings_;
  copy->local_bytes_ = local_bytes_;
  copy->cb1_ = cb1_;
  return copy;
}

std::string Kernel::describe(cl_uint index) const {
  const il::Argument& argument = code->metadata.arguments[index];
  return fmt::format("argument {} ({} {}) of kernel '{}'", index, argument.type_name, argument.name,
                     code->name);
}

cl_int Kernel::check_size(cl_uint index, std::size_t size, std::size_t expected) const {
  if (size == expected) return CL_SUCCESS;
  return fail(CL_INVALID_ARG_SIZE, "{} takes {} bytes, not {}", describe(index), expected, size);
}

cl_int Kernel::check_memory(cl_uint index, cl_mem handle) const {
  const il::Argument& argument = code->metadata.arguments[index];
  if (handle == nullptr && may_be_null(argument)) return CL_SUCCESS;
  const MemoryObject* memory = find<MemoryObject>(handle);
  if (memory == nullptr)
    return fail(CL_INVALID_MEM_OBJECT, "{} is not a live memory object", describe(index));
  if (memory->type != (is_image(argument) ? image_type(argument.image).name : CL_MEM_OBJECT_BUFFER))
    return fail(CL_INVALID_MEM_OBJECT, "{} is given {}", describe(index),
                memory->image ? find_image_type(memory->type)->in_source : "a buffer");
  if (argument.kind == counter && memory->size < sizeof(cl_uint))
    return fail(CL_INVALID_ARG_VALUE, "{} is given a buffer of under 4 bytes", describe(index));
  const bool reads = argument.kind == read_image;
  if (is_image(argument) && (memory->flags & (reads ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY)) != 0)
    return fail(CL_INVALID_ARG_VALUE, "{} is given an image that kernels may not {}",
                describe(index), reads ? "read" : "write");
  return CL_SUCCESS;
}

cl_int Kernel::set_argument(cl_uint index, std::size_t size, const void* given) {
  TAIGA_CL_TRY(check_index(*code, index));
  const il::Argument& argument = code->metadata.arguments[index];
  if (argument.kind == sampler && given == nullptr && platform().is_opencl_3())
    return fail(CL_INVALID_SAMPLER, "the value of {} must not be NULL", describe(index));
  if (!may_be_null(argument) && (given == nullptr) != (argument.kind == local_pointer))
    return fail(CL_INVALID_ARG_VALUE, "the value of {} must {}be NULL", describe(index),
                given == nullptr ? "not " : "");

  const std::lock_guard lock(mutex_);
  std::uint32_t* slot = cb1_.data() + argument.offset / 4;
  if (argument.kind == value) {
    TAIGA_CL_TRY(check_size(index, size, argument.value_bytes()));
    std::copy_n(static_cast<const std::byte*>(given), size, reinterpret_cast<std::byte*>(slot));
  } else if (argument.kind == local_pointer) {
    if (size == 0) return fail(CL_INVALID_ARG_SIZE, "{} is given no bytes", describe(index));
    local_bytes_[index] = std::min<std::size_t>(size, UINT32_MAX);
  } else if (argument.kind == sampler) {
    TAIGA_CL_TRY(check_size(index, size, sizeof(cl_sampler)));
    const Sampler* object = find<Sampler>(read_handle<cl_sampler>(given));
    if (object == nullptr)
      return fail(CL_INVALID_SAMPLER, "{} is not a live sampler", describe(index));
    *slot = object->bits();
  } else {
    TAIGA_CL_TRY(check_size(index, size, sizeof(cl_mem)));
    TAIGA_CL_TRY(check_memory(index, read_handle<cl_mem>(given)));
    settings_[index].memory = read_handle<cl_mem>(given);
  }
  settings_[index].is_set = true;
  return CL_SUCCESS;
}

std::uint64_t Kernel::local_bytes(const KernelCode& built) const {
  const std::lock_guard lock(mutex_);
  return built.lay_out_locals(local_bytes_, 1).end;
}

std::shared_ptr<const KernelCode> Kernel::code_for(const Device& device) const {
  const DeviceCode* entry = entry_for(codes, device);
  return entry != nullptr ? entry->code : nullptr;
}

cl_int Kernel::bind(const KernelCode& built, BoundArguments& bound) const {
  const std::lock_guard lock(mutex_);
  bound.cb1 = cb1_;
  bound.local_bytes = local_bytes_;
  bound.memory.resize(settings_.size());
  for (cl_uint i = 0; i < settings_.size(); ++i) {
    if (!settings_[i].is_set) return fail(CL_INVALID_KERNEL_ARGS, "{} is not set", describe(i));
    if (settings_[i].memory == nullptr) continue;
    if (check_memory(i, settings_[i].memory) != CL_SUCCESS) return CL_INVALID_KERNEL_ARGS;
    bound.memory[i] = static_cast<MemoryObject*>(settings_[i].memory);
    bound.memory[i]->prepare_for_use();
    if (card().settings().check && bound.memory[i]->context.get() != program->context.get())
      card().report(tools::HostMistake::foreign_object,
                    fmt::format("{} is a memory object of another context", describe(i)),
                    bound.memory[i]->describe());
    if (card().has_tools()) bound.memory[i]->list_mappings(bound.mapped);
    write_memory_argument(*bound.memory[i], &bound.cb1[code->metadata.arguments[i].offset / 4]);
  }

  const std::uint64_t capacity = platform().chip.lds_bytes;
  const std::uint64_t bytes = built.lay_out_locals(local_bytes_, 1).end;
  if (bytes > capacity)
    return fail(CL_OUT_OF_RESOURCES,
                "kernel '{}' needs {} bytes of local memory but CL_DEVICE_LOCAL_MEM_SIZE is {}",
                code->name, bytes, capacity);
  return CL_SUCCESS;
}

void add_kernel_entries(cl_icd_dispatch& table) {
  TAIGA_ENTRY(clCreateKernel, create_kernel);
  TAIGA_ENTRY(clCreateKernelsInProgram, create_all_kernels);
  TAIGA_ENTRY(clCloneKernel, clone_kernel);
  TAIGA_ENTRY(clRetainKernel, retain<Kernel>);
  TAIGA_ENTRY(clReleaseKernel, release<Kernel>);
  TAIGA_ENTRY(clSetKernelArg, set_argument);
  TAIGA_ENTRY(clGetKernelInfo, get_kernel_info);
  TAIGA_ENTRY(clGetKernelWorkGroupInfo, get_group_info);
  TAIGA_ENTRY(clGetKernelArgInfo, get_argument_info);
}

} // namespace taiga::icd
