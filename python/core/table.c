#include "table.h"

#include <unistd.h>

PyTypeObject *table_type;

PyObject *wrap_table(PyObject *classes, keyless_table *handle, const keyless_error *error) {
    static const item_sort sorts[] = {[KEYLESS_KEY_TEXT] = SORT_TEXT,
                                      [KEYLESS_KEY_BYTES] = SORT_BYTES,
                                      [KEYLESS_KEY_INT] = SORT_WORD,
                                      [KEYLESS_KEY_HEX] = SORT_TEXT,
                                      [KEYLESS_KEY_KMER] = SORT_LETTERS};
    if (!handle) return raise_error(error);
    const keyless_info *info = keyless_describe(handle);
    PyObject *type = PyErr_Occurred() ? NULL : PyTuple_GetItem(classes, info->kind);
    table *self = type ? (table *)PyType_GenericAlloc((PyTypeObject *)type, 0) : NULL;
    if (!self) {
        keyless_free(handle);
        return NULL;
    }
    self->handle = handle;
    self->info = info;
    self->key_sort = sorts[info->key_type];
    return (PyObject *)self;
}

static void table_dealloc(table *self) {
    keyless_free(self->handle);
    free_instance((PyObject *)self);
}

// ---- Readers and writers ----

// The threads that were counted before a fork are not in the child.
static void forget_other_processes(table *self) {
    const pid_t process = getpid();
    if (self->process != process) self->readers = self->writers = 0;
    self->process = process;
}

bool begin_reading(table *self) {
    if (!self->info->is_mutable) return true;
    forget_other_processes(self);
    if (self->writers) return false;
    self->readers++;
    return true;
}

void end_reading(table *self, bool was_allowed) {
    if (was_allowed && self->readers) self->readers--;
}

static bool wait_for_readers(table *self) {
    enum { NAP_MICROSECONDS = 100 };
    if (!self->readers) return true;
    forget_other_processes(self);
    self->writers++;
    while (self->readers && PyErr_CheckSignals() == 0) {
        PyThreadState *state = PyEval_SaveThread();
        usleep(NAP_MICROSECONDS);
        PyEval_RestoreThread(state);
    }
    self->writers--;
    return !PyErr_Occurred();
}

// ---- One key ----

// An empty table may never have seen a key to take its type from.
static bool is_excused(const table *self, PyObject *key) {
    if (self->info->keys || !(PyUnicode_Check(key) || PyBytes_Check(key) || PyIndex_Check(key))) return false;
    PyErr_Clear();
    return true;
}

// 1 if present, 0 if absent, -1 on error. With no `value`, it only asks for membership.
static inline int look_up(table *self, PyObject *key, uint64_t *value) {
    if (self->key_sort == SORT_WORD) {
        uint64_t word;
        if (!to_word(key, &word, &self->saw_negative)) return is_excused(self, key) ? 0 : -1;
        return value ? keyless_get_u64(self->handle, word, value) : keyless_contains_u64(self->handle, word);
    }
    PyObject *held = key;
    keyless_bytes string;
    if (!to_string(&held, self->key_sort, &string)) return is_excused(self, key) ? 0 : -1;
    const bool found = value ? keyless_get_bytes(self->handle, string.data, string.size, value)
                             : keyless_contains_bytes(self->handle, string.data, string.size);
    if (held != key) Py_DECREF(held);
    return found;
}

bool check_membership(const table *self) {
    if (self->info->check_bits || self->info->has_exclusions) return true;
    PyErr_SetString(PyExc_TypeError, "this table has no check, so it cannot tell whether a key is present; build it "
                                     "with an fp_rate below 1");
    return false;
}

PyObject *value_object(const table *self, uint64_t value) {
    const item_sort sort = (item_sort)self->info->value_type;
    return is_string(sort) ? from_string(keyless_value_bytes(self->handle, value), sort) : from_number(value, sort);
}

static int table_contains(table *self, PyObject *key) { return check_membership(self) ? look_up(self, key, NULL) : -1; }
static Py_ssize_t table_length(table *self) { return (Py_ssize_t)self->info->keys; }

static PyObject *table_subscript(table *self, PyObject *key) {
    uint64_t value;
    const int found = look_up(self, key, &value);
    if (!found) PyErr_SetObject(PyExc_KeyError, key);
    return found > 0 ? value_object(self, value) : NULL;
}

