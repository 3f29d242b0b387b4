/* Preloaded into Python, this sums the CPU time that its threads spend without the GIL. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <time.h>

/* It changes only while the GIL is held, so it needs no lock. */
double seconds_without_gil;
static _Thread_local double released_at;

static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void *PyEval_SaveThread(void) {
    static void *(*release)(void);
    if (!release) release = (void *(*)(void))dlsym(RTLD_NEXT, "PyEval_SaveThread");
    released_at = thread_seconds();
    return release();
}

void PyEval_RestoreThread(void *state) {
    static void (*acquire)(void *);
    if (!acquire) acquire = (void (*)(void *))dlsym(RTLD_NEXT, "PyEval_RestoreThread");
    double spent = released_at ? thread_seconds() - released_at : 0;
    released_at = 0;
    acquire(state);
    seconds_without_gil += spent;
}
