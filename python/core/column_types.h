// The types of columns, to and from the package's ColumnType: (dtype, scale, precision, length, time_zone).
#ifndef COLUMN_TYPES_H
#define COLUMN_TYPES_H

#include "objects.h"

// A converter for PyArg_ParseTuple's "O&", to a keyless_column whose time zone points into the object.
int to_type(PyObject *object, void *result);
PyObject *from_type(const keyless_column *type);

// What the library's _u64 and _bytes calls take such items for. It is ITEM_TYPED if they need a keyless_array.
item_type plain_type(const keyless_column *type);

static inline bool holds_strings(const keyless_column *type) { return is_string(plain_type(type)); }

// The dtype of numbers of `width` bytes, or of strings.
keyless_dtype dtype_of(item_type type, size_t width);

bool add_types(PyObject *module);

#endif
