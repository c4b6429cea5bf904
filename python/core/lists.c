// Columns over lists of Python objects, and such lists from any iterator.
#include "column.h"

// A string that could change is replaced in the list by a copy.
static bool convert_string(PyObject *list, Py_ssize_t index, PyObject *item, item_type type, keyless_bytes *string) {
    PyObject *held = item;
    if (!to_string(&held, type, string)) return false;
    return held == item || PyList_SetItem(list, index, held) == 0;
}

static bool add_null(column *self, size_t index) {
    if (!self->nulls) self->run.is_null = self->nulls = calloc(self->run.count, sizeof *self->nulls);
    if (!self->nulls) return PyErr_NoMemory();
    self->nulls[index] = true;
    memset((char *)self->memory + index * self->run.items.width, 0, self->run.items.width);
    return true;
}

static bool convert_items(column *self, PyObject *list, item_type type) {
    _Atomic bool saw_negative = false;
    uint64_t *words = self->memory;
    keyless_bytes *strings = self->memory;
    for (Py_ssize_t i = 0; i < (Py_ssize_t)self->run.count; i++) {
        PyObject *item = PyList_GetItem(list, i);
        if (!item) return false;
        const bool ok = item == Py_None        ? add_null(self, (size_t)i)
                        : is_string(type)      ? convert_string(list, i, item, type, strings + i)
                        : type == ITEM_INT_KEY ? to_int_key(item, words + i, &saw_negative)
                                               : to_value(item, type, words + i);
        if (!ok) return false;
    }
    return true;
}

static PyObject *column_of_list(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *list;
    item_type type;
    if (!PyArg_ParseTuple(args, "O!i", &PyList_Type, &list, &type)) return NULL;
    const size_t width = is_string(type) ? sizeof(keyless_bytes) : sizeof(uint64_t);
    const item_layout layout = is_string(type) ? LAYOUT_STRINGS : LAYOUT_64;
    column *self = new_column(list, (size_t)PyList_Size(list));
    if (!self) return NULL;
    self->memory = PyMem_Malloc(self->run.count * width);
    self->run.items = (item_view){layout, type, self->memory, (ptrdiff_t)width, .width = width};
    self->run.wanted = type;
    self->run.type.dtype = dtype_of(type, sizeof(uint64_t));
    if (!self->memory) PyErr_NoMemory();
    if (self->memory && convert_items(self, list, type)) return (PyObject *)self;
    Py_DECREF(self);
    return NULL;
}

static PyObject *type_of_list(PyObject *Py_UNUSED(module), PyObject *list) {
    item_type widest = ITEM_NONE;
    const Py_ssize_t count = PyList_Size(list);
    for (Py_ssize_t i = 0; i < count && widest < ITEM_FLOAT; i++) {
        PyObject *item = PyList_GetItem(list, i);
        if (!item) return NULL;
        if (item == Py_None) continue;
        uint64_t word;
        const bool is_quick = widest != ITEM_INT && is_unsigned(item, &word);
        const item_type type = !is_quick ? type_of_object(item) : word >> 63 ? ITEM_UINT : ITEM_SMALL_UINT;
        if (!type || (widest && is_string(type))) break;
        if (type > widest) widest = type;
    }
    return PyErr_Occurred() ? NULL : PyLong_FromLong(widest);
}

static PyObject *keep_fields(PyObject *object, unsigned depth, Py_ssize_t *total_length);

// An iterator may refill one object for each of its items, as NumPy's nditer does. This gives a new reference to the
// object if it cannot change, and else to a copy. The length of a string is added to `total_length`.
static PyObject *keep_item(PyObject *object, unsigned depth, Py_ssize_t *total_length) {
    if (PyLong_CheckExact(object) || PyFloat_CheckExact(object)) return Py_NewRef(object);
    if (PyUnicode_CheckExact(object) || PyUnicode_Check(object)) {
        *total_length += PyUnicode_GetLength(object);
        return Py_NewRef(object);
    }
    if (PyTuple_Check(object) || PyList_Check(object)) return keep_fields(object, depth, total_length);
    if (is_array(object)) {
        *total_length += PySequence_Size(object);
        return PyObject_CallMethod(object, "copy", NULL);
    }
    if (PyIndex_Check(object))
        return PyBool_Check(object) || is_numpy_bool(object) ? Py_NewRef(object) : PyNumber_Index(object);
    if (!PyBytes_Check(object) && (PyFloat_Check(object) || !is_bytes_like(object))) return Py_NewRef(object);
    PyObject *bytes = PyBytes_FromObject(object);
    if (bytes) *total_length += PyBytes_Size(bytes);
    return bytes;
}

// The same for a tuple or a list.
static PyObject *keep_fields(PyObject *object, unsigned depth, Py_ssize_t *total_length) {
    enum { DEEPEST = 3 }; // a pair, whose value is a tuple, whose field is a vector
    if (depth == DEEPEST) return Py_NewRef(object);
    const bool is_list = PyList_Check(object);
    PyObject *copy = is_list ? PySequence_List(object) : NULL;
    if (is_list && !copy) return NULL;
    const Py_ssize_t count = is_list ? PyList_Size(copy) : PyTuple_Size(object);
    *total_length += count;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *field = copy ? PyList_GetItem(copy, i) : PyTuple_GetItem(object, i);
        PyObject *kept = keep_item(field, depth + 1, total_length);
        if (kept == field) {
            Py_DECREF(kept);
            continue;
        }
        if (kept && !copy) copy = PySequence_List(object);
        if (!kept || !copy) {
            Py_XDECREF(kept);
            Py_XDECREF(copy);
            return NULL;
        }
        PyList_SetItem(copy, i, kept);
    }
    if (is_list) return copy;
    if (!copy) return Py_NewRef(object);
    const bool is_named = !PyTuple_CheckExact(object) && PyObject_HasAttrString(object, "_make");
    PyObject *tuple = is_named ? PyObject_CallMethod(object, "_make", "O", copy) : PyList_AsTuple(copy);
    Py_DECREF(copy);
    return tuple;
}

static PyObject *take_objects(PyObject *Py_UNUSED(module), PyObject *args) {
    enum { MOST_LENGTH = 1 << 21 };
    PyObject *items;
    Py_ssize_t count, total_length = 0;
    if (!PyArg_ParseTuple(args, "On", &items, &count)) return NULL;
    PyObject *iterator = PyObject_GetIter(items);
    if (!iterator) return NULL;
    PyObject *list = PyList_New(0);
    for (Py_ssize_t taken = 0; list && taken < count && total_length < MOST_LENGTH; taken++) {
        // An iterator that is written in C may be slow, and never look for Ctrl-C itself.
        PyObject *item = taken % 64 == 63 && PyErr_CheckSignals() < 0 ? NULL : PyIter_Next(iterator);
        if (!item) break;
        PyObject *kept = keep_item(item, 0, &total_length);
        if (!kept || PyList_Append(list, kept) < 0) Py_CLEAR(list);
        Py_XDECREF(kept);
        Py_DECREF(item);
    }
    Py_DECREF(iterator);
    if (PyErr_Occurred()) Py_CLEAR(list);
    return list;
}

bool add_lists(PyObject *module) {
    static PyMethodDef functions[] = {
        {"column_of_list", column_of_list, METH_VARARGS, NULL},
        {"type_of_list", type_of_list, METH_O, NULL},
        {"take_objects", take_objects, METH_VARARGS, NULL},
        {0},
    };
    return PyModule_AddFunctions(module, functions) == 0;
}
