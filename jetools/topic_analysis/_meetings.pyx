"""Counts the passages in which a topic's top words meet, without the GIL."""

from libc.stdint cimport int32_t, int64_t, uint32_t

cdef extern from * nogil:
    int __builtin_ctz(unsigned int)


def count_meetings(passages, const int32_t[::1] first_slot, const int32_t[::1] next_slot,
                   uint32_t[::1] present, int32_t[::1] touched, int64_t[:, :, ::1] counts):
    cdef const uint32_t[::1] ids = passages.ids
    cdef const int64_t[:] starts = passages.starts, ends = passages.ends
    cdef Py_ssize_t passage, token, topics, place
    cdef int slot, topic, width = counts.shape[1]
    cdef uint32_t rows, columns
    with nogil:
        for passage in range(starts.shape[0]):
            topics = 0
            for token in range(starts[passage], ends[passage]):
                slot = first_slot[ids[token]]
                while slot >= 0:
                    topic = slot // width
                    if not present[topic]:
                        touched[topics] = topic
                        topics += 1
                    present[topic] |= 1u << (slot % width)
                    slot = next_slot[slot]
            for place in range(topics):
                topic = touched[place]
                rows = present[topic]
                while rows:
                    columns = present[topic]
                    while columns:
                        counts[topic, __builtin_ctz(rows), __builtin_ctz(columns)] += 1
                        columns &= columns - 1
                    rows &= rows - 1
                present[topic] = 0
