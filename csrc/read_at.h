/* Reads a part of a spill file, from any thread. */
#ifndef JE_READ_AT_H
#define JE_READ_AT_H

#include <errno.h>
#include <stdint.h>
#include <unistd.h>

/* Returns 0 or an errno. */
static inline int je_read_at(int descriptor, void *buffer, int64_t size, int64_t offset) {
    for (char *rest = buffer; size;) {
        int64_t got = pread(descriptor, rest, (size_t)size, offset);
        if (got > 0)
            rest += got, size -= got, offset += got;
        else if (got == 0 || errno != EINTR)
            return got ? errno : EIO;
    }
    return 0;
}

#endif
