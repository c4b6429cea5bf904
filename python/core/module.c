#include "building.h"
#include "column.h"
#include "options.h"
#include "table.h"
#include "values.h"

static const char *name_in(int family, int number) {
    switch (family) {
    case 0: return keyless_kind_name((keyless_kind)number);
    case 1: return keyless_method_name((keyless_method)number);
    case 2: return keyless_key_type_name((keyless_key_type)number);
    case 3: return keyless_dtype_name((keyless_dtype)number);
    default: return keyless_on_duplicate_name((keyless_on_duplicate)number);
    }
}

// Each is a list of the library's names, by number.
static bool add_names(PyObject *module) {
    static const char *const families[] = {"KINDS", "METHODS", "KEY_TYPES", "DTYPES", "DUPLICATE_RULES"};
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

static bool add_version(PyObject *module) {
    return PyModule_AddStringConstant(module, "VERSION", keyless_version()) == 0;
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "keyless._core", .m_size = -1};
    static bool (*const adders[])(PyObject *) = {
        add_version, add_names,   add_item_types, add_types,   add_columns, add_lists,
        add_arrow,   add_tables,  add_files,      add_batches, add_values,  add_rows,
        add_exports, add_options, add_building,   add_updates, add_cluster,
    };
    PyObject *module = PyModule_Create(&definition);
    for (size_t i = 0; module && i < sizeof adders / sizeof *adders; i++)
        if (!adders[i](module)) Py_CLEAR(module);
#ifdef Py_GIL_DISABLED
    if (module && PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED) < 0) Py_CLEAR(module);
#endif
    return module;
}
