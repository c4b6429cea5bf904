// The steps of a cluster build. A share or an assembler is a capsule, for one thread at a time.
#include "building.h"
#include "table.h"

static const char SHARE[] = "keyless share", ASSEMBLER[] = "keyless assembler";

typedef struct node {
    building build;
    PyObject *options; // which `build` points into
    keyless_share *share;
    keyless_assembler *assembler;
} node;

static void free_node(PyObject *capsule) {
    node *self = PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));
    keyless_share_free(self->share);
    keyless_assembler_free(self->assembler);
    Py_DECREF(self->options);
    free(self);
}

// Makes a share, or an assembler if the arguments give no number of shares.
static PyObject *new_node(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *options;
    unsigned index = 0, shares = 0;
    unsigned long long expected = 0;
    if (!PyArg_ParseTuple(args, "O|IIK", &options, &index, &shares, &expected)) return NULL;
    node *self = calloc(1, sizeof *self);
    if (!self) return PyErr_NoMemory();
    PyObject *capsule =
        to_building(options, &self->build) ? PyCapsule_New(self, shares ? SHARE : ASSEMBLER, free_node) : NULL;
    if (!capsule) {
        free(self);
        return NULL;
    }
    self->options = Py_NewRef(options);
    keyless_error error;
    const keyless_options *fields = &self->build.options;
    const keyless_status status = shares ? keyless_share_new(fields, index, shares, expected, &self->share, &error)
                                         : keyless_assembler_new(fields, &self->assembler, &error);
    if (!status) return capsule;
    Py_DECREF(capsule);
    return raise_error(&error);
}

static int to_share(PyObject *capsule, void *result) {
    const node *self = PyCapsule_GetPointer(capsule, SHARE);
    if (self) *(keyless_share **)result = self->share;
    return self != NULL;
}

static int to_assembler(PyObject *capsule, void *result) {
    const node *self = PyCapsule_GetPointer(capsule, ASSEMBLER);
    if (self) *(keyless_assembler **)result = self->assembler;
    return self != NULL;
}

// Takes the GIL back after a step, and gives the step's message (which may be empty) or raises its error.
static PyObject *end_step(PyThreadState *state, keyless_status status, const keyless_bytes *message,
                          const keyless_error *error) {
    PyEval_RestoreThread(state);
    if (status) return raise_error(error);
    return message ? from_bytes(*message) : Py_NewRef(Py_None);
}

static keyless_status keep_parcel(void *parcels, uint32_t share, keyless_bytes parcel, keyless_error *error) {
    const PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *pair = Py_BuildValue("IN", share, from_bytes(parcel));
    const bool ok = pair && PyList_Append(parcels, pair) == 0;
    Py_XDECREF(pair);
    PyGILState_Release(gil);
    if (!ok) *error = OUT_OF_MEMORY;
    return ok ? KEYLESS_OK : KEYLESS_ERROR_MEMORY;
}

static PyObject *route_records(PyObject *Py_UNUSED(module), PyObject *args) {
    building build;
    unsigned shares;
    PyObject *parcels;
    keyless_error error;
    if (!PyArg_ParseTuple(args, "O&O&IO!", to_building, &build, to_source, &build, &shares, &PyList_Type, &parcels))
        return NULL;
    PyThreadState *state = PyEval_SaveThread();
    return end_step(state, keyless_route(&build.options, &build.source, shares, keep_parcel, parcels, &error), NULL,
                    &error);
}

static PyObject *locate_repeat(PyObject *Py_UNUSED(module), PyObject *args) {
    building build;
    keyless_bytes plan;
    keyless_error error;
    char finding[KEYLESS_FINDING_BYTES];
    if (!PyArg_ParseTuple(args, "O&O&O&", to_building, &build, to_source, &build, to_bytes, &plan)) return NULL;
    PyThreadState *state = PyEval_SaveThread();
    return end_step(state, keyless_locate(&build.options, &build.source, plan, finding, &error),
                    &(keyless_bytes){finding, sizeof finding}, &error);
}

static PyObject *give_to_share(PyObject *args, keyless_status step(keyless_share *, keyless_bytes, keyless_error *)) {
    keyless_share *share;
    keyless_bytes message;
    keyless_error error;
    if (!PyArg_ParseTuple(args, "O&O&", to_share, &share, to_bytes, &message)) return NULL;
    PyThreadState *state = PyEval_SaveThread();
    return end_step(state, step(share, message, &error), NULL, &error);
}

