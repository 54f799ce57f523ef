cimport cython

from urnkit._containers.base cimport Container
from urnkit._containers.transaction cimport begin_transaction, commit_transaction
from urnkit._core.signal_polling cimport poll_signals
from urnkit._inputs.items cimport as_item
from urnkit._inputs.scalars cimport as_count

cdef Py_ssize_t MIN_INCREMENTAL_RESET_SIZE, SWAP_COST

cdef class DeckStorage(Container):
    cdef list _original_cards, _gained_cards, _zero_count_cards, _cards, _swapped_indices
    cdef Py_ssize_t _remaining_count, _discard_offset, _top_count, _bottom_count, _clean_count
    cdef bint _auto_refill
    cdef object _old_layout, _undo_log

    @cython.locals(deck=DeckStorage)
    cpdef _copy_state_from(self, original)

    @cython.final
    cdef int _set_layout(
        self, list cards, Py_ssize_t remaining_count, Py_ssize_t discard_offset,
    ) except -1
    @cython.final
    @cython.locals(size=Py_ssize_t)
    cdef int _set_initial_layout(self, list cards) except -1
    @cython.final
    @cython.locals(dirty_indices=list, replaced_cards=list)
    cdef list _restore_original_cards(self)
    @cython.final
    cdef int _begin(self, undo_log) except -1
    @cython.final
    cdef int _commit(self) except -1
    @cython.final
    cdef list _get_discards(self)
    @cython.final
    cdef Py_ssize_t _get_gained_count(self) except -1
    @cython.final
    cdef int _check_drawable(self, k) except -1
    @cython.final
    cdef int _refill_from_discards(self) except -1
    @cython.final
    @cython.locals(
        step_count=Py_ssize_t, first_index=Py_ssize_t, last_index=Py_ssize_t,
        should_log_swaps=bint, index=Py_ssize_t, random_index=Py_ssize_t, bottom_count=Py_ssize_t,
    )
    cdef int _order_top_cards(self, Py_ssize_t card_count) except -1
    @cython.final
    @cython.locals(card_count=Py_ssize_t)
    cdef list _peek_top_cards(self, k)
    @cython.final
    @cython.locals(
        card_count=Py_ssize_t, top_offset=Py_ssize_t, sampled_offset=Py_ssize_t,
        from_bottom=Py_ssize_t, from_unordered=Py_ssize_t, from_top=Py_ssize_t, start=Py_ssize_t,
    )
    cdef list _draw_from_bottom(self, k)
    @cython.final
    @cython.locals(cards=list)
    cdef bint _is_known_card(self, card) except -1
    @cython.final
    @cython.locals(index=Py_ssize_t)
    cdef bint _is_hand(self, value, int max_depth) except -1
    @cython.final
    @cython.locals(remaining_count=Py_ssize_t, top_count=Py_ssize_t, bottom_count=Py_ssize_t)
    cdef int _finish_draw(self, Py_ssize_t ordered_count, Py_ssize_t drawn_count) except -1
    @cython.final
    cdef _as_card(self, value)
    @cython.final
    cdef list _as_card_list(self, tuple values)
    @cython.final
    cdef Py_ssize_t _find_card(
        self, card, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t step,
    ) except -2
    @cython.final
    @cython.locals(
        remaining_count=Py_ssize_t, discard_offset=Py_ssize_t, top_count=Py_ssize_t,
        bottom_count=Py_ssize_t,
    )
    cdef int _move_card(
        self, card, Py_ssize_t old_index, Py_ssize_t new_index,
        (Py_ssize_t, Py_ssize_t, Py_ssize_t, Py_ssize_t) boundaries,
    ) except -1
    @cython.final
    @cython.locals(
        remaining_count=Py_ssize_t, index=Py_ssize_t, top_count=Py_ssize_t, bottom_count=Py_ssize_t,
    )
    cdef int _remove_card(self, card, Py_ssize_t removed_count) except -1
    @cython.final
    @cython.locals(step_count=Py_ssize_t, removed_count=Py_ssize_t)
    cdef int _remove_cards(self, list cards) except -1
    @cython.final
    @cython.locals(
        scan_offset=Py_ssize_t, step_count=Py_ssize_t, index=Py_ssize_t, discard_offset=Py_ssize_t,
        skipped_cards=list,
    )
    cdef int _discard_cards(self, list cards) except -1

cpdef list reverse_in_place(list cards)