static PyObject *table_get(table *self, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    const Py_ssize_t named = names ? PyTuple_Size(names) : 0;
    if (count < 1 || count + named > 2 ||
        (named && PyUnicode_CompareWithASCIIString(PyTuple_GetItem(names, 0), "default") != 0))
        return PyErr_Format(PyExc_TypeError, "get takes a key and, optionally, a default");
    uint64_t value;
    const int found = look_up(self, args[0], &value);
    return found > 0 ? value_object(self, value) : found ? NULL : Py_NewRef(count + named > 1 ? args[1] : Py_None);
}

static int table_assign(table *self, PyObject *key, PyObject *number) {
    if (!number || !self->info->is_mutable) {
        PyErr_SetString(PyExc_TypeError, number ? "only a Map that was built with mutable=True can be changed"
                                                : "keys cannot be removed from a table");
        return -1;
    }
    uint64_t word = 0, value;
    keyless_bytes string = {0};
    keyless_error error;
    PyObject *held = key;
    const bool is_word = self->key_sort == SORT_WORD;
    const bool ok = to_value(number, (item_sort)self->info->value_type, &value) &&
                    (is_word ? to_word(key, &word, &self->saw_negative) : to_string(&held, self->key_sort, &string)) &&
                    wait_for_readers(self);
    const keyless_status status = !ok       ? KEYLESS_OK
                                  : is_word ? keyless_set_u64(self->handle, word, value, &error)
                                            : keyless_set_bytes(self->handle, string.data, string.size, value, &error);
    if (held != key) Py_DECREF(held);
    if (status == KEYLESS_ERROR_ABSENT) PyErr_SetObject(PyExc_KeyError, key);
    if (status) raise_error(&error);
    return ok && !status ? 0 : -1;
}

// ---- The types ----

static PyObject *table_describe(table *self, PyObject *unused) {
    (void)unused;
    const keyless_info *info = self->info;
    return Py_BuildValue(
        "{ss ss sK ss sI sz sI sK sd sI sN sN sn sK sI}", "kind", keyless_kind_name(info->kind), "method",
        keyless_method_name(info->method), "keys", info->keys, "key_type", keyless_key_type_name(info->key_type),
        "kmer_length", info->kmer_length, "value_type", keyless_value_type_name(info->value_type), "value_bits",
        info->value_bits, "strings", info->strings, "fp_rate", info->fp_rate, "check_bits", info->check_bits,
        "exclusions", PyBool_FromLong(info->has_exclusions), "mutable", PyBool_FromLong(info->is_mutable), "bytes",
        (Py_ssize_t)keyless_size_bytes(self->handle), "seed", info->seed, "format_version", info->format_version);
}

static PyObject *table_sorts(table *self, void *closure) {
    (void)closure;
    return Py_BuildValue("ii", self->key_sort, self->info->value_type);
}

bool add_tables(PyObject *module) {
    static PyMethodDef methods[] = {{"_describe", (PyCFunction)table_describe, METH_NOARGS, NULL}, {0}};
    static PyGetSetDef fields[] = {{"_sorts", .get = (getter)table_sorts}, {0}};
    static PyType_Slot slots[] = {
        {Py_tp_dealloc, table_dealloc}, {Py_mp_length, table_length}, {Py_sq_contains, table_contains},
        {Py_tp_methods, methods},       {Py_tp_getset, fields},       {0},
    };
    static PyMethodDef keyed_methods[] = {
        {"get", (PyCFunction)(void (*)(void))table_get, METH_FASTCALL | METH_KEYWORDS,
         "get($self, key, /, default=None)\n--\n\nThe answer for the key, or `default` if it is absent."},
        {0},
    };
    static PyType_Slot keyed_slots[] = {
        {Py_mp_subscript, table_subscript}, {Py_mp_ass_subscript, table_assign}, {Py_tp_methods, keyed_methods}, {0}};
    static PyType_Spec plain = {"keyless._core.Table", sizeof(table), 0, Py_TPFLAGS_BASETYPE, slots};
    static PyType_Spec keyed = {"keyless._core.KeyedTable", sizeof(table), 0, Py_TPFLAGS_BASETYPE, keyed_slots};
    return (table_type = add_type(module, &plain, NULL)) && add_type(module, &keyed, table_type);
}
