# distutils: sources = csrc/ste/kernels.c
"""The Hogwild workers and the fold-in, over the kernels of csrc/ste/ste.h."""

import numpy as np

from libc.stdint cimport int64_t, uint16_t, uint32_t, uint64_t, uintptr_t
from libc.stdlib cimport free, malloc


cdef extern from "random.h" nogil:
    uint64_t je_random_stream(uint64_t seed, uint64_t stream)


cdef extern from "ste/ste.h" nogil:
    ctypedef struct je_offset_group:
        pass
    ctypedef struct je_alias_cell:
        pass
    ctypedef struct je_ste_side:
        float *shared
        float *offsets
    ctypedef struct je_ste_prior:
        je_ste_side means
        float stiffness
    ctypedef struct je_ste_model:
        je_ste_side input, output, hot_output
        uint32_t hot_words
        je_ste_prior input_prior, output_prior
        const float *pulls
        const je_offset_group *index
        const float *keep
        const je_alias_cell *noise
        size_t stride
        uint32_t words, groups_per_word, window, negatives, inner_iterations
        int dynamic_window, shared_negatives
        float negative_weight, same_topic, shared_step, shrinkage, longest_move
        float evidence_weight
    ctypedef struct je_document:
        const uint32_t *ids
        size_t length
    ctypedef struct je_mixture:
        uint32_t count
        uint16_t *topics
        float *shares
    ctypedef struct je_ste_loss:
        double sum, pairs
    ctypedef struct je_ste_kernels:
        size_t (*scratch_bytes)(const je_ste_model *, uint32_t, size_t) noexcept nogil
        size_t (*fit_bytes)(const je_ste_model *, uint32_t, uint32_t) noexcept nogil
        void (*train)(const je_ste_model *, je_document, je_mixture, float, uint64_t,
                      je_ste_loss *, void *) noexcept nogil
        void (*fit)(const je_ste_model *, je_document, je_mixture, uint32_t, uint32_t, uint64_t,
                    void *) noexcept nogil
        void (*posteriors)(const je_ste_model *, je_document, je_mixture, size_t, size_t, uint64_t,
                           float *, void *) noexcept nogil
        void (*add_rows)(float *, const int64_t *, const float *, const int64_t *, const float *,
                         size_t, size_t) noexcept nogil
    const je_ste_kernels *je_ste_for(int build)
    int64_t je_offset_row(const je_ste_model *, uint32_t word, uint32_t topic)


