// The types Table (membership) and KeyedTable (answers too), on which the package's classes are built.
#ifndef TABLE_H
#define TABLE_H

#include "objects.h"

#include <sys/types.h>

typedef struct table {
    PyObject base;
    keyless_table *handle;
    const keyless_info *info;
    item_sort key_sort;
    bool saw_negative;
    // Setting a value needs the table to itself. The GIL guards these, so that a fork cannot catch a lock held.
    unsigned readers, writers; // calls that run without the GIL; calls that wait for them
    pid_t process;             // that they are in
} table;

extern PyTypeObject *table_type;

// Takes over the handle, or raises the error if there is none. `classes` is a class for each kind, by its number.
PyObject *wrap_table(PyObject *classes, keyless_table *handle, const keyless_error *error);

// Returns whether the caller may release the GIL while it reads the table, which it may not while a writer waits.
// Pass that on to end_reading.
bool begin_reading(table *self);
void end_reading(table *self, bool was_allowed);

bool check_membership(const table *self);
PyObject *value_object(const table *self, uint64_t value);

#endif
