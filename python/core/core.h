// The extension module keyless._core. It moves keys and values between Python and the library; the package around it
// holds the policy. python/keyless/_core.pyi describes each call.
#ifndef CORE_H
#define CORE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <keyless.h>
#include <stdlib.h>
#include <string.h>

// Raises the exception that suits the error, unless one is pending, and returns NULL.
PyObject *raise_error(const keyless_error *error);

// Works on items `begin` to `end`, on any thread and without the GIL.
typedef bool slice_fn(void *context, size_t begin, size_t end);

// Runs a task over `count` items, on up to `threads` threads (0: all) if they are many. Returns false if the task does,
// or with an exception after a signal.
bool run_slices(slice_fn *task, void *context, size_t count, unsigned threads, bool keeps_gil);

static inline size_t least(size_t a, size_t b) { return a < b ? a : b; }

// Each file adds its own types and functions.
bool add_arrow(PyObject *module);
bool add_batches(PyObject *module);
bool add_building(PyObject *module);
bool add_cluster(PyObject *module);
bool add_columns(PyObject *module);
bool add_files(PyObject *module);
bool add_objects(PyObject *module);
bool add_tables(PyObject *module);

// Returns a reference that the module keeps alive, or NULL.
PyTypeObject *add_type(PyObject *module, PyType_Spec *spec, PyTypeObject *base);

// The end of a tp_dealloc.
void free_instance(PyObject *self);

#endif
