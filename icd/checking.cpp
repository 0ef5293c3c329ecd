#include "icd/checking.h"

#include "icd/platform.h"

namespace taiga::icd {
namespace {

using device::check::Session;
using Checked = device::check::Object;

Checked describe_argument(const il::Argument& argument, const BoundArguments& bound,
                          std::size_t index) {
  using enum il::ArgumentKind;
  Checked object{fmt::format("argument '{}'", argument.name)};
  object.is_described = argument.kind != value && argument.kind != sampler;
  if (argument.kind == local_pointer) {
    object.space = Checked::Space::lds;
    object.base = bound.cb1[argument.offset / 4];
    object.bytes = bound.local_bytes[index];
  } else if (const MemoryObject* memory = bound.memory[index].get()) {
    object.space = Checked::Space::device;
    object.base = memory->address();
    object.bytes = memory->size;
    object.readable = (memory->flags & CL_MEM_WRITE_ONLY) == 0;
    object.writable = (memory->flags & CL_MEM_READ_ONLY) == 0;
    if (memory->image) std::copy_n(memory->image->size.begin(), 3, object.extent.begin());
  }
  return object;
}

Checked describe_variable(const il::Variable& variable) {
  if (variable.space == "private")
    return {.name = "the private variable of line " + variable.name, .bytes = variable.bytes};
  // Clang puts the function's name before a variable's.
  Checked object{.name = fmt::format("__{} '{}'", variable.space,
                                     variable.name.substr(variable.name.rfind('.') + 1)),
                 .bytes = variable.bytes};
  if (variable.lds_offset != il::Variable::nowhere) {
    object.space = Checked::Space::lds;
    object.base = variable.lds_offset;
  }
  return object;
}

} // namespace

device::check::Subject describe_launch(const KernelCode& code, const BoundArguments& bound,
                                       const Grid& grid) {
  device::check::Subject subject{.kernel = code.program->kernels[code.index],
                                 .sources = code.program->sources,
                                 .il = code.program->il,
                                 .has_probes = code.metadata.has_probes,
                                 .mapped = bound.mapped,
                                 .global_offset = grid.offset};
  for (std::size_t i = 0; i < code.metadata.arguments.size(); ++i)
    subject.objects.push_back(describe_argument(code.metadata.arguments[i], bound, i));
  for (const il::Variable& variable : code.metadata.variables)
    subject.objects.push_back(describe_variable(variable));
  subject.add_internal("the constant data", code.constant_data.address(),
                       code.metadata.data.size());
  return subject;
}

void note_written(const Box& to, const Extent& extent, const Box* from) {
  Session* session = Session::current();
  if (session == nullptr) return;
  const std::byte* memory = card().memory().at(0);
  for (std::size_t z = 0; z < extent[2]; ++z) {
    for (std::size_t y = 0; y < extent[1]; ++y) {
      if (from != nullptr)
        session->note_copy(to.row(y, z) - memory, from->row(y, z) - memory, extent[0]);
      else
        session->set_unwritten(to.row(y, z) - memory, extent[0], false);
    }
  }
}

void set_unwritten(device::Address first, std::uint64_t bytes, bool unwritten) {
  if (Session* session = Session::current()) session->set_unwritten(first, bytes, unwritten);
}

void report_host_mistake(device::check::Kind kind, const std::string& message) {
  if (Session* session = Session::current())
    session->report({.kind = kind, .message = message});
  else
    print_diagnostic(message);
}

} // namespace taiga::icd
