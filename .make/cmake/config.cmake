# find_package(@NAME@) gives the target striate::striate. It brings the Lua that Striate was built
# with, unless the project sets STRIATE_OWN_LUA first.
if(TARGET striate::striate)
  return()
endif()

# Paths start from this file, so that the prefix may be moved.
get_filename_component(_striate_libdir "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_striate_libdir "${_striate_libdir}/../.." ABSOLUTE)
file(RELATIVE_PATH _striate_includedir "/@LIBDIR@" "/@INCLUDEDIR@")
get_filename_component(_striate_includedir "${_striate_libdir}/${_striate_includedir}" ABSOLUTE)

add_library(striate::striate SHARED IMPORTED)
set_target_properties(striate::striate PROPERTIES
  IMPORTED_LOCATION "${_striate_libdir}/@SONAME@"
  IMPORTED_SONAME "@SONAME@"
  INTERFACE_INCLUDE_DIRECTORIES "${_striate_includedir}")

if(NOT STRIATE_OWN_LUA)
  separate_arguments(_striate_lua_cflags UNIX_COMMAND "@LUA_CFLAGS@")
  separate_arguments(_striate_lua_libs UNIX_COMMAND "@LUA_LIBS@")
  set_target_properties(striate::striate PROPERTIES
    INTERFACE_COMPILE_OPTIONS "${_striate_lua_cflags}"
    INTERFACE_LINK_LIBRARIES "${_striate_lua_libs}")
endif()
