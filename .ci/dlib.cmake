# dlib for the tests only: these make it compile in about half the time, and run a little slower.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG" CACHE STRING "")
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF CACHE BOOL "")
set(DLIB_NO_GUI_SUPPORT ON CACHE BOOL "")
