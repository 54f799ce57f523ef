from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

cdef extern from "Python.h" nogil:
    ctypedef struct PyThreadState
    PyThreadState *PyThreadState_GetUnchecked()

# The first two fields of NumPy's bitgen_t.
ctypedef struct BitGen:
    void *state
    uint64_t (*next_uint64)(void *state) noexcept nogil

cdef inline BitGen *get_bitgen(bit_generator) except NULL:
    return <BitGen *>PyCapsule_GetPointer(bit_generator.capsule, "BitGenerator")

cdef inline uint64_t next_uint64(BitGen *handle) noexcept nogil:
    return handle.next_uint64(handle.state)

cdef inline uint64_t wrap_uint64(uint64_t value) noexcept nogil:
    return value

cdef inline uint64_t reinterpret_as_word(double value) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, &value, 8)
    return word

cdef inline double reinterpret_as_float(uint64_t word) noexcept nogil:
    cdef double value
    memcpy(&value, &word, 8)
    return value

cdef inline bint holds_gil() noexcept nogil:
    return PyThreadState_GetUnchecked() != NULL
