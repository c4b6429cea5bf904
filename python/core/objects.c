#include "objects.h"

item_type type_of_keys(keyless_key_type type) {
    switch (type) {
    case KEYLESS_KEY_TEXT:
    case KEYLESS_KEY_HEX: return ITEM_TEXT;
    case KEYLESS_KEY_BYTES: return ITEM_BYTES;
    case KEYLESS_KEY_INT: return ITEM_INT_KEY;
    case KEYLESS_KEY_KMER: return ITEM_STRING;
    default: return ITEM_NONE;
    }
}

item_type type_of_values(keyless_value_type type, keyless_dtype dtype) {
    if (dtype == KEYLESS_DTYPE_BOOL) return ITEM_BOOL;
    switch (type) {
    case KEYLESS_VALUE_UINT: return ITEM_UINT;
    case KEYLESS_VALUE_INT: return ITEM_INT;
    case KEYLESS_VALUE_FLOAT: return ITEM_FLOAT;
    case KEYLESS_VALUE_TEXT: return ITEM_TEXT;
    case KEYLESS_VALUE_BYTES: return ITEM_BYTES;
    case KEYLESS_VALUE_ROW: return ITEM_TYPED;
    default: return ITEM_NONE;
    }
}

const char *type_name(item_type type) {
    switch (type) {
    case ITEM_BOOL: return "bool";
    case ITEM_FLOAT: return "float";
    case ITEM_TEXT: return "str";
    case ITEM_BYTES: return "bytes";
    case ITEM_STRING: return "str or bytes";
    case ITEM_TYPED: return "a value of the column's type";
    default: return "int";
    }
}

static bool fail_type(PyObject *object, item_type type) {
    PyObject *name = PyType_GetName(Py_TYPE(object));
    if (name) PyErr_Format(PyExc_TypeError, "expected %s, not %U", type_name(type), name);
    Py_XDECREF(name);
    return false;
}

// NumPy's scalars are known by name, so that the module needs neither NumPy's headers nor its import.
static bool is_named(PyObject *object, const char *wanted) {
    PyObject *name = PyType_GetName(Py_TYPE(object));
    const bool same = name && PyUnicode_CompareWithASCIIString(name, wanted) == 0;
    Py_XDECREF(name);
    return same;
}

// A name is slow to compare, so the last type that had another is remembered.
bool is_numpy_bool(PyObject *object) {
    static _Atomic(PyTypeObject *) last_other;
    if (Py_TYPE(object) == atomic_load_explicit(&last_other, memory_order_relaxed)) return false;
    if (is_named(object, "bool") || is_named(object, "bool_")) return true;
    atomic_store_explicit(&last_other, Py_TYPE(object), memory_order_relaxed);
    return false;
}

static bool is_float(PyObject *object) {
    return PyFloat_Check(object) || is_named(object, "float32") || is_named(object, "float16");
}

bool is_bytes_like(PyObject *object) {
    return PyByteArray_Check(object) || PyMemoryView_Check(object) || is_named(object, "void");
}

bool is_array(PyObject *object) {
    if (!PySequence_Check(object) || !PyIndex_Check(object)) return false;
    if (PySequence_Size(object) >= 0) return true;
    PyErr_Clear();
    return false;
}

item_type type_of_object(PyObject *object) {
    if (!PyLong_CheckExact(object)) {
        if (PyUnicode_Check(object)) return ITEM_TEXT;
        if (is_array(object)) return ITEM_NONE;
        if (PyBool_Check(object) || is_numpy_bool(object)) return ITEM_BOOL;
        if (!PyIndex_Check(object))
            return PyBytes_Check(object) || is_bytes_like(object) ? ITEM_BYTES
                   : is_float(object)                             ? ITEM_FLOAT
                                                                  : ITEM_NONE;
    }
    int overflow;
    const long number = PyLong_AsLongAndOverflow(object, &overflow);
    if (number == -1 && PyErr_Occurred()) return ITEM_NONE;
    return overflow > 0 ? ITEM_UINT : number < 0 ? ITEM_INT : ITEM_SMALL_UINT;
}

