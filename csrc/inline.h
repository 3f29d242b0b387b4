#ifndef JE_INLINE_H
#define JE_INLINE_H

/* A kernel is large enough for the compiler to give up on inlining by itself. */
#define JE_INLINE static inline __attribute__((always_inline))

#endif
