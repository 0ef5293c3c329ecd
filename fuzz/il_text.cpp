#include "backend/compile.h"

#include <cstdlib>

/// Any text is either refused for a reason of its own or compiled to legal machine code.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace taiga;
  const auto program = backend::compile_text({data, size}, "fuzz.il", isa::known_chips()[0]);
  // Other messages may quote the input.
  if (program || !program.error().message.starts_with("fuzz.il:1:1: error: kernel '")) return 0;
  for (const char* own_fault : {"breaks a rule", "cannot be encoded", "does not fit"})
    if (program.error().message.find(own_fault) != std::string::npos) std::abort();
  return 0;
}
