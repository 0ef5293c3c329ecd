#include "icd/memory.h"

#include "icd/entry.h"
#include "icd/hazards.h"
#include "icd/platform.h"
#include "icd/scheduler.h"

#include <algorithm>
#include <bit>

namespace taiga::icd {
namespace {

constexpr cl_mem_flags kernel_access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags host_access =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags placement =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// Objects with memory of their own that the application has released, and that still exist.
std::atomic<std::size_t> lingering_objects = 0;

Created<cl_mem> create_buffer(Context& context, cl_mem_flags flags, std::size_t size,
                              void* host_pointer) {
  TAIGA_CL_TRY(check_memory_flags(flags));
  if (size == 0 || size > platform().max_allocation())
    return fail(CL_INVALID_BUFFER_SIZE,
                "the size is {}, but must be from 1 to CL_DEVICE_MAX_MEM_ALLOC_SIZE ({})", size,
                platform().max_allocation());
  TAIGA_CL_TRY(check_host_pointer(flags, host_pointer));
  const auto buffer = make<MemoryObject>(context, CL_MEM_OBJECT_BUFFER,
                                         flags == 0 ? CL_MEM_READ_WRITE : flags, size);
  TAIGA_CL_TRY(buffer->allocate(host_pointer));
  if (host_pointer == nullptr)
    card().note({buffer->address(), std::uint32_t(size), tools::HostWrite::Content::undefined});
  return publish(buffer);
}

Created<cl_mem> create_buffer_from_list(Context& context, const cl_mem_properties* given,
                                        cl_mem_flags flags, std::size_t size, void* host_pointer) {
  std::vector<cl_properties> list;
  TAIGA_CL_TRY(read_property_list(given, {}, CL_INVALID_PROPERTY, list));
  const Created<cl_mem> buffer = create_buffer(context, flags, size, host_pointer);
  if (buffer.handle != nullptr)
    static_cast<MemoryObject*>(buffer.handle)->property_list = std::move(list);
  return buffer;
}

Created<cl_mem> create_sub_buffer(MemoryObject& parent, cl_mem_flags flags,
                                  cl_buffer_create_type type, const void* description) {
  if (parent.image || parent.parent)
    return fail(CL_INVALID_MEM_OBJECT, "the parent is an image or itself a sub-buffer");
  TAIGA_CL_TRY(inherit_flags(parent, flags));
  if (type != CL_BUFFER_CREATE_TYPE_REGION || description == nullptr)
    return fail(CL_INVALID_VALUE, "a sub-buffer needs CL_BUFFER_CREATE_TYPE_REGION and a region");
  const auto [origin, size] = *static_cast<const cl_buffer_region*>(description);
  if (size == 0) return fail(CL_INVALID_BUFFER_SIZE, "the region is empty");
  if (origin > parent.size || size > parent.size - origin)
    return fail(CL_INVALID_VALUE, "{} bytes at {} do not fit in a buffer of {}", size, origin,
                parent.size);
  if (origin % limits::base_alignment != 0)
    return fail(CL_MISALIGNED_SUB_BUFFER_OFFSET, "the origin {} is not a multiple of {}", origin,
                limits::base_alignment);
  const auto buffer = make<MemoryObject>(*parent.context, CL_MEM_OBJECT_BUFFER, flags, size);
  buffer->share(parent, origin);
  return publish(buffer);
}

cl_int get_memory_info(MemoryObject& memory, cl_mem_info name, Reply reply) {
  switch (name) {
  case CL_MEM_TYPE: return reply.value<cl_mem_object_type>(memory.type);
  case CL_MEM_FLAGS: return reply.value<cl_mem_flags>(memory.flags);
  case CL_MEM_SIZE: return reply.value<std::size_t>(memory.size);
  case CL_MEM_HOST_PTR: // 1.2 no longer tells of a pointer that was only copied from.
    return reply.value<void*>(platform().settings.cl_version == "1.1" ? memory.given_pointer
                                                                      : memory.host_memory);
  case CL_MEM_MAP_COUNT: return reply.value<cl_uint>(memory.mapping_count());
  case CL_MEM_REFERENCE_COUNT: return reply.value<cl_uint>(memory.reference_count());
  case CL_MEM_CONTEXT: return reply.value<cl_context>(memory.context.get());
  case CL_MEM_ASSOCIATED_MEMOBJECT: return reply.value<cl_mem>(memory.parent.get());
  case CL_MEM_OFFSET: return reply.value<std::size_t>(memory.offset);
  case CL_MEM_PROPERTIES: return reply.list(memory.property_list);
  case CL_MEM_USES_SVM_POINTER: return reply.value<cl_bool>(CL_FALSE);
  default: return unknown_query(name);
  }
}

cl_int get_pipe_info(MemoryObject& /*memory*/) {
  return fail(CL_INVALID_MEM_OBJECT, "the object is not a pipe");
}

cl_int set_destructor(MemoryObject& memory, MemoryObject::Destructor function, void* user_data) {
  if (function == nullptr) return fail(CL_INVALID_VALUE, "the callback is NULL");
  memory.add_destructor(function, user_data);
  return CL_SUCCESS;
}

} // namespace

MemoryObject::~MemoryObject() {
  for (const auto& [function, user_data] : destructors_)
    function(this, user_data);
  if (is_released_) --lingering_objects;
  if (hazards() != nullptr && !parent && own_.address() != 0) hazards()->forget(address(), size);
}

void MemoryObject::on_last_release() {
  if (!parent && !is_released_.exchange(true)) ++lingering_objects;
}

Result<runtime::Allocation> allocate_for_object(std::uint64_t bytes) {
  // The launches in the queue need room too, for private memory and printf.
  constexpr std::uint64_t for_launches = 32 << 20;
  while (lingering_objects != 0 && card().memory().largest_hole() < bytes + for_launches)
    if (!scheduler().finish_any_command()) break;
  return runtime::Allocation::create(card(), bytes);
}

void MemoryObject::upload_given_memory() {
  if (image)
    copy_box({data(), image->pitches()}, {given_pointer, image->host_pitches},
             image->in_bytes(image->size));
  else
    std::memcpy(data(), given_pointer, size);
}

void MemoryObject::prepare_for_use() {
  if (parent) return parent->prepare_for_use();
  if (host_memory == nullptr) return;
  std::call_once(first_use_, [&] {
    upload_given_memory();
    const std::lock_guard lock(mutex_);
    if (hazards() != nullptr && !image) host_snapshot_.assign(data(), data() + size);
  });
}

std::string MemoryObject::name() const {
  return fmt::format("{} {}", image ? "image" : parent ? "sub-buffer" : "buffer", number_);
}

std::string MemoryObject::describe() const {
  const std::string made = parent ? fmt::format("from offset {} of {}", offset, parent->name())
                           : (flags & CL_MEM_USE_HOST_PTR) != 0  ? "with CL_MEM_USE_HOST_PTR"
                           : (flags & CL_MEM_COPY_HOST_PTR) != 0 ? "with CL_MEM_COPY_HOST_PTR"
                                                                 : "without data";
  return fmt::format("{}, of {} bytes, which was made {}", name(), size, made);
}

void MemoryObject::note_host_is_current(const Box& host, const Extent& extent) {
  if (hazards() == nullptr || host_memory == nullptr) return;
  if (parent) return parent->note_host_is_current(host, extent);
  const std::lock_guard lock(mutex_);
  for (std::size_t row = 0; row < extent[1] * extent[2]; ++row) {
    const std::byte* first = host.row(row % extent[1], row / extent[1]);
    const std::size_t at =
        reinterpret_cast<std::uintptr_t>(first) - reinterpret_cast<std::uintptr_t>(host_memory);
    if (at < host_snapshot_.size())
      std::copy_n(first, std::min(extent[0], host_snapshot_.size() - at), &host_snapshot_[at]);
  }
}

std::vector<tools::ByteRange> MemoryObject::stale_ranges() const {
  if (parent) return parent->stale_ranges();
  std::vector<tools::ByteRange> ranges;
  const std::lock_guard lock(mutex_);
  // Applications free the memory of an object that they have released, though they should wait.
  if (host_snapshot_.empty() || !mappings_.empty() || is_released_ ||
      std::memcmp(host_memory, host_snapshot_.data(), size) == 0)
    return ranges;
  for (device::Address at = 0; at < size; ++at) {
    if (host_memory[at] == host_snapshot_[at] || host_memory[at] == data()[at]) continue;
    if (ranges.empty() || ranges.back().end != address() + at) ranges.push_back({address() + at});
    ranges.back().end = address() + at + 1;
  }
  return ranges;
}

cl_int MemoryObject::allocate(void* application_memory) {
  auto allocation = allocate_for_object(size);
  if (!allocation) return fail(CL_MEM_OBJECT_ALLOCATION_FAILURE, "{}", allocation.error().message);
  own_ = std::move(*allocation);
  given_pointer = static_cast<std::byte*>(application_memory);
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) host_memory = given_pointer;
  if ((flags & CL_MEM_COPY_HOST_PTR) != 0) upload_given_memory();
  return CL_SUCCESS;
}

