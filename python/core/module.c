#include "core.h"

PyObject *raise_error(const keyless_error *error) {
    if (PyErr_Occurred()) return NULL;
    PyObject *errors = PyImport_ImportModule("keyless._errors");
    if (!errors) return NULL;
    Py_XDECREF(PyObject_CallMethod(errors, "raise_status", "iiy(KK)", error->status, error->system_error,
                                   error->message, error->places[0], error->places[1]));
    Py_DECREF(errors);
    return NULL;
}

PyTypeObject *add_type(PyObject *module, PyType_Spec *spec, PyTypeObject *base) {
    spec->flags |= Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE;
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpecWithBases(spec, (PyObject *)base);
    return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

void free_instance(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

static const char *name_in(int family, int number) {
    switch (family) {
    case 0: return keyless_kind_name((keyless_kind)number);
    case 1: return keyless_method_name((keyless_method)number);
    case 2: return keyless_key_type_name((keyless_key_type)number);
    case 3: return keyless_value_type_name((keyless_value_type)number);
    default: return keyless_on_duplicate_name((keyless_on_duplicate)number);
    }
}

// Each is a list of the library's names, by number.
static bool add_names(PyObject *module) {
    static const char *const families[] = {"KINDS", "METHODS", "KEY_TYPES", "VALUE_TYPES", "DUPLICATE_RULES"};
    bool ok = true;
    for (int family = 0; ok && family < (int)(sizeof families / sizeof *families); family++) {
        PyObject *names = PyList_New(0);
        ok = PyModule_AddObjectRef(module, families[family], names) == 0;
        for (int number = 0; ok && (!number || name_in(family, number)); number++) {
            PyObject *name = Py_BuildValue("z", name_in(family, number));
            ok = name && PyList_Append(names, name) == 0;
            Py_XDECREF(name);
        }
        Py_XDECREF(names);
    }
    return ok;
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "keyless._core", .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "VERSION", keyless_version()) == 0 && add_names(module) &&
        add_columns(module) && add_objects(module) && add_arrow(module) && add_tables(module) && add_files(module) &&
        add_batches(module) && add_building(module) && add_cluster(module))
        return module;
    Py_XDECREF(module);
    return NULL;
}
