# distutils: sources = csrc/vectors/regression_kernels.c
"""The solver of csrc/vectors/regression.h and the lists that it reads, without the GIL."""

from libc.stdint cimport int64_t, uint32_t, uint64_t

cdef extern from "random.h" nogil:
    uint64_t je_mix(uint64_t)

cdef extern from "vectors/regression.h" nogil:
    enum:
        JE_COLUMNS, JE_AHEAD
    ctypedef struct je_lists:
        const int64_t *starts
        const int64_t *pieces
        const uint32_t *members
    ctypedef struct je_system:
        je_lists words_of, groups_of
        const float *weights
        const float *diagonal
        const float *whole
        float *residual
        float *direction
        float *product
        float *solution
        float *sums
    ctypedef struct je_regression_kernels:
        void (*measure)(const je_system *, size_t, float *, float *) noexcept nogil
        void (*advance)(const je_system *, size_t, const float *, const float *) noexcept nogil
    const je_regression_kernels *je_regression_for(int build)

COLUMNS, AHEAD = JE_COLUMNS, JE_AHEAD


cdef je_lists as_lists(lists):
    cdef const int64_t[::1] starts = lists.starts, pieces = lists.pieces
    cdef const uint32_t[::1] members = lists.members
    return je_lists(&starts[0], &pieces[0], &members[0])


cdef class Solver:
    """`state` has the rows of the residual, direction, product, solution and sums, in that order.

    `parts` is [piece, size or curvature, column], and `factors` is [kept or length, column].
    """

    cdef je_system system
    cdef const je_regression_kernels *kernels
    cdef float[:, :, ::1] parts
    cdef const float[:, ::1] factors
    cdef object held

    def __init__(self, int build, gram, float[:, ::1] state, parts, factors):
        cdef const float[::1] weights = gram.weights, diagonal = gram.diagonal, whole = gram.whole
        cdef Py_ssize_t words = whole.shape[0]
        self.system = je_system(
            as_lists(gram.words_of), as_lists(gram.groups_of), &weights[0], &diagonal[0], &whole[0],
            &state[0, 0], &state[words, 0], &state[2 * words, 0], &state[3 * words, 0],
            &state[4 * words, 0])
        self.kernels, self.held = je_regression_for(build), (gram, state)
        self.parts, self.factors = parts, factors

    def measure(self, pieces):
        cdef Py_ssize_t piece, first = pieces.start, end = pieces.stop
        with nogil:
            for piece in range(first, end):
                self.kernels.measure(
                    &self.system, piece, &self.parts[piece, 0, 0], &self.parts[piece, 1, 0])

    def advance(self, pieces):
        cdef Py_ssize_t piece, first = pieces.start, end = pieces.stop
        with nogil:
            for piece in range(first, end):
                self.kernels.advance(&self.system, piece, &self.factors[0, 0], &self.factors[1, 0])


def fingerprint(const int64_t[::1] starts, const uint32_t[::1] members, const int64_t[::1] chosen,
                uint64_t[::1] prints):
    """Equal numbers for equal lists. The top 12 bits are the length, so that they sort by it."""
    cdef Py_ssize_t n
    cdef int64_t entry, first, end
    cdef uint64_t total
    with nogil:
        for n in range(chosen.shape[0]):
            first, end, total = starts[chosen[n]], starts[chosen[n] + 1], 0
            for entry in range(first, end):
                total += je_mix(<uint64_t>members[entry] + 1)
            prints[n] = <uint64_t>min(end - first, 4095) << 52 | total >> 12


def copy_lists(const int64_t[::1] starts, const uint32_t[::1] members, const int64_t[::1] chosen,
               uint32_t[::1] copied, int64_t[::1] uses):
    """Lays the chosen lists end to end in `copied`, and counts the `uses` of each member."""
    cdef Py_ssize_t n, size = 0
    cdef int64_t entry
    with nogil:
        for n in range(chosen.shape[0]):
            for entry in range(starts[chosen[n]], starts[chosen[n] + 1]):
                copied[size] = members[entry]
                uses[members[entry]] += 1
                size += 1


def transpose(const int64_t[::1] starts, const uint32_t[::1] members, int64_t[::1] cursors,
              uint32_t[::1] lists):
    """Writes the numbers of the lists that have each member, from that member's cursor on."""
    cdef Py_ssize_t n
    cdef int64_t entry
    with nogil:
        for n in range(starts.shape[0] - 1):
            for entry in range(starts[n], starts[n + 1]):
                lists[cursors[members[entry]]] = n
                cursors[members[entry]] += 1
