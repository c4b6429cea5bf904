/* Stands between the code under test and the C library, by the linker's --wrap, and makes chosen calls go wrong. */
#ifndef TESTS_INJECTOR_H
#define TESTS_INJECTOR_H

#include "keyless.h"

typedef enum fault_kind {
    NOTHING,
    NO_MEMORY,   /* an allocation or a mapping fails */
    NO_THREAD,   /* a thread does not start */
    IO_ERROR,    /* an open, read, write, ftruncate, fsync, link or rename fails */
    QUERY_ERROR, /* a stat, readlink, access or flock fails */
    INTERRUPTED, /* a read or write ends with EINTR */
    SHORTENED,   /* a read or write moves only half of its bytes */
    KILLED,      /* SIGKILL comes before a call to the file system */
    PAUSED,      /* SIGSTOP comes before a rename */
    FAULT_KINDS,
} fault_kind;

extern KEYLESS_API const char *const fault_names[FAULT_KINDS];

/* What the system lacks. */
enum { NO_NAMELESS_FILES = 1, NO_PROC = 2, NO_LOCKS = 4 };

typedef struct fault_plan {
    fault_kind kind;
    long nth;      /* counts from 1, over the calls that this kind applies to */
    bool persists; /* later calls go wrong too; of reads and writes that must get on, every other one */
    unsigned lacks;
    int log; /* unless 0, a descriptor that gets a line with the name of each call to the file system, or "fault" */
} fault_plan;

/* Call it while no other thread runs. Returns how many calls went wrong under the plan before. */
KEYLESS_API long inject(fault_plan next);

/* What the code under test has taken and not given back. */
typedef struct holdings {
    long blocks, pages, descriptors, threads;
} holdings;

KEYLESS_API holdings current_holdings(void);

/* For further wrappers. It counts a call, and sets errno if the call is to fail. */
bool is_out_of_memory(void);

/* Declares the C library's function as real_NAME, and begins the function that takes its place. */
#define WRAP(type, name, ...)                                                                                          \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);                                                            \
    type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                                            \
    type wrap_##name(__VA_ARGS__)

#endif
