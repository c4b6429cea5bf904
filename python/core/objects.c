#include "column.h"

const char *sort_name(item_sort sort) {
    switch (sort) {
    case SORT_FLOAT: return "float";
    case SORT_TEXT: return "str";
    case SORT_BYTES: return "bytes";
    case SORT_LETTERS: return "str or bytes";
    default: return "int";
    }
}

static bool fail_type(PyObject *object, item_sort sort) {
    PyObject *name = PyType_GetName(Py_TYPE(object));
    if (name) PyErr_Format(PyExc_TypeError, "expected %s, not %U", sort_name(sort), name);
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

static bool is_numpy_bool(PyObject *object) { return is_named(object, "bool") || is_named(object, "bool_"); }

static bool is_float(PyObject *object) {
    return PyFloat_Check(object) || is_named(object, "float32") || is_named(object, "float16");
}

static bool is_bytes_like(PyObject *object) {
    return PyByteArray_Check(object) || PyMemoryView_Check(object) || is_named(object, "void");
}

// Returns SORT_INT for a negative integer, SORT_UINT for another, or 0.
static item_sort to_integer(PyObject *object, item_sort wanted, uint64_t *word) {
    if (!PyLong_CheckExact(object) && !PyIndex_Check(object)) {
        if (!is_numpy_bool(object)) return fail_type(object, wanted);
        *word = PyObject_IsTrue(object) > 0;
        return SORT_UINT;
    }
    int overflow;
    const long number = PyLong_AsLongAndOverflow(object, &overflow);
    *word = (uint64_t)number;
    if (!overflow) return number >= 0 ? SORT_UINT : number == -1 && PyErr_Occurred() ? 0 : SORT_INT;
    PyObject *integer = PyNumber_Index(object);
    if (!integer) return 0;
    *word = PyLong_AsUnsignedLong(integer);
    Py_DECREF(integer);
    if (*word != UINT64_MAX || !PyErr_Occurred()) return SORT_UINT;
    PyErr_SetString(PyExc_OverflowError, "an int must be from -2**63 to 2**64 - 1; pass larger ones as bytes");
    return 0;
}

// The quick way to read an int, which has no branch on its size. It raises nothing.
static inline bool is_unsigned(PyObject *object, uint64_t *word) {
    if (!PyLong_CheckExact(object)) return false;
    *word = PyLong_AsUnsignedLong(object);
    if (*word != UINT64_MAX || !PyErr_Occurred()) return true;
    PyErr_Clear();
    return false;
}

bool to_word(PyObject *object, uint64_t *word, bool *saw_negative) {
    if (!*saw_negative && is_unsigned(object, word)) return true;
    const item_sort sort = to_integer(object, SORT_WORD, word);
    *saw_negative |= sort == SORT_INT;
    return sort;
}

bool convert_integer(uint64_t *value, item_sort from, item_sort to) {
    if (to != SORT_FLOAT) return from == to || to == SORT_WORD || !(*value >> 63);
    const __int128 exact = from == SORT_INT ? (__int128)(int64_t)*value : (__int128)*value;
    const double number = from == SORT_INT ? (double)(int64_t)*value : (double)*value;
    memcpy(value, &number, sizeof number);
    return (__int128)number == exact;
}

bool fail_misfit(PyObject *value, item_sort sort) {
    PyErr_Format(PyExc_OverflowError, "value %S does not fit value_type=\"%s\"; build with another", value,
                 keyless_value_type_name((keyless_value_type)sort));
    return false;
}

bool to_value(PyObject *object, item_sort sort, uint64_t *value) {
    if (sort == SORT_UINT && is_unsigned(object, value)) return true;
    if (sort == SORT_FLOAT && !PyLong_CheckExact(object) && is_float(object)) {
        const double number = PyFloat_AsDouble(object);
        memcpy(value, &number, sizeof number);
        return !PyErr_Occurred();
    }
    const item_sort found = to_integer(object, sort, value);
    return found && (convert_integer(value, found, sort) || fail_misfit(object, sort));
}

bool to_string(PyObject **object, item_sort sort, keyless_bytes *string) {
    Py_ssize_t size;
    char *bytes;
    if (sort != SORT_BYTES && (PyUnicode_CheckExact(*object) || PyUnicode_Check(*object))) {
        string->data = PyUnicode_AsUTF8AndSize(*object, &size);
        string->size = string->data ? (size_t)size : 0;
        return string->data;
    }
    if (sort == SORT_TEXT) return fail_type(*object, sort);
    if (!PyBytes_CheckExact(*object) && !PyBytes_Check(*object)) {
        if (!is_bytes_like(*object)) return fail_type(*object, sort);
        PyObject *copy = PyBytes_FromObject(*object);
        if (!copy) return false;
        *object = copy;
    }
    PyBytes_AsStringAndSize(*object, &bytes, &size);
    *string = (keyless_bytes){bytes, (size_t)size};
    return true;
}

PyObject *from_number(uint64_t number, item_sort sort) {
    if (sort != SORT_FLOAT) return sort == SORT_INT ? PyLong_FromLong((long)number) : PyLong_FromUnsignedLong(number);
    double real;
    memcpy(&real, &number, sizeof real);
    return PyFloat_FromDouble(real);
}

PyObject *from_string(keyless_bytes string, item_sort sort) {
    return (sort == SORT_TEXT ? PyUnicode_FromStringAndSize : PyBytes_FromStringAndSize)(string.data,
                                                                                         (Py_ssize_t)string.size);
}

// ---- Many objects ----

static bool convert_items(column *self, PyObject *list, item_sort sort) {
    bool saw_negative = false;
    for (size_t i = 0; i < self->count; i++) {
        PyObject *item = PyList_GetItem(list, (Py_ssize_t)i), *held = item;
        uint64_t *word = (uint64_t *)self->memory + i;
        const bool ok = item && (is_string(sort)     ? to_string(&held, sort, (keyless_bytes *)self->memory + i)
                                 : sort == SORT_WORD ? to_word(item, word, &saw_negative)
                                                     : to_value(item, sort, word));
        if (!ok || (held != item && PyList_SetItem(list, (Py_ssize_t)i, held) < 0)) return false;
    }
    return true;
}

static PyObject *column_of_list(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *list;
    item_sort sort;
    if (!PyArg_ParseTuple(args, "O!i", &PyList_Type, &list, &sort)) return NULL;
    const size_t width = is_string(sort) ? sizeof(keyless_bytes) : sizeof(uint64_t);
    column *self = new_column(list, (size_t)PyList_Size(list));
    if (!self) return NULL;
    self->memory = PyMem_Malloc(self->count * width);
    self->items =
        (item_view){is_string(sort) ? LAYOUT_STRINGS : LAYOUT_64, sort, self->memory, (ptrdiff_t)width, .width = width};
    self->wanted = sort;
    if (self->memory ? convert_items(self, list, sort) : PyErr_NoMemory() != NULL) return (PyObject *)self;
    Py_DECREF(self);
    return NULL;
}

// 0 for an object of no sort that tables hold.
static item_sort sort_of(PyObject *object) {
    int overflow;
    if (PyLong_CheckExact(object) || PyIndex_Check(object)) {
        const long number = PyLong_AsLongAndOverflow(object, &overflow);
        return number < 0 && overflow <= 0 ? SORT_INT : SORT_UINT;
    }
    if (PyUnicode_Check(object)) return SORT_TEXT;
    if (PyBytes_Check(object) || is_bytes_like(object)) return SORT_BYTES;
    return is_float(object) ? SORT_FLOAT : is_numpy_bool(object) ? SORT_UINT : 0;
}

static PyObject *sort_of_objects(PyObject *module, PyObject *objects) {
    (void)module;
    PyObject *iterator = PyObject_GetIter(objects);
    if (!iterator) return NULL;
    item_sort widest = 0;
    for (PyObject *item; widest < SORT_FLOAT && !PyErr_Occurred() && (item = PyIter_Next(iterator));) {
        const item_sort sort = widest == SORT_UINT && is_unsigned(item, &(uint64_t){0}) ? SORT_UINT : sort_of(item);
        Py_DECREF(item);
        if (!sort || (widest && is_string(sort))) break;
        if (sort > widest) widest = sort;
    }
    Py_DECREF(iterator);
    return PyErr_Occurred() ? NULL : PyLong_FromLong(widest);
}

// A new reference to the object, or to a copy if a generator could refill it for its next item. The length of a string,
// or of the strings in a pair, is added to `weight`.
static PyObject *keep_object(PyObject *object, bool may_be_pair, Py_ssize_t *weight) {
    if (PyLong_CheckExact(object) || PyFloat_CheckExact(object)) return Py_NewRef(object);
    if (PyUnicode_CheckExact(object) || PyUnicode_Check(object)) {
        *weight += PyUnicode_GetLength(object);
        return Py_NewRef(object);
    }
    if (may_be_pair && (PyTuple_Check(object) || PyList_Check(object)) && Py_SIZE(object) == 2) {
        PyObject *pair = PySequence_Tuple(object);
        PyObject *key = pair ? PyTuple_GetItem(pair, 0) : NULL, *value = key ? PyTuple_GetItem(pair, 1) : NULL;
        PyObject *kept_key = value ? keep_object(key, false, weight) : NULL;
        PyObject *kept_value = kept_key ? keep_object(value, false, weight) : NULL;
        PyObject *kept = !kept_value                              ? NULL
                         : kept_key == key && kept_value == value ? Py_NewRef(pair)
                                                                  : PyTuple_Pack(2, kept_key, kept_value);
        Py_XDECREF(kept_value);
        Py_XDECREF(kept_key);
        Py_XDECREF(pair);
        return kept;
    }
    if (!PyBytes_Check(object) && !PyByteArray_Check(object) && !PyMemoryView_Check(object)) return Py_NewRef(object);
    PyObject *bytes = PyBytes_FromObject(object);
    if (bytes) *weight += PyBytes_Size(bytes);
    return bytes;
}

static PyObject *take_objects(PyObject *module, PyObject *args) {
    enum { MOST_WEIGHT = 1 << 21 };
    (void)module;
    PyObject *items;
    Py_ssize_t count, weight = 0;
    PyObject *iterator = PyArg_ParseTuple(args, "On", &items, &count) ? PyObject_GetIter(items) : NULL;
    PyObject *list = iterator ? PyList_New(0) : NULL;
    for (PyObject *item; list && count-- && weight < MOST_WEIGHT && (item = PyIter_Next(iterator)); Py_DECREF(item)) {
        PyObject *kept = keep_object(item, true, &weight);
        if (!kept || PyList_Append(list, kept) < 0) Py_CLEAR(list);
        Py_XDECREF(kept);
    }
    Py_XDECREF(iterator);
    if (PyErr_Occurred()) Py_CLEAR(list);
    return list;
}

bool add_objects(PyObject *module) {
    static PyMethodDef functions[] = {
        {"column_of_list", column_of_list, METH_VARARGS, NULL},
        {"sort_of_objects", sort_of_objects, METH_O, NULL},
        {"take_objects", take_objects, METH_VARARGS, NULL},
        {0},
    };
    return PyModule_AddFunctions(module, functions) == 0;
}
