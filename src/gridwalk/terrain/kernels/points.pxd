cdef extern from *:
    """
    /* A new instance of a two-field named tuple. It holds only integers, so it can be in no cycle,
       and the garbage collector is spared thousands of them. */
    static PyObject *gw_new_pair(PyObject *type, PyObject *first, PyObject *second) {
    #if CYTHON_COMPILING_IN_CPYTHON && PY_VERSION_HEX < 0x030E0000
        PyObject *pair = (PyObject *)PyObject_GC_NewVar(PyTupleObject, (PyTypeObject *)type, 2);
        if (!pair) return NULL;
        PyTuple_SET_ITEM(pair, 0, Py_NewRef(first));
        PyTuple_SET_ITEM(pair, 1, Py_NewRef(second));
        return pair;
    #else
        return PyObject_CallMethod((PyObject *)&PyTuple_Type, "__new__", "O(OO)", type, first, second);
    #endif
    }
    """
    object new_pair "gw_new_pair"(object type, object first, object second)
    void PyObject_GC_UnTrack(void* container)
