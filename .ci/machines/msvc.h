// Stands in for MSVC's C library, for clang in its MSVC mode. mingw-w64's headers describe the same
// library, but only to gcc. So they are read first, as gcc, and then all that MSVC lacks is taken
// away.
#pragma clang system_header

#define __GNUC__ 12
#define __GNUC_MINOR__ 0
#define __MINGW32__ 1
#define __MINGW64__ 1
#define WIN32_LEAN_AND_MEAN
#pragma push_macro("_MSC_VER")
#undef _MSC_VER

#include <assert.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <io.h>
#include <limits.h>
#include <malloc.h>
#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#pragma pop_macro("_MSC_VER")
#undef __GNUC__
#undef __GNUC_MINOR__
#undef __MINGW32__
#undef __MINGW64__
#pragma GCC poison max_align_t ssize_t

#ifdef DENY_CLANG
#undef __clang__
#endif
