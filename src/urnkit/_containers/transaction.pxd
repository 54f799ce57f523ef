cimport cython

cdef extern from "pythread.h":
    cpdef unsigned long get_ident "PyThread_get_thread_ident"()

cdef bint FREE_THREADED
cdef unsigned long _fork_count, _forking_thread_id
cdef object _fork_reset_lock, Lock

cdef class TransactionLock:
    cdef unsigned long _owner, _fork_count
    cdef readonly list _queue
    cdef readonly bint _is_consistent

    cpdef _init_lock(self)
    @cython.locals(thread_id=cython.ulong)
    cdef int _acquire(self) except -1
    cdef int _release(self) except -1
    cdef int _check_caller(self, unsigned long thread_id) except -1
    cdef int _wait_for_lock(self, unsigned long thread_id) except -1
    cdef int _reset_after_fork(self) except -1

cpdef void begin_transaction(TransactionLock lock) noexcept
cpdef void commit_transaction(TransactionLock lock) noexcept
cdef make_waiter()
cdef int wait_until_first(list queue, waiter) except -1
cdef TransactionLock as_transaction_lock(container)
