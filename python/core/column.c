// The type Column, and columns over NumPy's arrays.
#include "column.h"

PyTypeObject *column_type;

column *new_column(PyObject *owner, size_t count) {
    column *self = (column *)PyType_GenericAlloc(column_type, 0);
    if (!self) return NULL;
    self->owner = Py_NewRef(owner);
    self->count = count;
    return self;
}

static void column_dealloc(column *self) {
    PyBuffer_Release(&self->buffer);
    PyMem_Free(self->memory);
    Py_DECREF(self->owner);
    free_instance((PyObject *)self);
}

int to_column(PyObject *object, void *result) {
    *(column **)result = object == Py_None ? NULL : (column *)object;
    if (object == Py_None || Py_IS_TYPE(object, column_type)) return true;
    PyErr_SetString(PyExc_TypeError, "expected a Column");
    return false;
}

static PyObject *column_of_array(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *array;
    int kind;
    column *self = PyArg_ParseTuple(args, "OC", &array, &kind) ? new_column(array, 0) : NULL;
    if (!self || PyObject_GetBuffer(array, &self->buffer, PyBUF_STRIDES) < 0) {
        Py_XDECREF((PyObject *)self);
        return NULL;
    }
    const Py_buffer *buffer = &self->buffer;
    item_view *items = &self->items;
    self->count = (size_t)buffer->shape[0];
    *items = view_of_numbers(kind == 'f'   ? SORT_FLOAT
                             : kind == 'i' ? SORT_INT
                                           : SORT_UINT,
                             buffer->buf, (size_t)buffer->itemsize, buffer->strides[0]);
    if (strchr("USV", kind)) {
        items->layout = kind == 'U' ? LAYOUT_UCS4 : kind == 'S' ? LAYOUT_PADDED : LAYOUT_FIXED;
        items->sort = kind == 'U' ? SORT_TEXT : kind == 'S' ? SORT_LETTERS : SORT_BYTES;
    }
    return (PyObject *)self;
}

static Py_ssize_t column_length(column *self) { return (Py_ssize_t)self->count; }

static PyObject *item_of(const column *self, size_t index) {
    block into;
    into.text = NULL;
    keyless_error error;
    const item_sort sort = self->wanted == SORT_FLOAT ? SORT_FLOAT : self->items.sort;
    const void *item = read_block(self, index, 1, &into, &error);
    PyObject *result = !item             ? raise_error(&error)
                       : is_string(sort) ? from_string(*(const keyless_bytes *)item, sort)
                                         : from_number(*(const uint64_t *)item, sort);
    free(into.text);
    return result;
}

static PyObject *column_subscript(column *self, PyObject *which) {
    Py_ssize_t start, stop, step;
    if (!PySlice_Check(which)) {
        const size_t index = PyLong_AsSize_t(which);
        return index < self->count ? item_of(self, index) : PyErr_Format(PyExc_IndexError, "no such item");
    }
    if (PySlice_Unpack(which, &start, &stop, &step) < 0) return NULL;
    column *part = new_column((PyObject *)self, (size_t)PySlice_AdjustIndices(column_length(self), &start, &stop, 1));
    if (!part) return NULL;
    part->items = self->items;
    part->indexes = self->indexes;
    part->is_indexed = self->is_indexed;
    (part->is_indexed ? &part->indexes : &part->items)->first += (size_t)start;
    return (PyObject *)part;
}

// The index of the first integer that the sort cannot hold, or the count.
static size_t find_misfit(const column *self, item_sort sort) {
    const item_sort from = self->items.sort;
    block into;
    if (from == sort || sort == SORT_WORD || is_string(sort)) return self->count;
    for (size_t begin = 0; begin < self->count; begin += BLOCK) {
        const size_t count = least(BLOCK, self->count - begin);
        const uint64_t *words = read_block(self, begin, count, &into, NULL);
        uint64_t all = 0;
        for (size_t i = 0; i < count; i++) all |= words[i];
        for (size_t i = 0; all >> 53 && i < count; i++)
            if (!convert_integer(&(uint64_t){words[i]}, from, sort)) return begin + i;
    }
    return self->count;
}

static bool can_be(item_sort from, item_sort to) {
    if (is_string(from) != is_string(to)) return false;
    return from == to || (is_string(from) ? from == SORT_LETTERS || to == SORT_LETTERS : from != SORT_FLOAT);
}

static PyObject *column_read_as(column *self, PyObject *number) {
    const item_sort sort = (item_sort)PyLong_AsLong(number);
    if (PyErr_Occurred()) return NULL;
    if (!can_be(self->items.sort, sort))
        return PyErr_Format(PyExc_TypeError, "expected %s, not an array of %s", sort_name(sort),
                            sort_name(self->items.sort));
    self->wanted = self->items.sort;
    const size_t misfit = find_misfit(self, sort);
    if (misfit < self->count) {
        PyObject *value = item_of(self, misfit);
        if (value) fail_misfit(value, sort);
        Py_XDECREF(value);
        return NULL;
    }
    self->wanted = sort;
    return Py_NewRef((PyObject *)self);
}

static PyObject *column_sort(column *self, void *closure) {
    (void)closure;
    return PyLong_FromLong(self->items.sort);
}

bool add_columns(PyObject *module) {
    static PyMethodDef methods[] = {{"read_as", (PyCFunction)column_read_as, METH_O, NULL}, {0}};
    static PyGetSetDef fields[] = {{"sort", .get = (getter)column_sort}, {0}};
    static PyType_Slot slots[] = {
        {Py_tp_dealloc, column_dealloc}, {Py_mp_length, column_length}, {Py_mp_subscript, column_subscript},
        {Py_tp_methods, methods},        {Py_tp_getset, fields},        {0},
    };
    static PyType_Spec spec = {"keyless._core.Column", sizeof(column), .slots = slots};
    static PyMethodDef functions[] = {{"column_of_array", column_of_array, METH_VARARGS, NULL}, {0}};
    return (column_type = add_type(module, &spec, NULL)) && PyModule_AddFunctions(module, functions) == 0;
}
