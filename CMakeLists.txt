cmake_minimum_required(VERSION 3.25)

# In order of preference. scripts/setup reads the same variable.
set(llvm_versions 19 22)
if(DEFINED ENV{LLVM_VERSION})
  if(NOT "$ENV{LLVM_VERSION}" IN_LIST llvm_versions)
    message(FATAL_ERROR "LLVM_VERSION is '$ENV{LLVM_VERSION}', and must be 19 or 22")
  endif()
  set(llvm_versions $ENV{LLVM_VERSION})
endif()

# The code needs Clang, which is not the default compiler on most systems.
if(NOT DEFINED ENV{CXX})
  list(TRANSFORM llvm_versions PREPEND clang- OUTPUT_VARIABLE c_compilers)
  list(TRANSFORM llvm_versions PREPEND clang++- OUTPUT_VARIABLE cxx_compilers)
  find_program(CMAKE_C_COMPILER NAMES ${c_compilers} clang cc)
  find_program(CMAKE_CXX_COMPILER NAMES ${cxx_compilers} clang++ c++)
endif()
project(Taiga VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "A Radeon HD 5870 in software")

include(CTest)
include(cmake/Dependencies.cmake)
include(cmake/Conventions.cmake)

# The compiler's process has one thread, so ThreadSanitizer would only slow its build.
taiga_sanitize_from_here(address)
add_subdirectory(frontend)
add_subdirectory(backend)
taiga_sanitize_from_here(thread)
add_subdirectory(support)
add_subdirectory(il)
add_subdirectory(isa)
add_subdirectory(compiler)
add_subdirectory(device)
add_subdirectory(tools)
add_subdirectory(runtime)
add_subdirectory(icd)
add_subdirectory(cal)
add_subdirectory(cli)
add_subdirectory(examples)
add_subdirectory(benchmarks)
add_subdirectory(conformance)
add_subdirectory(fuzz)

# It takes a moment, so it is part of every build of the command.
add_custom_target(layers ALL
  COMMAND ${CMAKE_COMMAND} -D ROOT=${PROJECT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake
  COMMENT "Checking which folders use which")
add_dependencies(taiga layers)
taiga_python_test(Build.Layers cmake/layers_test.py)
taiga_python_test(Build.Dependencies cmake/dependencies_test.py)

include(cmake/Packaging.cmake)
