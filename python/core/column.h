// The type Column: a run of items, and the Python object that keeps their memory alive.
#ifndef COLUMN_H
#define COLUMN_H

#include "items.h"

typedef struct column {
    PyObject base;
    item_run run;
    PyObject *owner;
    void *memory;
    bool *nulls;
    Py_buffer buffer;
} column;

extern PyTypeObject *column_type;

// Holds a reference to `owner`. The caller fills in the rest.
column *new_column(PyObject *owner, size_t count);

// Converters for PyArg_ParseTuple's "O&", from a Column to its `const item_run *`. The second takes None for NULL.
int to_run(PyObject *object, void *result);
int to_optional_run(PyObject *object, void *result);

// Converters for "O&", from a tuple of Columns to a run_list, which the caller frees. Keys have from one to
// KEYLESS_MOST_KEY_COLUMNS of them.
int to_runs(PyObject *object, void *result);
int to_key_runs(PyObject *object, void *result);

static inline void free_runs(run_list *list) {
    free((void *)list->runs);
    list->runs = NULL;
}

bool add_columns(PyObject *module);

#endif
