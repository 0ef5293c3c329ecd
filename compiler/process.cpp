#include "compiler/process.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

namespace taiga::compiler {
namespace {

constexpr int standard_streams = 3;

class MemoryFile {
public:
  MemoryFile() {
    // An application that closed its standard streams would have their numbers handed to us.
    const int first = memfd_create("taiga-compiler", MFD_CLOEXEC);
    if (first < 0) return;
    descriptor_ = fcntl(first, F_DUPFD_CLOEXEC, standard_streams);
    close(first);
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  int descriptor() const { return descriptor_; }

  bool fill(std::string_view bytes) const {
    return pwrite(descriptor_, bytes.data(), bytes.size(), 0) == ssize_t(bytes.size());
  }

  std::string content() const {
    std::string bytes(lseek(descriptor_, 0, SEEK_END), '\0');
    bytes.resize(std::max<ssize_t>(pread(descriptor_, bytes.data(), bytes.size(), 0), 0));
    return bytes;
  }

private:
  int descriptor_ = -1;
};

using Streams = std::array<MemoryFile, standard_streams>;

/// Returns an errno value.
int spawn(pid_t& child, std::string path, const Streams& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < standard_streams; ++stream)
    posix_spawn_file_actions_adddup2(&actions, streams[stream].descriptor(), stream);
  posix_spawn_file_actions_addclosefrom_np(&actions, standard_streams);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  char* arguments[] = {path.data(), nullptr};
  // mimalloc 3 would take a gigabyte before the helper sets its limit on memory.
  char small_arenas[] = "MIMALLOC_ARENA_RESERVE=32MiB";
  char* environment[] = {small_arenas, nullptr};
  const int error =
      posix_spawn(&child, path.c_str(), &actions, &attributes, arguments, environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

} // namespace

Result<ProcessOutput> run_process(const std::string& path, std::string_view input) {
  const auto failure = [&](int error) {
    return Error{fmt::format("cannot start {}: {}", path, std::generic_category().message(error))};
  };
  const Streams streams;
  for (const MemoryFile& stream : streams)
    if (stream.descriptor() < 0) return failure(errno);
  if (!streams[STDIN_FILENO].fill(input)) return failure(errno);
  pid_t child = 0;
  if (const int error = spawn(child, path, streams)) return failure(error);

  // If the application ignores SIGCHLD or reaps children itself, this fails with ECHILD, but only
  // once the child has ended. So success is judged by the output, never by the status.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return ProcessOutput{streams[STDOUT_FILENO].content(), streams[STDERR_FILENO].content(),
                       WIFSIGNALED(status) ? WTERMSIG(status) : 0};
}

} // namespace taiga::compiler
