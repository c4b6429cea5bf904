// Single keys and values, to and from Python objects. A conversion that fails has raised.
#ifndef OBJECTS_H
#define OBJECTS_H

#include "core.h"

#include <stdatomic.h>

// What items are, or should be. The numbers come from the narrowest to the widest.
typedef enum item_type {
    ITEM_NONE,
    ITEM_BOOL,
    ITEM_SMALL_UINT, // from 0 to 2^63-1, so that either of the next two holds it
    ITEM_UINT,
    ITEM_INT,
    ITEM_FLOAT,
    ITEM_TEXT,
    ITEM_BYTES,
    ITEM_STRING,  // text or bytes
    ITEM_INT_KEY, // signed or not, and taken modulo 2^64
    ITEM_TYPED,   // those of a keyless_array, whose type a keyless_column gives
} item_type;

static inline bool is_string(item_type type) { return type >= ITEM_TEXT && type <= ITEM_STRING; }

// The items that a table's keys and values are made from. Both give ITEM_NONE for a type that is not set.
item_type type_of_keys(keyless_key_type type);
item_type type_of_values(keyless_value_type type, keyless_dtype dtype);

// Whether a table's k-mers fit 64 bits, so that integers may stand for them. Other key types have a length of 0.
static inline bool takes_packed_kmers(unsigned kmer_length) { return kmer_length && kmer_length <= 32; }

// The narrowest type that holds the object, or ITEM_NONE. It raises only if the object's __index__ does.
item_type type_of_object(PyObject *object);

// Returns the name that Python has for the type.
const char *type_name(item_type type);

// Whether the object is a bytearray, or another stand-in for bytes whose content can change.
bool is_bytes_like(PyObject *object);
bool is_numpy_bool(PyObject *object);

// Whether it is a NumPy array with a length. Such an array offers __index__, but is no integer.
bool is_array(PyObject *object);

// The quick way to read an int, which has no branch on its size. It raises nothing.
static inline bool is_unsigned(PyObject *object, uint64_t *word) {
    if (!PyLong_CheckExact(object)) return false;
    *word = PyLong_AsUnsignedLong(object);
    if (*word != UINT64_MAX || !PyErr_Occurred()) return true;
    PyErr_Clear();
    return false;
}

bool to_any_int_key(PyObject *object, uint64_t *key, _Atomic bool *saw_negative);

// Python reads unsigned integers fastest, but is slow to refuse a negative one. `saw_negative` starts false and
// remembers which to try first.
static inline bool to_int_key(PyObject *object, uint64_t *key, _Atomic bool *saw_negative) {
    if (!atomic_load_explicit(saw_negative, memory_order_relaxed) && is_unsigned(object, key)) return true;
    return to_any_int_key(object, key, saw_negative);
}

bool to_value(PyObject *object, item_type type, uint64_t *value);

// The string lives as long as `*object`. One that could change is replaced by a new reference to a copy.
bool to_string(PyObject **object, item_type type, keyless_bytes *string);

// Changes an integer of type `from` to type `to`. Returns false, without raising, if that would change its value.
bool convert_integer(uint64_t *value, item_type from, item_type to);
bool fail_misfit(PyObject *value, item_type type);

PyObject *from_number(uint64_t number, item_type type);
PyObject *from_string(keyless_bytes string, item_type type);

bool add_item_types(PyObject *module);

#endif
