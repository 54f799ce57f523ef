# Function multiversioning. With GCC and glibc on x86-64, a module-private function that returns
# one of these types is compiled for both the baseline instruction set and AVX2. The dynamic
# loader selects the version, and both return identical results.
cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__)
    #define CLONED __attribute__((target_clones("avx2", "default")))
    #pragma GCC diagnostic ignored "-Wattributes"  /* result variables get the attribute too */
    #else
    #define CLONED
    #endif
    """
    ctypedef void cloned_void "CLONED void"
    ctypedef Py_ssize_t cloned_ssize_t "CLONED Py_ssize_t"
