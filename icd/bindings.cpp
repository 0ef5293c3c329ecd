#include "icd/bindings.h"

#include "icd/platform.h"

#include <algorithm>

namespace taiga::icd {
namespace {

tools::Object describe_argument(const il::Argument& argument, const BoundArguments& bound,
                                const LocalLayout& locals, std::size_t index) {
  using enum il::ArgumentKind;
  tools::Object object{fmt::format("argument '{}'", argument.name)};
  object.is_described = argument.kind != value && argument.kind != sampler;
  if (argument.kind == local_pointer) {
    object.space = tools::Object::Space::lds;
    object.base = locals.offsets[index];
    object.bytes = bound.local_bytes[index];
  } else if (const MemoryObject* memory = bound.memory[index].get()) {
    object.space = tools::Object::Space::device;
    object.base = memory->address();
    object.bytes = memory->size;
    object.origin = memory->describe();
    object.readable = (memory->flags & CL_MEM_WRITE_ONLY) == 0;
    object.writable = (memory->flags & CL_MEM_READ_ONLY) == 0;
    if (memory->image) std::copy_n(memory->image->size.begin(), 3, object.extent.begin());
  }
  return object;
}

tools::Object describe_variable(const il::Variable& variable) {
  if (variable.space == "private")
    return {.name = "the private variable of line " + variable.name, .bytes = variable.bytes};
  // Clang puts the function's name before a variable's.
  tools::Object object{.name = fmt::format("__{} '{}'", variable.space,
                                           variable.name.substr(variable.name.rfind('.') + 1)),
                       .bytes = variable.bytes};
  if (variable.lds_offset != il::Variable::nowhere) {
    object.space = tools::Object::Space::lds;
    object.base = variable.lds_offset;
  }
  return object;
}

} // namespace

tools::Bindings describe_launch(const KernelCode& code, const BoundArguments& bound,
                                const LocalLayout& locals, const Grid& grid) {
  tools::Bindings bindings{
      .mapped = bound.mapped, .global_offset = grid.offset, .has_probes = code.metadata.has_probes};
  for (std::size_t i = 0; i < code.metadata.arguments.size(); ++i)
    bindings.objects.push_back(describe_argument(code.metadata.arguments[i], bound, locals, i));
  for (const il::Variable& variable : code.metadata.variables)
    bindings.objects.push_back(describe_variable(variable));
  return bindings;
}

void note_written(const Box& to, const Extent& extent, const Box* from) {
  if (!card().has_tools()) return;
  const auto address_of = [memory = card().memory().at(0)](const std::byte* pointer) {
    return static_cast<device::Address>(pointer - memory);
  };
  for (std::size_t z = 0; z < extent[2]; ++z) {
    for (std::size_t y = 0; y < extent[1]; ++y) {
      tools::HostWrite write{address_of(to.row(y, z)), static_cast<std::uint32_t>(extent[0])};
      if (from != nullptr) {
        write.content = tools::HostWrite::Content::copy;
        write.from = address_of(from->row(y, z));
      }
      card().note(write);
    }
  }
}

} // namespace taiga::icd