// Returns ITEM_INT for a negative integer, ITEM_UINT for another, or ITEM_NONE.
static item_type to_integer(PyObject *object, item_type wanted, uint64_t *word) {
    if (!PyLong_CheckExact(object) && !PyBool_Check(object)) {
        if (is_numpy_bool(object)) { // which has no __index__
            *word = PyObject_IsTrue(object) > 0;
            return ITEM_UINT;
        }
        if (!PyIndex_Check(object)) return fail_type(object, wanted);
    }
    int overflow;
    const long number = PyLong_AsLongAndOverflow(object, &overflow);
    *word = (uint64_t)number;
    if (!overflow) return number >= 0 ? ITEM_UINT : number == -1 && PyErr_Occurred() ? 0 : ITEM_INT;
    PyObject *integer = PyNumber_Index(object);
    if (!integer) return 0;
    *word = PyLong_AsUnsignedLong(integer);
    Py_DECREF(integer);
    if (*word != UINT64_MAX || !PyErr_Occurred()) return ITEM_UINT;
    PyErr_SetString(PyExc_OverflowError, "an int must be from -2**63 to 2**64 - 1; pass larger ones as bytes");
    return 0;
}

bool to_any_int_key(PyObject *object, uint64_t *key, _Atomic bool *saw_negative) {
    const item_type type = to_integer(object, ITEM_INT_KEY, key);
    if (type == ITEM_INT && !*saw_negative) *saw_negative = true;
    return type;
}

bool convert_integer(uint64_t *value, item_type from, item_type to) {
    if (to == ITEM_BOOL) return *value <= 1;
    if (to != ITEM_FLOAT) return from == to || to == ITEM_INT_KEY || !(*value >> 63);
    const __int128 exact = from == ITEM_INT ? (__int128)(int64_t)*value : (__int128)*value;
    const double number = from == ITEM_INT ? (double)(int64_t)*value : (double)*value;
    memcpy(value, &number, sizeof number);
    return (__int128)number == exact;
}

bool fail_misfit(PyObject *value, item_type type) {
    if (type == ITEM_BOOL)
        PyErr_Format(PyExc_OverflowError, "value %S is not a bool, as the first values are; give value_type", value);
    else
        PyErr_Format(PyExc_OverflowError, "value %S does not fit value_type=\"%s\"; build with another", value,
                     type == ITEM_UINT ? "uint" : type_name(type));
    return false;
}

bool to_value(PyObject *object, item_type type, uint64_t *value) {
    if (type == ITEM_UINT && is_unsigned(object, value)) return true;
    if (type == ITEM_FLOAT && !PyLong_CheckExact(object) && is_float(object)) {
        const double number = PyFloat_AsDouble(object);
        memcpy(value, &number, sizeof number);
        return !PyErr_Occurred();
    }
    const item_type found = to_integer(object, type, value);
    return found && (convert_integer(value, found, type) || fail_misfit(object, type));
}

bool to_string(PyObject **object, item_type type, keyless_bytes *string) {
    Py_ssize_t size;
    char *bytes;
    if (type != ITEM_BYTES && (PyUnicode_CheckExact(*object) || PyUnicode_Check(*object))) {
        string->data = PyUnicode_AsUTF8AndSize(*object, &size);
        string->size = string->data ? (size_t)size : 0;
        return string->data;
    }
    if (type == ITEM_TEXT) return fail_type(*object, type);
    if (!PyBytes_CheckExact(*object) && !PyBytes_Check(*object)) {
        if (!is_bytes_like(*object)) return fail_type(*object, type);
        PyObject *copy = PyBytes_FromObject(*object);
        if (!copy) return false;
        *object = copy;
    }
    PyBytes_AsStringAndSize(*object, &bytes, &size);
    *string = (keyless_bytes){bytes, (size_t)size};
    return true;
}

PyObject *from_number(uint64_t number, item_type type) {
    if (type == ITEM_INT) return PyLong_FromLong((long)number);
    if (type == ITEM_BOOL) return PyBool_FromLong(number != 0);
    if (type != ITEM_FLOAT) return PyLong_FromUnsignedLong(number);
    double real;
    memcpy(&real, &number, sizeof real);
    return PyFloat_FromDouble(real);
}

PyObject *from_string(keyless_bytes string, item_type type) {
    return type == ITEM_TEXT ? PyUnicode_FromStringAndSize(string.data, (Py_ssize_t)string.size) : from_bytes(string);
}

bool add_item_types(PyObject *module) {
    static const char *const names[] = {
        [ITEM_BOOL] = "BOOL",   [ITEM_SMALL_UINT] = "SMALL_UINT", [ITEM_UINT] = "UINT",
        [ITEM_INT] = "INT",     [ITEM_FLOAT] = "FLOAT",           [ITEM_TEXT] = "TEXT",
        [ITEM_BYTES] = "BYTES", [ITEM_STRING] = "STRING",         [ITEM_INT_KEY] = "INT_KEY",
        [ITEM_TYPED] = "TYPED",
    };
    for (item_type type = ITEM_BOOL; type <= ITEM_TYPED; type++)
        if (PyModule_AddIntConstant(module, names[type], type) < 0) return false;
    return true;
}
