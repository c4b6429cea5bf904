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
    free(self->nulls);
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

static bool fill_runs(PyObject *columns, run_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        if (!to_run(PyTuple_GetItem(columns, (Py_ssize_t)i), (void *)(list->runs + i))) return false;
        list->rows = list->runs[0]->count;
        if (list->runs[i]->count == list->rows) continue;
        PyErr_SetString(PyExc_ValueError, "the columns differ in length");
        return false;
    }
    return true;
}

int to_runs(PyObject *object, void *result) {
    run_list *list = result;
    if (!object) {
        free_runs(list);
        return true;
    }
    const Py_ssize_t count = PyTuple_Size(object);
    if (count < 0) return false;
    *list = (run_list){(const item_run **)calloc((size_t)count + 1, sizeof *list->runs), .count = (size_t)count};
    if (!list->runs) PyErr_NoMemory();
    if (list->runs && fill_runs(object, list)) return Py_CLEANUP_SUPPORTED;
    free_runs(list);
    return false;
}

int to_key_runs(PyObject *object, void *result) {
    const Py_ssize_t count = object ? PyTuple_Size(object) : 1;
    if (count >= 1 && count <= KEYLESS_MOST_KEY_COLUMNS) return to_runs(object, result);
    if (count >= 0)
        PyErr_Format(PyExc_TypeError, "a key has 1 to %d columns, not %zd", KEYLESS_MOST_KEY_COLUMNS, count);
    return false;
}

// `kind` is that of a NumPy dtype.
static item_view view_of_array(const Py_buffer *buffer, int kind) {
    const item_type type = kind == 'f' ? ITEM_FLOAT : kind == 'i' ? ITEM_INT : kind == 'b' ? ITEM_BOOL : ITEM_UINT;
    const size_t width = (size_t)buffer->itemsize * (buffer->ndim == 2 ? (size_t)buffer->shape[1] : 1);
    item_view view = view_of_numbers(type, buffer->buf, width, buffer->strides[0]);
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
    self->run.type.dtype = dtype_of(self->run.items.type, (size_t)self->buffer.itemsize);
    if (self->buffer.ndim == 2) {
        self->run.type.length = (unsigned)self->buffer.shape[1];
        self->run.items.layout = LAYOUT_FIXED;
    }
    return (PyObject *)self;
}

static Py_ssize_t column_length(column *self) { return (Py_ssize_t)self->run.count; }

// The same items, to be changed. `owner` holds the column, and whatever else the copy will point into.
static column *copy_column(const column *self, PyObject *owner) {
    column *copy = new_column(owner, 0);
    if (copy) copy->run = self->run;
    return copy;
}

static bool fill_objects(const item_run *run, size_t begin, PyObject *list) {
    const size_t total = (size_t)PyList_Size(list);
    block room = {0};
    keyless_error error;
    bool ok = true;
    for (size_t done = 0; ok && done < total; done += BLOCK) {
        const size_t count = least(BLOCK, total - done);
        const item_view view = view_of_type(&run->type, read_block(run, begin + done, count, &room, &error));
        ok = view.data ? PyErr_CheckSignals() == 0 : raise_error(&error) != NULL;
        for (size_t i = 0; ok && i < count; i++) {
            const bool is_null = run->is_null && run->is_null[begin + done + i];
            PyObject *item = is_null ? Py_NewRef(Py_None) : item_object(&view, i);
            ok = item && PyList_SetItem(list, (Py_ssize_t)(done + i), item) == 0;
        }
    }
    free_block(&room);
    return ok;
}

static PyObject *list_items(const item_run *run, size_t begin, size_t count) {
    item_run typed = *run;
    typed.wanted = ITEM_TYPED;
    PyObject *list = PyList_New((Py_ssize_t)count);
    if (list && !fill_objects(&typed, begin, list)) Py_CLEAR(list);
    return list;
}

static PyObject *item_of(const item_run *run, size_t index) {
    PyObject *list = list_items(run, index, 1);
    PyObject *item = list ? PySequence_GetItem(list, 0) : NULL;
    Py_XDECREF(list);
    return item;
}

static PyObject *column_tolist(column *self, PyObject *Py_UNUSED(none)) {
    return list_items(&self->run, 0, self->run.count);
}