cdef class Scratch:
    """A kernel call's working memory, aligned to a cache line."""

    cdef void *block
    cdef void *start

    def __cinit__(self, size_t size):
        self.block = malloc(size + 64)
        if not self.block:
            raise MemoryError
        self.start = <void *>((<uintptr_t>self.block + 63) // 64 * 64)

    def __dealloc__(self):
        free(self.block)


cdef class Documents:
    """Spans of token ids with their mixtures, in the form that the kernels take."""

    cdef const uint32_t[::1] ids
    cdef const int64_t[::1] starts, ends
    cdef uint16_t[:, ::1] topics
    cdef float[:, ::1] shares
    cdef Py_ssize_t count

    def __cinit__(self, spans, mixtures):
        self.ids, self.starts, self.ends = spans.ids, spans.starts, spans.ends
        self.topics, self.shares = mixtures.topics, mixtures.shares
        self.count = self.starts.shape[0]

    cdef je_document document(self, Py_ssize_t d) noexcept nogil:
        return je_document(&self.ids[0] + self.starts[d], self.ends[d] - self.starts[d])

    cdef je_mixture mixture(self, Py_ssize_t d) noexcept nogil:
        cdef uint32_t live = 1
        while live < self.shares.shape[1] and self.shares[d, live] > 0:
            live += 1
        return je_mixture(live, &self.topics[d, 0], &self.shares[d, 0])


cdef void *address(array):
    return <void *><uintptr_t>array.ctypes.data


cdef je_ste_side side_of(side):
    return je_ste_side(<float *>address(side.shared), <float *>address(side.offsets))


cdef class Kernel:
    """Points the C kernels at a model's arrays, and keeps those alive. Threads may share one."""

    cdef je_ste_model model
    cdef const je_ste_kernels *kernels
    cdef object arrays

    def __init__(self, int build, vectors, sampling, settings, prior=None):
        self.kernels = je_ste_for(build)
        self.arrays = (vectors, sampling, prior)
        self.model.input, self.model.output = side_of(vectors.input), side_of(vectors.output)
        if prior is not None:
            self.model.pulls = <float *>address(prior.pulls)
            self.model.input_prior = je_ste_prior(side_of(prior.means.input), prior.stiffness[0])
            self.model.output_prior = je_ste_prior(side_of(prior.means.output), prior.stiffness[1])
        if len(vectors.input.offsets):
            self.model.index = <je_offset_group *>address(vectors.index.groups)
            self.model.groups_per_word = vectors.index.groups.shape[1]
        self.model.words, self.model.stride = vectors.input.shared.shape
        self.model.keep = <float *>address(sampling.keep)
        self.model.noise = <je_alias_cell *>address(sampling.noise)
        self.model.window = settings.window
        self.model.dynamic_window = settings.dynamic_window
        self.model.negatives = settings.negative
        self.model.shared_negatives = settings.shared_negatives
        self.model.negative_weight = settings.negative_weight
        self.model.inner_iterations = settings.inner_iterations
        self.model.same_topic = settings.same_topic_chance
        # A shared row and an offset take half of a step each, so their sum moves by one step.
        self.model.shared_step = 0.5 if settings.tied else 0
        self.model.longest_move = settings.longest_move
        self.model.evidence_weight = settings.evidence_weight
        self.model.shrinkage = settings.shrinkage if settings.tied else 0

    def train(
        self, spans, mixtures, const int64_t[::1] streams, uint64_t seed, float rate, private=None
    ):
        cdef je_ste_model model = self.model
        if private is not None:
            model.hot_output, model.hot_words = side_of(private), len(private.shared)
        cdef Documents documents = Documents(spans, mixtures)
        cdef size_t longest = spans.lengths.max(initial=0)
        cdef Scratch scratch = Scratch(
            self.kernels.scratch_bytes(&self.model, documents.shares.shape[1], 4 * longest)
        )
        cdef je_ste_loss loss
        cdef double[:, ::1] losses
        cdef Py_ssize_t d
        losses = result = np.empty((documents.count, 2))
        with nogil:
            for d in range(documents.count):
                loss = je_ste_loss(0, 0)
                self.kernels.train(
                    &model, documents.document(d), documents.mixture(d), rate,
                    je_random_stream(seed, streams[d]), &loss, scratch.start,
                )
                losses[d, 0], losses[d, 1] = loss.sum, loss.pairs
        return result

    def fit(self, spans, mixtures, const int64_t[::1] windows, uint32_t iterations, uint64_t seed):
        cdef Documents documents = Documents(spans, mixtures)
        cdef uint32_t width = documents.shares.shape[1]
        cdef size_t cache = self.kernels.fit_bytes(&self.model, width, windows.base.max(initial=0))
        cdef Scratch scratch = Scratch(self.kernels.scratch_bytes(&self.model, width, cache))
        cdef Py_ssize_t d
        with nogil:
            for d in range(documents.count):
                self.kernels.fit(
                    &self.model, documents.document(d), documents.mixture(d), windows[d],
                    iterations, je_random_stream(seed, 0), scratch.start,
                )

    def posteriors(
        self, spans, mixtures, const int64_t[::1] firsts, const int64_t[::1] lasts, uint64_t seed,
        float[:, ::1] rows,
    ):
        cdef Documents documents = Documents(spans, mixtures)
        cdef Py_ssize_t width = documents.shares.shape[1], d, t, z, done = 0
        cdef Scratch scratch = Scratch(self.kernels.scratch_bytes(&self.model, width, 0))
        cdef je_mixture mixture
        cdef float *packed
        with nogil:
            for d in range(documents.count):
                if firsts[d] == lasts[d]:
                    continue
                mixture, packed = documents.mixture(d), &rows[done, 0]
                self.kernels.posteriors(
                    &self.model, documents.document(d), mixture, firsts[d], lasts[d], seed, packed,
                    scratch.start,
                )
                # Spread the rows out to the full width, from the end so that none is overwritten.
                for t in range(lasts[d] - firsts[d] - 1, -1, -1):
                    for z in range(width - 1, -1, -1):
                        packed[t * width + z] = packed[t * mixture.count + z] if z < mixture.count else 0
                done += lasts[d] - firsts[d]


def add_rows(
    int build, float[:, ::1] sums, const int64_t[::1] targets, const float[:, ::1] table,
    const int64_t[::1] rows, const float[::1] weights,
):
    cdef const je_ste_kernels *kernels = je_ste_for(build)
    with nogil:
        kernels.add_rows(&sums[0, 0], &targets[0], &table[0, 0], &rows[0], &weights[0],
                         rows.shape[0], table.shape[1])


def find_offset_rows(groups, const int64_t[::1] words, const int64_t[::1] topics, int64_t[::1] rows):
    cdef je_ste_model model
    cdef Py_ssize_t i
    model.index, model.groups_per_word = <je_offset_group *>address(groups), groups.shape[1]
    with nogil:
        for i in range(words.shape[0]):
            rows[i] = je_offset_row(&model, words[i], topics[i])
