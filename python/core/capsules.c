#include "capsules.h"

typedef union any_structure {
    arrow_schema schema;
    arrow_array array;
    arrow_stream stream;
} any_structure;

// The producer's release may run Python code, which must not find an exception pending.
static void free_capsule(PyObject *capsule) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    const char *name = PyCapsule_GetName(capsule);
    any_structure *content = PyCapsule_GetPointer(capsule, name);
    if (!strcmp(name, SCHEMA_CAPSULE) && content->schema.release) content->schema.release(&content->schema);
    if (!strcmp(name, ARRAY_CAPSULE) && content->array.release) content->array.release(&content->array);
    if (!strcmp(name, STREAM_CAPSULE) && content->stream.release) content->stream.release(&content->stream);
    free(content);
    PyErr_Restore(type, value, traceback);
}

PyObject *new_capsule(const char *name, void *content) {
    void *structure = calloc(1, sizeof(any_structure));
    if (!structure) return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(structure, name, free_capsule);
    if (capsule)
        memcpy(content, &structure, sizeof structure);
    else
        free(structure);
    return capsule;
}
