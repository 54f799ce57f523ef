from urnkit._core cimport bitgen

cdef Py_ssize_t _poll_interval

cpdef Py_ssize_t poll_signals(Py_ssize_t step_count) except -1 nogil
cdef int call_signal_hook() except -1 with gil
