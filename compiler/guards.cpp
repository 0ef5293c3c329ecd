#include "compiler/guards.h"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <fmt/core.h>
#include <mimalloc.h>
#include <new>
#include <sys/resource.h>
#include <unistd.h>

namespace taiga::compiler {
namespace {

/// Clang recurses on nested expressions and statements.
constexpr rlim_t stack_bytes = 64 << 20;

/// A sanitizer has its own allocator, and its shadow memory would count against any limit.
constexpr bool is_sanitized = __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);

// Prepared in advance, since a signal handler must not allocate.
std::string out_of_time, out_of_memory;
std::uintptr_t stack_top = 0, stack_limit = 0;

[[noreturn]] void stop(std::string_view message) {
  _exit(write(STDERR_FILENO, message.data(), message.size()) < 0 ? 2 : 1);
}

void on_signal(int signal, siginfo_t* info, void* /*context*/) {
  if (signal == SIGALRM) stop(out_of_time);
  const std::uintptr_t depth = stack_top - reinterpret_cast<std::uintptr_t>(info->si_addr);
  if (signal == SIGSEGV && depth < stack_limit + (1 << 20))
    stop("error: the source nests too deeply for the compiler's stack\n");
  stop("error: the compiler crashed. This is a fault in Taiga; please report it with the source\n");
}

/// Sets the soft limit as near to the value as the hard limit lets it, and returns it.
rlim_t set_limit(int resource, rlim_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(value, limit.rlim_max);
  setrlimit(resource, &limit);
  return limit.rlim_cur;
}

[[maybe_unused]] void limit_memory(std::uint64_t mib) {
  // mimalloc's operator new aborts without calling the handler.
  mi_register_error(
      [](int error, void* /*context*/) {
        if (error == ENOMEM) stop(out_of_memory);
      },
      nullptr);
  if (mib != 0) set_limit(RLIMIT_DATA, std::min<rlim_t>(mib, UINT_MAX) << 20);
}

} // namespace

void run_guarded(const Settings& settings, const std::function<void()>& work) {
  out_of_time = fmt::format("error: the build took more than {} s (TAIGA_MAX_COMPILE_SECONDS)\n",
                            settings.max_compile_seconds);
  out_of_memory = fmt::format("error: the compiler ran out of memory; it may use {} MiB "
                              "(TAIGA_MAX_COMPILE_MIB), or less under a limit of the system's\n",
                              settings.max_compile_mib);
  stack_top = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  stack_limit = set_limit(RLIMIT_STACK, stack_bytes);

  static char handler_stack[1 << 16];
  const stack_t alternate{.ss_sp = handler_stack, .ss_size = sizeof handler_stack};
  sigaltstack(&alternate, nullptr);
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int signal : {SIGALRM, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP})
    sigaction(signal, &action, nullptr);

  std::set_new_handler([] { stop(out_of_memory); });
  if constexpr (!is_sanitized) limit_memory(settings.max_compile_mib);
  alarm(std::min<std::uint64_t>(settings.max_compile_seconds, INT_MAX));
  work();
}

} // namespace taiga::compiler

#if __has_feature(address_sanitizer)
/// LLVM's headers poison memory that its libraries, built without the sanitizer, go on to use.
extern "C" const char* __asan_default_options() { return "allow_user_poisoning=0"; }
#endif