static PyObject *take_from_share(PyObject *capsule,
                                 keyless_status step(keyless_share *, keyless_bytes *, keyless_error *)) {
    keyless_share *share;
    keyless_bytes message;
    keyless_error error;
    if (!to_share(capsule, &share)) return NULL;
    PyThreadState *state = PyEval_SaveThread();
    return end_step(state, step(share, &message, &error), &message, &error);
}

static PyObject *add_parcel(PyObject *Py_UNUSED(module), PyObject *args) {
    return give_to_share(args, keyless_share_add);
}

static PyObject *survey_share(PyObject *Py_UNUSED(module), PyObject *capsule) {
    return take_from_share(capsule, keyless_share_survey);
}

static PyObject *solve_share(PyObject *Py_UNUSED(module), PyObject *args) {
    return give_to_share(args, keyless_share_solve);
}

static PyObject *next_piece(PyObject *Py_UNUSED(module), PyObject *capsule) {
    return take_from_share(capsule, keyless_share_next);
}

static PyObject *add_survey(PyObject *Py_UNUSED(module), PyObject *args) {
    keyless_assembler *assembler;
    keyless_bytes survey;
    keyless_error error;
    if (!PyArg_ParseTuple(args, "O&O&", to_assembler, &assembler, to_bytes, &survey)) return NULL;
    PyThreadState *state = PyEval_SaveThread();
    return end_step(state, keyless_assembler_add(assembler, survey, &error), NULL, &error);
}

static PyObject *make_plan(PyObject *Py_UNUSED(module), PyObject *args) {
    keyless_assembler *assembler;
    int can_locate;
    keyless_bytes plan;
    uint64_t parts;
    keyless_error error;
    if (!PyArg_ParseTuple(args, "O&p", to_assembler, &assembler, &can_locate)) return NULL;
    PyThreadState *state = PyEval_SaveThread();
    const keyless_status status = keyless_assembler_plan(assembler, &plan, &parts, &error);
    PyEval_RestoreThread(state);
    if (status && !(can_locate && plan.size)) return raise_error(&error);
    return Py_BuildValue("NK", from_bytes(plan), status ? 0 : parts);
}

typedef struct receiver {
    PyObject *pieces, *latest;
} receiver;

static keyless_status receive_piece(void *context, keyless_bytes *piece, keyless_error *error) {
    (void)error;
    receiver *self = context;
    const PyGILState_STATE gil = PyGILState_Ensure();
    Py_XDECREF(self->latest);
    self->latest = PyIter_Next(self->pieces);
    *piece = (keyless_bytes){0};
    const bool ok = self->latest ? to_bytes(self->latest, piece) : !PyErr_Occurred();
    PyGILState_Release(gil);
    return ok ? KEYLESS_OK : KEYLESS_ERROR_CANCELLED;
}

static PyObject *assemble_table(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *classes, *pieces;
    keyless_assembler *assembler;
    const char *path;
    if (!PyArg_ParseTuple(args, "OO&Oy", &classes, to_assembler, &assembler, &pieces, &path)) return NULL;
    receiver from = {.pieces = PyObject_GetIter(pieces)};
    if (!from.pieces) return NULL;
    keyless_table *handle = NULL;
    keyless_output output = {.table = &handle, .path = *path ? path : NULL};
    keyless_error error;
    PyThreadState *state = PyEval_SaveThread();
    keyless_assembler_finish(assembler, receive_piece, &from, &output, &error);
    PyEval_RestoreThread(state);
    Py_XDECREF(from.latest);
    Py_DECREF(from.pieces);
    return wrap_table(classes, handle, &error);
}

bool add_cluster(PyObject *module) {
    static PyMethodDef functions[] = {
        {"route_records", route_records, METH_VARARGS, NULL},
        {"locate_repeat", locate_repeat, METH_VARARGS, NULL},
        {"new_share", new_node, METH_VARARGS, NULL},
        {"add_parcel", add_parcel, METH_VARARGS, NULL},
        {"survey_share", survey_share, METH_O, NULL},
        {"solve_share", solve_share, METH_VARARGS, NULL},
        {"next_piece", next_piece, METH_O, NULL},
        {"new_assembler", new_node, METH_VARARGS, NULL},
        {"add_survey", add_survey, METH_VARARGS, NULL},
        {"make_plan", make_plan, METH_VARARGS, NULL},
        {"assemble_table", assemble_table, METH_VARARGS, NULL},
        {0},
    };
    return PyModule_AddFunctions(module, functions) == 0;
}