void MemoryObject::share(MemoryObject& owner, std::size_t start) {
  parent = &owner;
  offset = start;
  if (owner.given_pointer != nullptr) given_pointer = owner.given_pointer + start;
  if (owner.host_memory != nullptr) host_memory = given_pointer;
}

void MemoryObject::bring_to(unsigned number, Use use, std::size_t start, std::size_t bytes) {
  if (!platform().settings.timing || platform().cards.size() == 1) return;
  if (parent) return parent->bring_to(number, use, offset + start, bytes);
  const std::lock_guard lock(mutex_);
  const std::size_t missing = residence_.use(number, use, start, bytes);
  if (missing == 0) return;
  // The way from card to card leads through the host.
  card().clock().spend_on(timing::Transfer::download, missing);
  card().clock().spend_on(timing::Transfer::upload, missing);
}

void MemoryObject::add_destructor(Destructor function, void* user_data) {
  const std::lock_guard lock(mutex_);
  destructors_.emplace(destructors_.begin(), function, user_data); // The newest runs first.
}

void MemoryObject::list_mappings(std::vector<tools::MappedRange>& ranges) const {
  if (parent) parent->list_mappings(ranges);
  if (image) return;
  const std::lock_guard lock(mutex_);
  for (const auto& [pointer, mapping] : mappings_)
    ranges.push_back({device::Address(address() + (mapping.device.start - data())),
                      std::uint32_t(mapping.extent[0]), mapping.writes});
}

