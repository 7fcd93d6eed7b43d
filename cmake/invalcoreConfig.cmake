include("${CMAKE_CURRENT_LIST_DIR}/invalcoreTargets.cmake")
