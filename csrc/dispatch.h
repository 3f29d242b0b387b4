/* Each *kernels.c file is compiled once per build and exports one table of functions.
 *
 *   header:  JE_DECLARE_KERNELS(je_foo_kernels, je_foo)
 *   kernel:  const je_foo_kernels JE_TABLE(je_foo) = {...};
 *   caller:  je_foo_for(build)->function(...)
 */
#ifndef JE_DISPATCH_H
#define JE_DISPATCH_H

/* Keep in step with KERNEL_BUILDS in setup.py and Build in jetools/runtime/simd.py. */
enum { JE_PORTABLE, JE_PORTABLE16, JE_AVX2, JE_AVX512 };

#define JE_JOIN_(name, build) name##_##build
#define JE_JOIN(name, build) JE_JOIN_(name, build)
#define JE_TABLE(name) JE_JOIN(name, JE_BUILD)

#if defined(__x86_64__)
#define JE_X86_TABLES(type, name) extern const type name##_avx2, name##_avx512;
#define JE_X86_CASES(name)                   \
    if (build == JE_AVX2) return &name##_avx2; \
    if (build == JE_AVX512) return &name##_avx512;
#else
#define JE_X86_TABLES(type, name)
#define JE_X86_CASES(name)
#endif

#define JE_DECLARE_KERNELS(type, name)                                          \
    extern const type name##_portable, name##_portable16;                       \
    JE_X86_TABLES(type, name)                                                   \
    static inline const type *name##_for(int build) {                           \
        JE_X86_CASES(name)                                                      \
        return build == JE_PORTABLE16 ? &name##_portable16 : &name##_portable; \
    }

static inline int je_cpu_runs(int build) {
#if defined(__x86_64__)
    int avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
               __builtin_cpu_supports("bmi2");
    if (build == JE_AVX2) return avx2;
    if (build == JE_AVX512)
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
#endif
    return build == JE_PORTABLE || build == JE_PORTABLE16;
}

#endif
