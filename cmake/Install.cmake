# The installed tree, its CMake and pkg-config descriptions, and the archive.
# All of it can be moved after installing.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/invalcore)

install(TARGETS invalcore EXPORT invalcore
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/invalcore TYPE INCLUDE)

if(TARGET invalcore-replay)
  install(TARGETS invalcore-replay OPTIONAL)
  if(BUILD_SHARED_LIBS)
    file(RELATIVE_PATH lib_from_bin
      ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_property(TARGET invalcore-replay APPEND PROPERTY INSTALL_RPATH
      "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${lib_from_bin}")
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL)
  # Laid out as in the checkout, with the examples and headers that it links to.
  install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
  install(DIRECTORY docs include TYPE DOC FILES_MATCHING REGEX "\\.(md|svg|h)$")
  file(GLOB examples CONFIGURE_DEPENDS examples/*.c)
  install(FILES ${examples} DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
else()
  # CMAKE_INSTALL_DOCDIR may be the parent's.
  install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/invalcore)
endif()

install(EXPORT invalcore NAMESPACE invalcore:: FILE invalcoreTargets.cmake
  DESTINATION ${config_dir})
write_basic_package_version_file(invalcoreConfigVersion.cmake
  VERSION ${invalcore_version} COMPATIBILITY AnyNewerVersion)
install(FILES cmake/invalcoreConfig.cmake
  ${PROJECT_BINARY_DIR}/invalcoreConfigVersion.cmake
  DESTINATION ${config_dir})

file(RELATIVE_PATH include_from_pc
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/invalcore.pc.in invalcore.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/invalcore.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_VERSION ${invalcore_version})
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES
    "/\\.git/" "^${PROJECT_SOURCE_DIR}/build" "^${PROJECT_BINARY_DIR}/")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
