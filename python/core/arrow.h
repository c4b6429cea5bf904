// Columns over Arrow's arrays and streams, through its C data interface.
#ifndef ARROW_H
#define ARROW_H

#include "core.h"

bool add_arrow(PyObject *module);

#endif