static PyObject *column_subscript(column *self, PyObject *which) {
    Py_ssize_t start, stop, step;
    if (!PySlice_Check(which)) {
        const size_t index = PyLong_AsSize_t(which);
        return index < self->run.count ? item_of(&self->run, index) : PyErr_Format(PyExc_IndexError, "no such item");
    }
    if (PySlice_Unpack(which, &start, &stop, &step) < 0) return NULL;
    column *slice = copy_column(self, (PyObject *)self);
    if (!slice) return NULL;
    item_run *run = &slice->run;
    run->count = (size_t)PySlice_AdjustIndices(column_length(self), &start, &stop, 1);
    (run->is_indexed ? &run->indexes : &run->items)->first += (size_t)start;
    if (run->is_null) run->is_null += start;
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
            if (search->run->is_null && search->run->is_null[at + i]) continue;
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

static item_type type_of_run(const item_run *run) {
    return plain_type(&run->type) == ITEM_TYPED ? ITEM_TYPED : run->items.type;
}

static PyObject *column_read_as(column *self, PyObject *number) {
    const item_type type = (item_type)PyLong_AsLong(number);
    if (PyErr_Occurred()) return NULL;
    item_run *run = &self->run;
    const item_type own = type_of_run(run);
    if (type != ITEM_TYPED && (own == ITEM_TYPED || !can_be(own, type)))
        return PyErr_Format(PyExc_TypeError, "expected %s, not an array of %s", type_name(type),
                            own == ITEM_TYPED ? keyless_column_type(&run->type).text : type_name(own));
    run->wanted = run->items.type;
    if (type != ITEM_TYPED && !check_integers_fit(run, type)) return NULL;
    run->wanted = type;
    return Py_NewRef((PyObject *)self);
}

static bool has_uuid_sizes(void *context, size_t begin, size_t end) {
    const item_run *run = context;
    block room = {0};
    keyless_error error;
    bool ok = true;
    for (size_t at = begin; ok && at < end; at += BLOCK) {
        const size_t count = least(BLOCK, end - at);
        const keyless_bytes *strings = read_block(run, at, count, &room, &error);
        ok = strings;
        for (size_t i = 0; ok && i < count; i++)
            ok = strings[i].size == UUID_BYTES || (run->is_null && run->is_null[at + i]);
    }
    free_block(&room);
    return ok;
}

static bool check_uuids(item_run strings) {
    strings.wanted = ITEM_BYTES;
    if (run_slices(has_uuid_sizes, &strings, strings.count, 1, NULL)) return true;
    if (!PyErr_Occurred()) PyErr_SetString(PyExc_ValueError, "bytes that stand for a UUID must be 16");
    return false;
}

static PyObject *column_with_type(column *self, PyObject *type) {
    PyObject *owner = PyTuple_Pack(2, self, type);
    column *copy = owner ? copy_column(self, owner) : NULL;
    Py_XDECREF(owner);
    if (copy) copy->run.wanted = ITEM_TYPED;
    if (copy && !to_type(type, &copy->run.type)) Py_CLEAR(copy);
    const bool makes_uuids = copy && copy->run.type.dtype == KEYLESS_DTYPE_UUID && holds_strings(&self->run.type);
    if (makes_uuids && !check_uuids(self->run)) Py_CLEAR(copy);
    return (PyObject *)copy;
}

static PyObject *column_with_nulls(column *self, PyObject *flags) {
    column *copy = copy_column(self, (PyObject *)self);
    if (!copy) return NULL;
    if (PyObject_GetBuffer(flags, &copy->buffer, PyBUF_SIMPLE) == 0 && (size_t)copy->buffer.len == self->run.count) {
        copy->run.is_null = memchr(copy->buffer.buf, true, self->run.count) ? copy->buffer.buf : NULL;
        return (PyObject *)copy;
    }
    Py_DECREF(copy);
    return PyErr_Occurred() ? NULL : PyErr_Format(PyExc_ValueError, "expected a flag for each item");
}

static PyObject *column_take(column *self, PyObject *positions) {
    const item_run *indexes;
    PyObject *owner = to_run(positions, (void *)&indexes) ? PyTuple_Pack(2, self, positions) : NULL;
    column *copy = owner ? copy_column(self, owner) : NULL;
    Py_XDECREF(owner);
    if (!copy) return NULL;
    copy->run.count = indexes->count;
    copy->run.indexes = indexes->items;
    copy->run.is_indexed = true;
    copy->run.is_null = indexes->is_null;
    return (PyObject *)copy;
}

static PyObject *column_item_type(column *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLong(type_of_run(&self->run));
}

static PyObject *column_column_type(column *self, void *Py_UNUSED(closure)) { return from_type(&self->run.type); }

static PyObject *column_first_null(column *self, void *Py_UNUSED(closure)) {
    const item_run *run = &self->run;
    const bool *first = run->is_null ? memchr(run->is_null, true, run->count) : NULL;
    return first ? PyLong_FromSsize_t(first - run->is_null) : Py_NewRef(Py_None);
}

bool add_columns(PyObject *module) {
    static PyMethodDef methods[] = {
        {"read_as", (PyCFunction)column_read_as, METH_O, NULL},
        {"with_type", (PyCFunction)column_with_type, METH_O, NULL},
        {"with_nulls", (PyCFunction)column_with_nulls, METH_O, NULL},
        {"take", (PyCFunction)column_take, METH_O, NULL},
        {"tolist", (PyCFunction)column_tolist, METH_NOARGS, NULL},
        {0},
    };
    static PyGetSetDef fields[] = {
        {"type", .get = (getter)column_item_type},
        {"column_type", .get = (getter)column_column_type},
        {"first_null", .get = (getter)column_first_null},
        {0},
    };
    static PyType_Slot slots[] = {
        {Py_tp_dealloc, column_dealloc}, {Py_mp_length, column_length}, {Py_mp_subscript, column_subscript},
        {Py_tp_methods, methods},        {Py_tp_getset, fields},        {0},
    };
    static PyType_Spec spec = {"keyless._core.Column", sizeof(column), .slots = slots};
    static PyMethodDef functions[] = {{"column_of_array", column_of_array, METH_VARARGS, NULL}, {0}};
    column_type = add_type(module, &spec, NULL);
    return column_type && PyModule_AddFunctions(module, functions) == 0;
}
