// The extension module keyless._core. It moves keys and values between Python and the library; the package around it
// holds the policy. python/keyless/_core.pyi describes each call.
//
// Each file uses only those before it: core, guard, slices, objects, column_types, items, sequences, reads, column,
// lists, capsules, arrow, table, files, queries, batches, values, rows, exports, options, building, updates, cluster,
// module. An add_ function gives the module a file's types and functions.
#ifndef CORE_H
#define CORE_H

#include <Python.h>

#include <keyless.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OUT_OF_MEMORY ((keyless_error){KEYLESS_ERROR_MEMORY, .message = "out of memory"})

// Raises the exception that suits the error, unless one is pending, and returns NULL.
PyObject *raise_error(const keyless_error *error);

// The same for a look-up's error. There, a bad argument is a key of a type that cannot match.
PyObject *raise_query_error(const keyless_error *error);

PyObject *decode_message(const char *text);

// Returns a reference that the module keeps alive, or NULL.
PyTypeObject *add_type(PyObject *module, PyType_Spec *spec, PyTypeObject *base);

// Every tp_dealloc ends with this.
void free_instance(PyObject *self);

// A converter for PyArg_ParseTuple's "O&", from a bytes object to keyless_bytes that point into it.
int to_bytes(PyObject *object, void *result);

PyObject *from_bytes(keyless_bytes bytes);

// A converter for "O&", to a writable Py_buffer. None leaves the buffer empty.
int to_output(PyObject *object, void *buffer);

// As malloc, but aligned for vectors and, if it is large, on huge pages, which are far quicker to touch first.
void *allocate_large(size_t size);

// The files that offer nothing else to their neighbours have no header of their own.
bool add_lists(PyObject *module);
bool add_arrow(PyObject *module);
bool add_files(PyObject *module);
bool add_batches(PyObject *module);
bool add_rows(PyObject *module);
bool add_exports(PyObject *module);
bool add_updates(PyObject *module);
bool add_cluster(PyObject *module);

double seconds_now(void);

static inline size_t least(size_t a, size_t b) { return a < b ? a : b; }

#endif
