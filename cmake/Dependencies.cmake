# Finds all that the build needs, and names everything that is missing in one message.
# CMAKE_PREFIX_PATH, or LLVM_DIR and its like, lead to what lies in unusual places.

set(missing)

macro(taiga_need variable description)
  if(NOT ${variable})
    list(APPEND missing "${description}")
  endif()
endmacro()

foreach(package CLI11 fmt nlohmann_json OpenCL Threads ZLIB)
  find_package(${package} QUIET)
  taiga_need(${package}_FOUND ${package})
endforeach()
if(BUILD_TESTING)
  find_package(GTest QUIET)
  taiga_need(GTest_FOUND "GoogleTest, or else -DBUILD_TESTING=OFF")
  # The tests import the system's modules, which a Python earlier in the PATH may not see.
  find_program(TAIGA_PYTHON python3 HINTS /usr/bin)
  taiga_need(TAIGA_PYTHON "Python 3, or else -DBUILD_TESTING=OFF")
endif()

find_library(LIBEDIT edit)
taiga_need(LIBEDIT libedit)
find_library(MIMALLOC mimalloc)
taiga_need(MIMALLOC mimalloc)
find_library(ZSTD zstd)
taiga_need(ZSTD zstd)
find_file(XXHASH_HEADER xxhash.h)
taiga_need(XXHASH_HEADER xxHash)

include(${CMAKE_CURRENT_LIST_DIR}/LlvmVersions.cmake)
set(libclc_folders lib/clc lib64/clc share/clc)

# A system may have several LLVMs but one libclc, so the versions that have theirs come first.
set(with_libclc)
foreach(version IN LISTS llvm_versions)
  find_file(libclc_${version} ${libclc_target_${version}}--.bc PATH_SUFFIXES ${libclc_folders} NO_CACHE)
  if(libclc_${version})
    list(APPEND with_libclc ${version})
  endif()
endforeach()
if(LLVM_DIR)
  find_package(LLVM CONFIG QUIET)
endif()
foreach(version IN LISTS with_libclc llvm_versions)
  if(NOT LLVM_FOUND)
    find_package(LLVM ${version}.1 CONFIG QUIET)
  endif()
endforeach()

list(GET llvm_versions 0 llvm_version)
if(LLVM_FOUND AND LLVM_VERSION_MAJOR IN_LIST llvm_versions)
  set(llvm_version ${LLVM_VERSION_MAJOR})
elseif(LLVM_FOUND)
  list(JOIN llvm_versions " or " wanted)
  message(FATAL_ERROR "${LLVM_DIR} has LLVM ${LLVM_VERSION_MAJOR}, and not ${wanted}. "
    "Change LLVM_DIR, or start from an empty build folder.")
endif()
set(clang_libraries ${clang_libraries_${llvm_version}})
set(libclc_target ${libclc_target_${llvm_version}})

taiga_need(LLVM_FOUND "LLVM ${llvm_version}, with its static libraries")
find_program(llvm_config llvm-config PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)
taiga_need(llvm_config "llvm-config of LLVM ${llvm_version}")
find_program(CLANG clang PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)
taiga_need(CLANG "Clang ${llvm_version}")
find_path(CLANG_ARCHIVES libclangSema.a PATHS ${LLVM_LIBRARY_DIRS} NO_DEFAULT_PATH)
taiga_need(CLANG_ARCHIVES "the headers and static libraries of Clang ${llvm_version}")
find_program(LLD NAMES ld.lld ld.lld-${llvm_version} HINTS ${LLVM_TOOLS_BINARY_DIR})
taiga_need(LLD LLD)
find_file(libclc ${libclc_target}--.bc HINTS ${LLVM_INSTALL_PREFIX}
  PATH_SUFFIXES ${libclc_folders} DOC "libclc for the ${libclc_target} target")
taiga_need(libclc "libclc ${llvm_version}, for the ${libclc_target} target")

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  set(compiles_with_clang TRUE)
endif()
taiga_need(compiles_with_clang "clang++ as the C++ compiler")

if(missing)
  list(JOIN missing "\n  " lines)
  message(FATAL_ERROR "The build needs these, and did not find them:\n  ${lines}\n"
    "scripts/packages.txt has the names of Debian's packages.")
endif()

execute_process(COMMAND ${CLANG} -print-resource-dir
  OUTPUT_VARIABLE clang_resources OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

# Tests and benchmarks compile for LLVM's own r600 target with these two, which must be of one version.
cmake_path(REPLACE_FILENAME libclc cypress-r600--.bc OUTPUT_VARIABLE r600_libclc)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/llvm)
file(CREATE_LINK ${CLANG} ${PROJECT_BINARY_DIR}/llvm/clang SYMBOLIC)
file(CREATE_LINK ${r600_libclc} ${PROJECT_BINARY_DIR}/llvm/cypress.bc SYMBOLIC)
