# cmake --install, and the Debian package and the archive that are made of it.
# The folders are fixed, not GNUInstallDirs', because the parts find each other by relative path.

set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(OUTPUT ${generated}/taiga.1.gz ${generated}/taiga
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
  COMMAND taiga manual > ${generated}/taiga.1
  COMMAND gzip -9nf ${generated}/taiga.1
  COMMAND taiga completion > ${generated}/taiga
  DEPENDS taiga
  COMMENT "Writing the manual page and the shell completion")
add_custom_target(reference ALL DEPENDS ${generated}/taiga.1.gz ${generated}/taiga)

file(COPY examples/plugins DESTINATION ${PROJECT_BINARY_DIR}/share/taiga/examples)
file(COPY editors/vscode DESTINATION ${PROJECT_BINARY_DIR}/share/taiga/editors PATTERN test EXCLUDE)

# The archive keeps the libraries that it carries in lib/taiga. Unlike a RUNPATH, an RPATH also
# leads to the libraries that those need.
foreach(target taiga taiga-compiler taiga_icd aticalcl aticalrt taiga-card taiga-jit)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/../lib/taiga)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()

install(TARGETS taiga DESTINATION bin)
install(TARGETS taiga_icd aticalcl aticalrt taiga-card taiga-jit DESTINATION lib)
install(DIRECTORY cal/include/ DESTINATION include/taiga/cal)
install(DIRECTORY tools/plugins/include/ DESTINATION include COMPONENT Development)
install(TARGETS taiga-compiler DESTINATION libexec)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/taiga DESTINATION share)
install(FILES ${generated}/taiga.1.gz DESTINATION share/man/man1)
install(FILES ${generated}/taiga DESTINATION share/bash-completion/completions)
install(DIRECTORY examples/plugins DESTINATION share/taiga/examples COMPONENT Development)
install(DIRECTORY docs/ DESTINATION share/doc/taiga)
foreach(package libclang-${llvm_version}-dev libclc-${llvm_version} libcli11-dev libfmt-dev
    libxxhash-dev nlohmann-json3-dev opencl-c-headers)
  # Other systems keep the licences of their packages elsewhere.
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(REAL_PATH /usr/share/doc/${package}/copyright notice)
    install(FILES ${notice} DESTINATION share/doc/taiga/third-party RENAME ${package}.copyright)
  endif()
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(${generated}/TaigaConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES cmake/TaigaConfig.cmake ${generated}/TaigaConfigVersion.cmake
  DESTINATION share/cmake/Taiga COMPONENT Development)
configure_file(cmake/taiga.pc.in ${generated}/taiga.pc @ONLY)
install(FILES ${generated}/taiga.pc DESTINATION share/pkgconfig COMPONENT Development)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME taiga)
set(CPACK_PACKAGE_CONTACT "The Taiga project")
set(CPACK_PACKAGE_DESCRIPTION
  "An OpenCL platform that compiles kernels to AMD IL and Evergreen machine code,
and runs that code on a model of the card.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ocl-icd-libopencl1 | libopencl1")
set(CPACK_DEBIAN_PACKAGE_PROVIDES opencl-icd)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
  ${CMAKE_CURRENT_LIST_DIR}/debian/postinst ${CMAKE_CURRENT_LIST_DIR}/debian/prerm)
include(CPack)

set(archive_name taiga-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
configure_file(cmake/MakeArchive.cmake.in ${generated}/MakeArchive.cmake @ONLY)
add_custom_target(archive
  COMMAND ${CMAKE_COMMAND} -P ${generated}/MakeArchive.cmake
  COMMENT "Making ${archive_name}.tar.gz")
add_dependencies(archive reference example-saxpy)

taiga_python_test(Install.MovedTreeAndPackage cmake/packaging_test.py)
