from urnkit._containers.deck_storage cimport DeckStorage, reverse_in_place
from urnkit._core.signal_polling cimport poll_signals
from urnkit._inputs.scalars cimport as_count

cdef object NO_CARD

cdef class DeckCore(DeckStorage):
    cdef list _reset_cards(self)
