# share/taiga/builtins holds the library as bitcode, and share/taiga/include what every source sees.
set(share ${PROJECT_BINARY_DIR}/share/taiga)
set(clang_headers ${clang_resources}/include)
configure_file(${clang_headers}/opencl-c-base.h ${share}/include/opencl-c-base.h COPYONLY)
configure_file(${clang_headers}/opencl-c.h ${share}/include/opencl-c.h COPYONLY)
configure_file(prelude.h ${share}/include/prelude.h COPYONLY)

set(bitcode)
set(features images 3d_image_writes fp64 atomic_order_acq_rel atomic_order_seq_cst)
list(TRANSFORM features PREPEND -cl-ext=+__opencl_c_)
foreach(name conversions double_exponentials double_trigonometry fma geometry half half_turns helpers
    images integer math media opencl_c_3 transfers work_groups work_items)
  set(language -cl-std=CL1.2)
  if(name STREQUAL opencl_c_3)
    set(language -cl-std=CL3.0 ${features} -D__opencl_c_atomic_scope_device)
  endif()
  add_custom_command(OUTPUT ${name}.bc
    COMMAND ${CLANG} -cc1 -triple nvptx-unknown-unknown ${language}
      -cl-ext=+cl_khr_3d_image_writes,+cl_amd_media_ops -finclude-default-header
      -internal-isystem ${clang_headers} -O2 -ffp-contract=off -fno-builtin -Wall -Werror
      -emit-llvm-bc ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cl -o ${name}.bc
    DEPENDS ${name}.cl doubles.h group.h il.h math.h
    COMMENT "Compiling the built-in functions of ${name}.cl")
  list(APPEND bitcode ${name}.bc)
endforeach()

add_custom_command(OUTPUT ${share}/builtins/stamp
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${share}/builtins
  COMMAND ${CMAKE_COMMAND} -E make_directory ${share}/builtins
  COMMAND taiga-split-library ${share}/builtins ${libclc} ${bitcode}
  COMMAND ${CMAKE_COMMAND} -E touch ${share}/builtins/stamp
  DEPENDS taiga-split-library ${libclc} ${bitcode} prelude.h
  COMMENT "Splitting the built-in library")
add_custom_target(taiga_builtins DEPENDS ${share}/builtins/stamp)
