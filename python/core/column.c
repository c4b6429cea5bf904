#include "column.h"

#include "slices.h"

PyTypeObject *column_type;

column *new_column(PyObject *owner, size_t count) {
    column *self = (column *)PyType_GenericAlloc(column_type, 0);
    if (!self) return NULL;
    self->owner = Py_NewRef(owner);
    self->run.count = count;
    return self;
}

static void column_dealloc(column *self) {
    PyBuffer_Release(&self->buffer);
    PyMem_Free(self->memory);
    Py_DECREF(self->owner);
    free_instance((PyObject *)self);
}

int to_run(PyObject *object, void *result) {
    if (!Py_IS_TYPE(object, column_type)) {
        PyErr_SetString(PyExc_TypeError, "expected a Column");
        return false;
    }
    *(const item_run **)result = &((column *)object)->run;
    return true;
}

int to_optional_run(PyObject *object, void *result) {
    *(const item_run **)result = NULL;
    return object == Py_None || to_run(object, result);
}

// `kind` is that of a NumPy dtype.
static item_view view_of_array(const Py_buffer *buffer, int kind) {
    const item_type type = kind == 'f' ? ITEM_FLOAT : kind == 'i' ? ITEM_INT : kind == 'b' ? ITEM_BOOL : ITEM_UINT;
    item_view view = view_of_numbers(type, buffer->buf, (size_t)buffer->itemsize, buffer->strides[0]);
    if (strchr("USV", kind)) {
        view.layout = kind == 'U' ? LAYOUT_UCS4 : kind == 'S' ? LAYOUT_PADDED : LAYOUT_FIXED;
        view.type = kind == 'U' ? ITEM_TEXT : kind == 'S' ? ITEM_STRING : ITEM_BYTES;
    }
    return view;
}

static PyObject *column_of_array(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *array;
    int kind, is_native;
    if (!PyArg_ParseTuple(args, "OCp", &array, &kind, &is_native)) return NULL;
    column *self = new_column(array, 0);
    if (!self) return NULL;
    if (PyObject_GetBuffer(array, &self->buffer, PyBUF_STRIDES) < 0) {
        Py_DECREF(self);
        return NULL;
    }
    self->run.count = (size_t)self->buffer.shape[0];
    self->run.items = view_of_array(&self->buffer, kind);
    self->run.items.is_big_endian = !is_native;
    return (PyObject *)self;
}

static Py_ssize_t column_length(column *self) { return (Py_ssize_t)self->run.count; }

static PyObject *item_of(const item_run *run, size_t index) {
    block room = {0};
    keyless_error error;
    const item_type type = run->wanted == ITEM_FLOAT ? ITEM_FLOAT : run->items.type;
    const void *item = read_block(run, index, 1, &room, &error);
    PyObject *result = !item             ? raise_error(&error)
                       : is_string(type) ? from_string(*(const keyless_bytes *)item, type)
                                         : from_number(*(const uint64_t *)item, type);
    free_block(&room);
    return result;
}

static PyObject *column_subscript(column *self, PyObject *which) {
    Py_ssize_t start, stop, step;
    if (!PySlice_Check(which)) {
        const size_t index = PyLong_AsSize_t(which);
        return index < self->run.count ? item_of(&self->run, index) : PyErr_Format(PyExc_IndexError, "no such item");
    }
    if (PySlice_Unpack(which, &start, &stop, &step) < 0) return NULL;
    column *slice = new_column((PyObject *)self, 0);
    if (!slice) return NULL;
    item_run *run = &slice->run;
    *run = self->run;
    run->count = (size_t)PySlice_AdjustIndices(column_length(self), &start, &stop, 1);
    (run->is_indexed ? &run->indexes : &run->items)->first += (size_t)start;
    return (PyObject *)slice;
}

// A search, on one thread, for the first integer that a type cannot hold.
typedef struct misfit_search {
    const item_run *run;
    item_type type;
    size_t misfit;
} misfit_search;

static bool has_no_misfit(void *context, size_t begin, size_t end) {
    enum { EXACT_BITS = 53 }; // which every type of number holds
    misfit_search *search = context;
    uint64_t room[BLOCK];
    for (size_t at = begin; at < end; at += BLOCK) {
        const size_t count = least(BLOCK, end - at);
        const uint64_t *words = read_numbers(search->run, at, count, room);
        uint64_t all = 0;
        for (size_t i = 0; i < count; i++) all |= words[i];
        for (size_t i = 0; all >> EXACT_BITS && i < count; i++) {
            if (convert_integer(&(uint64_t){words[i]}, search->run->items.type, search->type)) continue;
            search->misfit = at + i;
            return false;
        }
    }
    return true;
}

static bool check_integers_fit(const item_run *run, item_type type) {
    const item_type from = run->items.type;
    if (from == type || from == ITEM_BOOL || type == ITEM_INT_KEY || is_string(type)) return true;
    misfit_search search = {run, type, 0};
    if (run_slices(has_no_misfit, &search, run->count, 1, NULL)) return true;
    PyObject *value = PyErr_Occurred() ? NULL : item_of(run, search.misfit);
    if (value) fail_misfit(value, type);
    Py_XDECREF(value);
    return false;
}

static bool can_be(item_type from, item_type to) {
    if (from == to) return true;
    if (is_string(from) != is_string(to)) return false;
    return is_string(from) ? from == ITEM_STRING || to == ITEM_STRING : from != ITEM_FLOAT && to != ITEM_BOOL;
}

static PyObject *column_read_as(column *self, PyObject *number) {
    const item_type type = (item_type)PyLong_AsLong(number);
    if (PyErr_Occurred()) return NULL;
    item_run *run = &self->run;
    if (!can_be(run->items.type, type))
        return PyErr_Format(PyExc_TypeError, "expected %s, not an array of %s", type_name(type),
                            type_name(run->items.type));
    run->wanted = run->items.type;
    if (!check_integers_fit(run, type)) return NULL;
    run->wanted = type;
    return Py_NewRef((PyObject *)self);
}

static PyObject *column_dtype(column *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLong(dtype_of_view(&self->run.items));
}

bool add_columns(PyObject *module) {
    static PyMethodDef methods[] = {{"read_as", (PyCFunction)column_read_as, METH_O, NULL}, {0}};
    static PyMemberDef members[] = {{"type", T_UINT, offsetof(column, run.items.type), READONLY, NULL}, {0}};
    static PyGetSetDef fields[] = {{"dtype", .get = (getter)column_dtype}, {0}};
    static PyType_Slot slots[] = {
        {Py_tp_dealloc, column_dealloc},
        {Py_mp_length, column_length},
        {Py_mp_subscript, column_subscript},
        {Py_tp_methods, methods},
        {Py_tp_members, members},
        {Py_tp_getset, fields},
        {0},
    };
    static PyType_Spec spec = {"keyless._core.Column", sizeof(column), .slots = slots};
    static PyMethodDef functions[] = {{"column_of_array", column_of_array, METH_VARARGS, NULL}, {0}};
    column_type = add_type(module, &spec, NULL);
    return column_type && PyModule_AddFunctions(module, functions) == 0;
}