void MemoryObject::add_mapping(const Mapping& mapping) {
  const std::lock_guard lock(mutex_);
  mappings_.emplace(mapping.host.start, mapping);
}

std::optional<Mapping> MemoryObject::take_mapping(const void* pointer) {
  const std::lock_guard lock(mutex_);
  const auto oldest = mappings_.lower_bound(pointer);
  if (oldest == mappings_.end() || oldest->first != pointer) return {};
  return mappings_.extract(oldest).mapped();
}

std::size_t MemoryObject::mapping_count() const {
  const std::lock_guard lock(mutex_);
  return mappings_.size();
}

cl_int check_memory_flags(cl_mem_flags flags) {
  // It only serves queries of image formats, but the specification lists it with the others.
  const cl_mem_flags ignored = platform().is_opencl_3() ? CL_MEM_KERNEL_READ_AND_WRITE : 0;
  if (const cl_mem_flags unknown = flags & ~(kernel_access | host_access | placement | ignored))
    return fail(CL_INVALID_VALUE, "{:#x} is not a memory flag", unknown);
  if (std::popcount(flags & kernel_access) > 1 || std::popcount(flags & host_access) > 1)
    return fail(CL_INVALID_VALUE, "the flags {:#x} give two kinds of access at once", flags);
  if ((flags & CL_MEM_USE_HOST_PTR) != 0 && (flags & placement) != CL_MEM_USE_HOST_PTR)
    return fail(CL_INVALID_VALUE, "CL_MEM_USE_HOST_PTR excludes allocating and copying");
  return CL_SUCCESS;
}

cl_int check_host_pointer(cl_mem_flags flags, const void* pointer) {
  const bool is_wanted = (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0;
  if (is_wanted == (pointer != nullptr)) return CL_SUCCESS;
  return fail(CL_INVALID_HOST_PTR, "host_ptr is {} CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR",
              is_wanted ? "NULL despite" : "given without");
}

cl_int inherit_flags(const MemoryObject& parent, cl_mem_flags& flags) {
  TAIGA_CL_TRY(check_memory_flags(flags));
  if ((flags & placement) != 0)
    return fail(CL_INVALID_VALUE, "the host pointer flags come from the parent buffer");
  const cl_mem_flags kernel_limit = parent.flags & (CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY);
  const cl_mem_flags host_limit = parent.flags & host_access;
  if ((kernel_limit != 0 && (flags & kernel_access & ~kernel_limit) != 0) ||
      (host_limit != 0 && (flags & host_access & ~host_limit & ~CL_MEM_HOST_NO_ACCESS) != 0))
    return fail(CL_INVALID_VALUE, "the flags {:#x} allow more than the parent's {:#x}", flags,
                parent.flags);
  for (const cl_mem_flags group : {kernel_access, host_access, placement})
    if ((flags & group) == 0) flags |= parent.flags & group;
  return CL_SUCCESS;
}

void add_memory_entries(cl_icd_dispatch& table) {
  TAIGA_ENTRY(clCreateBuffer, create_buffer);
  TAIGA_ENTRY(clCreateBufferWithProperties, create_buffer_from_list);
  TAIGA_ENTRY(clGetPipeInfo, get_pipe_info);
  TAIGA_ENTRY(clCreateSubBuffer, create_sub_buffer);
  TAIGA_ENTRY(clRetainMemObject, retain<MemoryObject>);
  TAIGA_ENTRY(clReleaseMemObject, release<MemoryObject>);
  TAIGA_ENTRY(clGetMemObjectInfo, get_memory_info);
  TAIGA_ENTRY(clSetMemObjectDestructorCallback, set_destructor);
}

} // namespace taiga::icd
