// Tables to and from files and bytes.
#ifndef FILES_H
#define FILES_H

#include "core.h"

bool add_files(PyObject *module);

#endif
