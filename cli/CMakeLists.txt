find_package(CLI11 REQUIRED)

add_executable(taiga
  compile.cpp disasm.cpp doctor.cpp listing.cpp main.cpp reference.cpp register.cpp run.cpp)
target_link_libraries(taiga PRIVATE taiga_compiler taiga_isa CLI11::CLI11)
target_compile_definitions(taiga PRIVATE
  CL_TARGET_OPENCL_VERSION=110 TAIGA_VERSION="${PROJECT_VERSION}")
# Optimising the option parser would take longer than building the rest of the command.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
add_dependencies(taiga taiga_icd)

taiga_python_test(Command.AsUsersTypeIt cli_test.py)
