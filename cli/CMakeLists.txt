add_executable(taiga
  chip.cpp compare.cpp compile.cpp disasm.cpp doctor.cpp listing.cpp main.cpp reference.cpp
  register.cpp run.cpp
  exec/array.cpp exec/exec.cpp exec/npy.cpp exec/results.cpp exec/run_il.cpp
  exec/run_llvm_object.cpp exec/run_opencl.cpp exec/opencl_session.cpp exec/replay.cpp
  debug/adapter.cpp debug/debuggee.cpp debug/requests.cpp debug/terminal.cpp
  sweep/grid.cpp sweep/processes.cpp sweep/results.cpp sweep/sweep.cpp)
target_link_libraries(taiga PRIVATE taiga_assembler taiga_profiler taiga_runtime CLI11::CLI11
  ${LIBEDIT})
target_compile_definitions(taiga PRIVATE
  CL_TARGET_OPENCL_VERSION=120 TAIGA_VERSION="${PROJECT_VERSION}")
# Optimising the option parser would take longer than building the rest of the command.
set_source_files_properties(main.cpp debug/adapter.cpp debug/requests.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
add_dependencies(taiga aticalcl aticalrt taiga_icd)

taiga_python_test(Command.AsUsersTypeIt cli_test.py)
taiga_python_test(Command.Assembly assembly_test.py)
taiga_python_test(Command.Exec exec/exec_test.py)
taiga_python_test(Command.Studies study_test.py)
taiga_python_test(Command.CaptureAndReplay exec/replay_test.py)
taiga_python_test(Command.DebuggerFrontEnds debug/front_ends_test.py)
